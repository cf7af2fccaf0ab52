#include "modes/files/report/tables.h"

#include "modes/files/report/usage.h"
#include "table/function_name.h"
#include "table/units.h"
#include "tools/report/text/page.h"

#include <math.h>
#include <stdlib.h>

enum { SIZE_CLASSES = 64, FUNCTION_WIDTH = 48 };

/* What the tables of files and of sites both end with. */
static const struct sheet_column total_columns[] = {
    {.key = "time", .type = CELL_TIME},
    {.key = "text_time", .type = CELL_TIME},
    {.heading = "Time/rank", .type = CELL_TIME},
    {.key = "ranks", .heading = "Ranks", .drop_order = 2},
    {.key = "bytes_read", .heading = "Read", .type = CELL_BYTES},
    {.key = "bytes_written", .heading = "Written", .type = CELL_BYTES},
    {.heading = "Transfers", .drop_order = 1},
    {.heading = "Each", .type = CELL_BYTES},
    {.key = "bandwidth"},
    {.heading = "Rate", .type = CELL_RIGHT_TEXT, .drop_order = 3},
    {.heading = "Opens", .drop_order = 4},
    {.heading = "Syncs", .drop_order = 5},
    {.key = "reads"},
    {.key = "read_time", .type = CELL_TIME},
    {.key = "writes"},
    {.key = "write_time", .type = CELL_TIME},
    {.key = "opens"},
    {.key = "open_time", .type = CELL_TIME},
    {.key = "closes"},
    {.key = "close_time", .type = CELL_TIME},
    {.key = "stats"},
    {.key = "stat_time", .type = CELL_TIME},
    {.key = "syncs"},
    {.key = "sync_time", .type = CELL_TIME},
    {.key = "changes"},
    {.key = "change_time", .type = CELL_TIME},
    {.key = "sizes", .type = CELL_NESTED, .left_out_of = SHEET_CSV},
};

static void write_sizes(struct json_stream *json, const struct summary *summary, uint32_t row) {
    json_stream_open(json, "sizes", '[');

    for (unsigned bits = 0; bits < SIZE_CLASSES; bits++) {
        char metric[48];
        snprintf(metric, sizeof metric, METRIC_FILES_READ ".size.%u", bits);
        profile_number reads = summary_total(summary, row, metric);
        snprintf(metric, sizeof metric, METRIC_FILES_WRITTEN ".size.%u", bits);
        profile_number writes = summary_total(summary, row, metric);
        if (!(reads + writes > 0))
            continue;

        json_stream_open(json, NULL, '{');
        json_stream_count(json, "from", UINT64_C(1) << bits >> 1);
        json_stream_count(json, "to", (UINT64_C(1) << bits) - 1);
        json_stream_number(json, "reads", reads);
        json_stream_number(json, "writes", writes);
        json_stream_close(json, '}');
    }

    json_stream_close(json, ']');
}

static void add_rate(struct sheet *sheet, profile_number rate) {
    struct text text = {0};
    if (!isnan(rate)) {
        units_add_bytes(&text, rate);
        text_add(&text, "/s");
    }

    sheet_add_number(sheet, roundl(rate));
    sheet_take_text(sheet, &text);
}

static uint32_t ranks_at(const struct summary *summary, uint32_t row) {
    uint32_t metric = profile_find_metric(summary->profile, METRIC_FILES_TIME);
    uint32_t ranks = summary_measured(summary, row, metric).ranks;
    return ranks ? ranks : 1;
}

static void add_totals(struct sheet *sheet, const struct summary *summary, uint32_t row,
                       const struct file_totals *totals) {
    profile_number ns = file_totals_cost_ns(totals), transfers = file_totals_transfers(totals);
    uint32_t ranks = ranks_at(summary, row);
    sheet_add_number(sheet, ns);
    sheet_add_number(sheet, totals->text_ns);
    sheet_add_estimate(sheet, ns / ranks, totals->text_ns > 0);
    sheet_add_number(sheet, ranks);

    sheet_add_number(sheet, totals->bytes[OPERATION_READ]);
    sheet_add_number(sheet, totals->bytes[OPERATION_WRITE]);
    sheet_add_number(sheet, transfers);
    sheet_add_number(sheet, transfers > 0 ? roundl(file_totals_bytes(totals) / transfers) : NAN);
    add_rate(sheet, file_totals_rate(totals));

    sheet_add_number(sheet, totals->counts[OPERATION_OPEN]);
    sheet_add_number(sheet, totals->counts[OPERATION_SYNC]);
    for (enum operation kind = 0; kind < OPERATIONS; kind++) {
        sheet_add_number(sheet, totals->counts[kind]);
        sheet_add_number(sheet, totals->times_ns[kind]);
    }

    struct json_stream *json = sheet_add_nested(sheet, NULL);
    if (json)
        write_sizes(json, summary, row);
}

/* A short report leaves out what takes under 1% of the run. */
static bool is_shown(struct sheet *sheet, const struct summary *summary, uint32_t row,
                     const struct file_totals *totals) {
    profile_number least_ns = summary_elapsed_ns(summary) / 100;
    if (!sheet->is_short || file_totals_cost_ns(totals) / ranks_at(summary, row) >= least_ns)
        return sheet_add_row(sheet);

    sheet->left_out++;
    return false;
}

/* Programs get an empty list for a run that used no file, and people get nothing. */
static bool has_table(const struct sheet *sheet, const struct summary *summary, uint32_t rows) {
    return file_usage_was_measured(summary) && (rows || !sheet_is_for_people(sheet));
}

static void fill_files(struct sheet *sheet, const struct table_request *request) {
    static const struct sheet_column columns[] = {
        {.key = "path", .type = CELL_TEXT},
        {.key = "name", .heading = "File", .type = CELL_NAME},
    };
    const struct summary *summary = request->summary;
    struct file_usage usage = file_usage_read(summary);

    if (has_table(sheet, summary, usage.files.count)) {
        sheet_add_columns(sheet, columns, COUNT_OF(columns));
        sheet_add_columns(sheet, total_columns, COUNT_OF(total_columns));
        sheet_begin(sheet,
                    (struct sheet_look){
                        .title = "Files",
                        .hint = "An asterisk stands for a number that varies. The time is "
                                "the average of the ranks that use the file; the rest is summed.",
                        .short_rows = 4,
                        .row_noun = "file"});
    }

    for (uint32_t i = 0; i < usage.files.count; i++) {
        const struct used_file *file = &usage.files.items[i];
        if (!is_shown(sheet, summary, file->row, &file->totals))
            continue;

        sheet_add_text(sheet, file->path);
        sheet_add_text(sheet, file->name);
        add_totals(sheet, summary, file->row, &file->totals);
    }

    sheet->failed |= usage.failed;
    file_usage_free(&usage);
}

static const char *unless_empty(const char *text) { return *text ? text : NULL; }

static void add_site(struct sheet *sheet, const struct summary *summary,
                     const struct used_site *site) {
    struct finding_code code = {0};
    struct text label = {0};
    text_add(&code.function, *site->function ? site->function : "(no site)");
    text_add(&code.location, site->location);
    finding_add_code(&label, &code, FUNCTION_WIDTH);

    label.failed |= code.function.failed || code.location.failed;
    text_free(&code.function);
    text_free(&code.location);

    sheet_take_text(sheet, &label);
    sheet_add_text(sheet, unless_empty(site->function));
    sheet_add_text(sheet, unless_empty(site->location));
    sheet_add_text(sheet, site->path);
    sheet_add_text(sheet, site->name);
    sheet_add_text(sheet, unless_empty(site->interface));
    sheet_add_text(sheet, unless_empty(site->library));
    add_totals(sheet, summary, site->row, &site->totals);
}

static void fill_sites(struct sheet *sheet, const struct table_request *request) {
    static const struct sheet_column columns[] = {
        {.heading = "File call site", .type = CELL_NAME},
        {.key = "function", .type = CELL_TEXT},
        {.key = "location", .type = CELL_TEXT},
        {.key = "path", .type = CELL_TEXT},
        {.heading = "File", .type = CELL_NAME},
        {.key = "interface", .heading = "Through", .type = CELL_TEXT, .drop_order = 6},
        {.key = "library", .type = CELL_TEXT},
    };
    const struct summary *summary = request->summary;
    struct file_usage usage = file_usage_read(summary);

    if (has_table(sheet, summary, usage.sites.count)) {
        sheet_add_columns(sheet, columns, COUNT_OF(columns));
        sheet_add_columns(sheet, total_columns, COUNT_OF(total_columns));
        sheet_begin(sheet, (struct sheet_look){
                               .title = "Files by call site",
                               .hint = "The line of your own code that led to each system call.",
                               .row_noun = "file call site"});
    }

    for (uint32_t i = 0; i < usage.sites.count; i++) {
        const struct used_site *site = &usage.sites.items[i];
        if (is_shown(sheet, summary, site->row, &site->totals))
            add_site(sheet, summary, site);
    }

    sheet->failed |= usage.failed;
    file_usage_free(&usage);
}

static const char *const region_metrics[] = {METRIC_FILES_TIME, METRIC_FILES_READ,
                                             METRIC_FILES_WRITTEN, METRIC_FILES_READ ".count",
                                             METRIC_FILES_WRITTEN ".count"};

struct region_totals {
    profile_number each[COUNT_OF(region_metrics)];
};

/* By node, with all that is beneath it. The caller frees it. */
static struct region_totals *total_regions(const struct summary *summary) {
    const struct profile *profile = summary->profile;
    struct region_totals *totals = calloc(profile->nodes.count, sizeof *totals);

    for (size_t i = 0; totals && i < COUNT_OF(region_metrics); i++) {
        uint32_t metric = profile_find_metric(profile, region_metrics[i]);
        for (uint32_t node = profile->nodes.count; node-- > 0;) {
            totals[node].each[i] += spread_or_zero(summary_measured(summary, node, metric).sum);
            if (profile->nodes.items[node].depth)
                totals[profile->nodes.items[node].parent].each[i] += totals[node].each[i];
        }
    }

    return totals;
}

static void fill_regions(struct sheet *sheet, const struct table_request *request) {
    static const struct sheet_column columns[] = {
        {.key = "path", .heading = "Files by region", .type = CELL_PATH},
        {.key = "time", .heading = "Time", .type = CELL_TIME},
        {.key = "bytes_read", .heading = "Read", .type = CELL_BYTES},
        {.key = "bytes_written", .heading = "Written", .type = CELL_BYTES},
        {.key = "reads", .heading = "Reads"},
        {.key = "writes", .heading = "Writes"},
    };
    const struct summary *summary = request->summary;
    const struct profile *profile = summary->profile;
    if (!has_table(sheet, summary, summary_has_regions(summary)))
        return;

    struct region_totals *totals = total_regions(summary);
    sheet->failed |= !totals;
    if (totals && has_table(sheet, summary, totals[PROFILE_ROOT].each[0] > 0)) {
        sheet_add_columns(sheet, columns, COUNT_OF(columns));
        sheet_begin(sheet, (struct sheet_look){
                               .title = "Files by region",
                               .hint = "Summed over ranks, with all that is beneath each region.",
                               .top_name = "(whole run)",
                               .row_noun = "region"});
    }

    for (uint32_t node = PROFILE_ROOT; totals && node != PROFILE_NONE;
         node = profile_walk(profile, PROFILE_ROOT, node)) {
        if (!(totals[node].each[0] > 0) || !sheet_add_row(sheet))
            continue;

        sheet_add_path(sheet, profile, PROFILE_ROOT, node);
        for (size_t i = 0; i < COUNT_OF(region_metrics); i++)
            sheet_add_number(sheet, totals[node].each[i]);
    }

    free(totals);
}

const struct report_table files_table = {
    .name = "files",
    .json_key = "files",
    .fill = fill_files,
    .priority = PAGE_SECOND,
    .compared = {.name = "name", .value = "time", .is_sum = true}};

const struct report_table file_sites_table = {
    .name = "file_sites", .json_key = "file_sites", .fill = fill_sites};

const struct report_table file_regions_table = {
    .name = "file_regions", .json_key = "file_regions", .fill = fill_regions};

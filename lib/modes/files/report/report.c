/* Files in reports. */
#include "modes/files/report/findings.h"
#include "modes/files/report/tables.h"
#include "modes/files/report/usage.h"
#include "summary/functions.h"
#include "table/units.h"
#include "tools/report/account.h"
#include "tools/report/documents/json_sections.h"
#include "tools/report/text/page.h"

static const struct account_kind file_part = {PART_FILES, "file I/O", false, false};
static const struct account_kind text_part = {"file_text", "formatting text", false, true};
static const struct account_kind mpi_part = {"mpi_files", "MPI file I/O", true, false};

/* The loader and libc read a little by themselves. */
static const double NOTABLE_BYTES_PER_RANK = 256 << 10;

static void add_to_account(struct account *account, const struct summary *summary) {
    const struct profile *profile = summary->profile;
    uint32_t metric = profile_find_metric(profile, METRIC_FILES_BLOCKING);
    profile_number outside_ns = 0, in_mpi_ns = 0, text_ns = 0;
    if (metric == PROFILE_NONE)
        return;

    for (uint32_t node = PROFILE_ROOT; node != PROFILE_NONE;
         node = profile_walk(profile, PROFILE_ROOT, node)) {
        profile_number ns = spread_or_zero(summary_measured(summary, node, metric).sum);
        bool is_mpi = profile_is_mpi(profile, node);

        /* Recording the file takes a part of such a call, and that part is no transfer either. */
        if (is_mpi && ns > 0 && functions_role(profile->nodes.items[node].name) == ROLE_FILE)
            ns = spread_or_zero(summary_measured(summary, node, summary->time_metric).sum);
        *(is_mpi ? &in_mpi_ns : &outside_ns) += ns;
    }

    struct file_usage usage = file_usage_read(summary);
    for (uint32_t i = 0; i < usage.files.count; i++)
        text_ns += usage.files.items[i].totals.text_ns;
    file_usage_free(&usage);

    if (outside_ns > 0)
        account_split(account, &file_part, outside_ns / summary->ranks);
    if (text_ns > 0)
        account_split(account, &text_part, text_ns / summary->ranks);
    if (in_mpi_ns > 0)
        account_split(account, &mpi_part, in_mpi_ns / summary->ranks);
}

static struct spread checked(const struct summary *summary, const char *metric) {
    uint32_t table = profile_find_table(summary->profile, TABLE_FILES);
    return summary_measured(summary, table, profile_find_metric(summary->profile, metric));
}

static bool is_notable(const struct summary *summary, const char *metric) {
    return checked(summary, metric).max > NOTABLE_BYTES_PER_RANK;
}

static bool missed_bytes(const struct summary *summary) {
    return is_notable(summary, METRIC_MISSED_READ) || is_notable(summary, METRIC_MISSED_WRITTEN);
}

static void describe_missed(struct text *text, const struct summary *summary) {
    text_add(text, "Some I/O was missed: the kernel counted ");
    units_add_bytes(text, spread_or_zero(checked(summary, METRIC_MISSED_READ).sum));
    text_add(text, " more read and ");
    units_add_bytes(text, spread_or_zero(checked(summary, METRIC_MISSED_WRITTEN).sum));
    text_add(text, " more written. Child processes, raw system calls and asynchronous I/O are not "
                   "seen.");
}

static void add_text(struct page *page, const struct summary *summary) {
    page_add_sheet(page, &files_table, summary);

    if (missed_bytes(summary)) {
        struct text line = {0};
        size_t start = page->text.length;
        describe_missed(&line, summary);
        text_add_char(&page->text, '\n');
        page_add_paragraph(page, &line);
        page_mark_paragraph(page, start, PAGE_SECOND, NULL);
    }

    if (page->options->all) {
        page_add_sheet(page, &file_sites_table, summary);
        page_add_sheet(page, &file_regions_table, summary);
    }
}

static void write_check(struct json_stream *json, const struct summary *summary,
                        const struct render_options *options) {
    (void)options;
    if (!checked(summary, METRIC_KERNEL_READ).ranks)
        return;

    json_stream_open_line(json, "file_check", '{');
    json_stream_number(json, "kernel_bytes_read", checked(summary, METRIC_KERNEL_READ).sum);
    json_stream_number(json, "kernel_bytes_written", checked(summary, METRIC_KERNEL_WRITTEN).sum);
    json_stream_number(json, "missed_bytes_read", checked(summary, METRIC_MISSED_READ).sum);
    json_stream_number(json, "missed_bytes_written", checked(summary, METRIC_MISSED_WRITTEN).sum);

    if (missed_bytes(summary)) {
        struct text note = {0};
        describe_missed(&note, summary);
        json_stream_string(json, "note", text_string(&note));
        json->scratch.failed |= note.failed;
        text_free(&note);
    }

    json_stream_close(json, '}');
}

static const struct report_table *const tables[] = {&files_table, &file_sites_table,
                                                    &file_regions_table, NULL};

static void write_json(struct json_stream *json, const struct summary *summary,
                       const struct render_options *options) {
    for (const struct report_table *const *table = tables; *table; table++)
        json_write_sheet(json, *table, summary, options);
    write_check(json, summary, options);
}

const struct report_mode files_report = {
    .name = "files",
    .order = 20,
    .add_to_account = add_to_account,
    .tables = tables,
    .add_text = add_text,
    .write_json = write_json,
    .write_page_json = write_check,
    .find = {[STAGE_CODE] = find_costly_files, [STAGE_DETAILS] = complete_sampled_findings},
    .stored_tables = (const char *const[]){TABLE_FILES, NULL},
    .facts = (const char *const[]){FACT_FOLDER, NULL},
    .metric_prefixes = (const char *const[]){"files.", NULL},
};

#include "tools/report/text/page.h"

#include "summary/extras.h"
#include "summary/waiting.h"
#include "table/units.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SHOWN_METRICS = 5, SCREEN_LINES = 50 };

/* Whether some section of the report shows it already. */
static bool is_reported(const char *metric) {
    static const char *const traffic[] = {"p2p.", "collective.", "onesided.", "file."};
    for (size_t i = 0; i < COUNT_OF(traffic); i++) {
        if (has_prefix(metric, traffic[i]))
            return true;
    }

    return report_has_key_for(metric) || modes_show_metric(metric);
}

static void mark_metrics(bool *marks, const struct profile *profile, uint32_t top, bool mark) {
    for (uint32_t node = top; node != PROFILE_NONE; node = profile_walk(profile, top, node)) {
        for (uint32_t i = 0; i < profile->nodes.items[node].cells.count; i++)
            marks[profile->nodes.items[node].cells.items[i].metric] = mark;
    }
}

/* By metric, whether only tables have it, so that --metric would add an empty column. The caller
 * frees the array, which is NULL when memory runs out. */
static bool *find_table_metrics(const struct profile *profile) {
    bool *only_in_tables = calloc(profile->metrics.count + 1, sizeof *only_in_tables);
    if (only_in_tables) {
        mark_metrics(only_in_tables, profile, PROFILE_TABLES, true);
        mark_metrics(only_in_tables, profile, PROFILE_ROOT, false);
    }

    return only_in_tables;
}

/* Whether it is NAME.self, NAME.min or NAME.mean, and the short list has NAME or NAME.max. */
static bool is_variant(const struct profile *profile, const char *metric) {
    const char *suffix = strrchr(metric, '.');
    if (!suffix || (strcmp(suffix, ".self") != 0 && strcmp(suffix, ".min") != 0 &&
                    strcmp(suffix, ".mean") != 0))
        return false;

    char main_form[256];
    snprintf(main_form, sizeof main_form, "%.*s%s", (int)(suffix - metric), metric,
             strcmp(suffix, ".self") == 0 ? "" : ".max");
    return profile_find_metric(profile, main_form) != PROFILE_NONE;
}

static void add_metric_names(struct page *page, const struct profile *profile) {
    bool all = page->options->all;
    if (page->options->metrics.count && !all)
        return;

    bool *only_in_tables = find_table_metrics(profile);
    page->text.failed |= !only_in_tables;

    struct text line = {0};
    uint32_t shown = 0, left_out = 0;
    for (uint32_t i = 0; only_in_tables && i < profile->metrics.count; i++) {
        const char *name = profile->metrics.items[i].name;
        if (has_prefix(name, WAITING_METRIC_PREFIX) || modes_hide_metric(name))
            continue;
        if (!all && (only_in_tables[i] || is_reported(name) || is_variant(profile, name)))
            continue;

        if (!all && shown == SHOWN_METRICS) {
            left_out++;
            continue;
        }

        text_add(&line, shown++ ? ", " : "For --metric=NAME: ");
        text_add_printable(&line, extra_plain_name(profile, name));
    }

    size_t start = page->text.length;
    text_add(&page->text, shown ? "\n" : "");
    page_add_paragraph(page, &line);
    page_mark_part(page, start,
                   (struct page_part){.priority = PAGE_MINOR,
                                      .noun = "metric name",
                                      .rows = 1,
                                      .things_per_row = shown,
                                      .left_out = left_out});
    free(only_in_tables);
}

static void add_metadata(struct page *page, const struct profile *profile) {
    struct table table = page_table(page);
    table_column(&table, TABLE_LEFT, "Metadata");
    table_column(&table, TABLE_LEFT, "Value");

    for (uint32_t i = 0; i < profile->globals.count; i++) {
        text_add_printable(table_cell(&table), profile->globals.items[i].name);
        text_add_printable(table_cell(&table), profile->globals.items[i].value);
    }

    page_add_table(page, &table);
}

/* The cause of a hang or a crash comes before all else. */
static void add_opening(struct page *page, const struct render_run *run) {
    const struct summary *summary = run->summary;
    struct findings findings = {0};
    if (summary->ranks)
        page->text.failed |= !findings_build(&findings, summary);

    bool cause_first = findings_explain_ending(&findings) && !run_is_complete(summary->profile);
    if (cause_first) {
        page_add_findings(page, &findings, summary->profile);
        text_add_char(&page->text, '\n');
    }

    page_add_unfinished(page, run);
    page_add_warnings(page, summary->profile);
    if (summary->ranks && !cause_first)
        page_add_findings(page, &findings, summary->profile);
    findings_free(&findings);
}

static void add_body(struct page *page, const struct summary *summary) {
    page_add_account(page, summary);

    page_add_run_metrics(page, summary);
    page_add_regions(page, summary, false);
    page_add_modes(page, summary, INT_MIN, ORDER_OF_MPI);

    page_add_mpi_figures(page, summary);
    page_add_functions(page, summary);
    page_add_modes(page, summary, ORDER_OF_MPI, ORDER_OF_MESSAGES);

    page_add_messages(page, summary);
    page_add_modes(page, summary, ORDER_OF_MESSAGES, INT_MAX);
    page_add_plugins(page, summary);
    add_metric_names(page, summary->profile);
}

/* A user who says which rows to show gets them all. */
static size_t most_lines(const struct render_options *options) {
    bool rows_are_chosen = options->all || options->outline.depth || options->outline.min_share > 0;
    return rows_are_chosen ? SIZE_MAX : SCREEN_LINES;
}

static bool write_run(FILE *out, const struct render_run *run, uint32_t index,
                      const struct render_options *options) {
    (void)index;
    const struct summary *summary = run->summary;
    struct page page = {.options = options};

    page_add_heading(&page, run);
    add_opening(&page, run);

    if (summary->ranks)
        add_body(&page, summary);
    if (options->all)
        add_metadata(&page, summary->profile);

    page_fit(&page, most_lines(options));
    return page_finish(&page, out);
}

static void add_run_row(struct table *table, const struct ensemble_run *run, uint32_t index,
                        struct time_scale scale) {
    struct efficiency efficiency = run->efficiency;
    text_add_u64(table_cell(table), index + 1);
    text_add_printable(table_cell(table), run->name);
    units_add_count(table_cell(table), run->size);
    units_add_scaled(table_cell(table), scale, run->time_ns);
    units_add_percent(table_cell(table), run->mpi_share);
    units_add_percent(table_cell(table), efficiency.known ? efficiency.parallel : NAN);
    units_add_percent(table_cell(table), efficiency.known ? efficiency.load_balance : NAN);
    units_add_percent(table_cell(table), efficiency.known ? efficiency.communication : NAN);
    units_add_bytes(table_cell(table), run->sent_bytes);
    table_cell(table);

    if (!run->complete && !run->native)
        text_add(&table->cells, "RANKS MISSING");
    else if (!run->complete)
        text_add(&table->cells, run->running ? "RUNNING" : "UNFINISHED");
    else if (run->warnings)
        units_add_counted(&table->cells, run->warnings, "warning");
}

static void add_runs(struct page *page, const struct ensemble *ensemble,
                     const struct summary *across) {
    struct time_scale scale = units_time_scale(across->tree_ns);
    struct table table = page_table(page);
    table_column(&table, TABLE_RIGHT, "Run");
    table_column(&table, TABLE_NAMES, "File");
    table_column(&table, TABLE_RIGHT, "Ranks");
    text_add(table_column(&table, TABLE_RIGHT, "Time "), scale.unit);

    static const char *const headings[] = {"In MPI", "Parallel", "Balance", "Comm", "Sent"};
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        table_spare_column(&table, TABLE_RIGHT, headings[i], (unsigned)i + 1);

    table_column(&table, TABLE_LEFT, "Note");
    for (uint32_t i = 0; i < ensemble->runs.count; i++)
        add_run_row(&table, &ensemble->runs.items[i], i, scale);
    page_add_table(page, &table);
}

static bool write_end(FILE *out, const struct ensemble *ensemble, const struct summary *across,
                      const struct render_options *options) {
    if (!ensemble)
        return true;

    struct page page = {.options = options};
    add_runs(&page, ensemble, across);
    page_add_run_metrics(&page, across);
    page_add_regions(&page, across, true);
    page_fit(&page, SIZE_MAX);
    return page_finish(&page, out);
}

const struct renderer render_text = {
    .name = "text", .run = write_run, .end = write_end, .lone_run_only = true};

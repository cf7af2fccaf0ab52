/* The text of `ranktap analyze`. */
#include "tools/analyze/analysis.h"

#include "table/row_path.h"
#include "table/units.h"
#include "tools/report/text/page.h"

#include <math.h>
#include <stdlib.h>

enum { SHOWN_ROWS = 6, RANK_RANGES = 3 };

/* False from the first row beyond SHOWN_ROWS or under 1% of `whole_ns`; the rest are noted as cut.
 */
static bool shows_row(struct page *page, uint32_t row, uint32_t rows, uint64_t ns,
                      uint64_t whole_ns, const char *noun) {
    if (page->options->all || (row < SHOWN_ROWS && ns >= whole_ns / 100))
        return true;
    page_note_cut(page, rows - row, noun);
    return false;
}

static void add_path(struct page *page, struct table *table, const struct trace *trace,
                     uint32_t path, size_t used) {
    struct text *cell = table_cell(table);
    text_add(cell, path == PROFILE_ROOT ? "(outside any region)" : "");
    text_add_node_path(cell, trace->paths, path, page_width_less(page, used));
}

static void add_heading(struct page *page, const struct trace *trace, const char *name) {
    struct text line = {0};
    text_add_printable(&line, name);
    text_add(&line, ": ");
    units_add_counted(&line, trace->ranks.count, "rank");
    text_add(&line, " on ");
    units_add_counted(&line, trace->nodes.count, "node");
    text_add(&line, ", ");
    units_add_counted(&line, trace->events, "event");
    text_add(&line, *trace->creator ? ", written by " : "");
    text_add_printable(&line, trace->creator);
    page_add_paragraph(page, &line);
}

static void add_warning(void *page, struct text *warning) {
    struct text line = {0};
    text_printf(&line, "Warning: %s", text_string(warning));
    page_add_paragraph(page, &line);
}

static void add_efficiency(struct figures *figures, const struct analysis *analysis) {
    struct trace_efficiency shares = analysis_efficiency(analysis);
    if (!isfinite(shares.load_balance))
        return;

    struct text *text = page_figure(figures, "Efficiency");
    if (analysis_skew_hides_transfer(analysis)) {
        text_printf(text, "load balance %.1f%%; clock skew hides the rest",
                    100 * shares.load_balance);
        return;
    }

    text_printf(text,
                "parallel %.1f%% = load balance %.1f%% x serialisation %.1f%% x transfer %.1f%%",
                100 * shares.parallel, 100 * shares.load_balance, 100 * shares.serialisation,
                100 * shares.transfer);
}

static void add_overview(struct page *page, const struct analysis *analysis) {
    const struct trace *trace = analysis->trace;
    struct figures figures = {0};

    struct text *text = page_figure(&figures, "Run time");
    units_add_time(text, analysis->run_ns);
    text_add(text, "; on an ideal network ");
    units_add_time(text, analysis->ideal_ns);

    text = page_figure(&figures, "Waiting");
    units_add_time(text, (profile_number)analysis->held_ns / trace->ranks.count);
    text_add(text, " a rank");

    add_efficiency(&figures, analysis);

    text = page_figure(&figures, "Matched");
    units_add_counted(text, trace->messages, "message");
    text_add(text, " of ");
    units_add_bytes(text, analysis->message_bytes);
    text_add(text, " in all, and ");
    units_add_counted(text, analysis->collectives, "collective");
    text_add(text, "; ");
    units_add_count(text, analysis->unmatched);
    text_add(text, " unmatched");

    text = page_figure(&figures, "Clocks");
    text_add(text,
             isnan(analysis->clock_error_ns) ? "the trace states no error bound" : "agree within ");
    units_add_time(text, analysis->clock_error_ns);
    text_add(text, "; ");
    units_add_counted(text, analysis->skew.messages, "message");
    text_add(text, " received before being sent");

    if (analysis->skew.collectives) {
        text_add(text, "; ");
        units_add_counted(text, analysis->skew.collectives, "collective");
        text_add(text, " left too early");
    }

    page_add_figures(page, &figures);
}

static void add_rank(struct table *table, uint32_t rank) {
    text_printf(table_cell(table), "rank %u", rank);
}

static void add_waits(struct page *page, const struct analysis *analysis) {
    struct table table = page_table(page);
    table_column(&table, TABLE_NAMES, "Waiting at");
    table_column(&table, TABLE_LEFT, "Kind");
    table_column(&table, TABLE_RIGHT, "Time");
    table_spare_column(&table, TABLE_RIGHT, "Waits", 2);
    table_spare_column(&table, TABLE_LEFT, "Ranks", 1);
    table_column(&table, TABLE_LEFT, "For");

    for (uint32_t i = 0; i < analysis->by_cause.count; i++) {
        const struct waits *waits = &analysis->by_cause.items[i];
        if (!shows_row(page, i, analysis->by_cause.count, waits->ns, analysis->by_cause.items[0].ns,
                       "smaller wait"))
            break;

        add_path(page, &table, analysis->trace, waits->path, 52);
        text_add(table_cell(&table), wait_names[waits->kind].title);
        units_add_time(table_cell(&table), waits->ns);
        units_add_count(table_cell(&table), waits->count);
        units_add_ranks(table_cell(&table), &waits->ranks, page->options->all ? 0 : RANK_RANGES);
        add_rank(&table, waits->cause.rank);
    }

    page_add_table(page, &table);
}

static void add_origins(struct page *page, const struct analysis *analysis) {
    struct table table = page_table(page);
    table_column(&table, TABLE_NAMES, "Waiting began with a delay in");
    table_column(&table, TABLE_LEFT, "On");
    table_column(&table, TABLE_RIGHT, "Caused");
    table_column(&table, TABLE_RIGHT, "Share");

    for (uint32_t i = 0; i < analysis->origins.count; i++) {
        const struct culprit *origin = &analysis->origins.items[i];
        if (!shows_row(page, i, analysis->origins.count, origin->ns, analysis->origins.items[0].ns,
                       "smaller delay"))
            break;

        add_path(page, &table, analysis->trace, origin->path, 32);
        add_rank(&table, origin->rank);
        units_add_time(table_cell(&table), origin->ns);
        units_add_percent(table_cell(&table), (double)origin->ns / (double)analysis->waiting_ns);
    }

    page_add_table(page, &table);
}

static void add_critical_path(struct page *page, const struct analysis *analysis) {
    struct table table = page_table(page);
    table_column(&table, TABLE_NAMES, "Critical path");
    table_column(&table, TABLE_RIGHT, "Time");
    table_column(&table, TABLE_RIGHT, "Share");
    table_spare_column(&table, TABLE_RIGHT, "Average rank", 1);
    table_column(&table, TABLE_LEFT, "Most on");

    for (uint32_t i = 0; i < analysis->critical_regions.count; i++) {
        const struct critical_region *region = &analysis->critical_regions.items[i];
        if (!shows_row(page, i, analysis->critical_regions.count, region->ns, analysis->critical_ns,
                       "critical region"))
            break;

        add_path(page, &table, analysis->trace, region->path, 46);
        units_add_time(table_cell(&table), region->ns);
        units_add_percent(table_cell(&table), (double)region->ns / (double)analysis->critical_ns);
        units_add_time(table_cell(&table), region->mean_ns);
        add_rank(&table, region->rank);
    }

    page_add_table(page, &table);
}

static bool share_clock(const struct trace_rank *left, const struct trace_rank *right) {
    return left->node == right->node && left->clock.measured == right->clock.measured &&
           left->clock.offset_ns == right->clock.offset_ns;
}

/* Ranks of one node have one clock, unless they are in different time namespaces. */
static void add_clocks(struct page *page, const struct trace *trace) {
    struct table table = page_table(page);
    table_column(&table, TABLE_NAMES, "Clock of");
    table_column(&table, TABLE_LEFT, "First rank");
    table_column(&table, TABLE_RIGHT, "Offset s");
    table_column(&table, TABLE_RIGHT, "Drift ppm");
    table_column(&table, TABLE_RIGHT, "Error bound");

    const struct trace_rank **last = calloc(trace->nodes.count, sizeof *last);
    page->text.failed |= !last;

    uint32_t rows = 0;
    for (uint32_t i = 0; last && i < trace->ranks.count; i++) {
        const struct trace_rank *rank = &trace->ranks.items[i];
        if (!rank->clock.measured || (last[rank->node] && share_clock(last[rank->node], rank)))
            continue;

        last[rank->node] = rank;
        if (rows++ >= SHOWN_ROWS && !page->options->all)
            continue;

        text_add_printable(table_cell(&table), trace->nodes.items[rank->node]);
        text_add_u64(table_cell(&table), i);
        text_printf(table_cell(&table), "%+.9f", rank->clock.offset_ns / 1e9);
        text_printf(table_cell(&table), "%+.3f", rank->clock.drift * 1e6);
        units_add_time(table_cell(&table), rank->clock.error_ns);
    }

    free(last);
    page_note_cut(page, rows > SHOWN_ROWS && !page->options->all ? rows - SHOWN_ROWS : 0, "clock");
    page_add_table(page, &table);
}

bool analysis_write_text(FILE *out, const struct analysis *analysis, const char *name,
                         const struct render_options *options) {
    struct page page = {.options = options};
    add_heading(&page, analysis->trace, name);
    analysis_warn(analysis, add_warning, &page);
    page_list_findings(&page, &analysis->findings, analysis->trace->paths);
    add_overview(&page, analysis);
    add_waits(&page, analysis);
    add_origins(&page, analysis);
    add_critical_path(&page, analysis);
    add_clocks(&page, analysis->trace);
    return page_finish(&page, out);
}

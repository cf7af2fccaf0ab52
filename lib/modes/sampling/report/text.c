/* Hot functions and lines, the stacks both ways up, and call sites, in the text report. */
#include "tools/report/text/page.h"

#include "modes/sampling/code.h"
#include "table/glyphs.h"
#include "table/units.h"

#include <math.h>

enum { SHOWN_FUNCTIONS = 8, SHOWN_LINES = 5, SHOWN_SITES = 8, SHOWN_FRAMES = 12 };
enum { SHOWN_CALLERS = 3, DEEPEST_INDENT = 16 };

static const double LEAST_SHARE = 0.005;

/* The user's cuts, or else those that keep the report short. */
static struct outline_options cuts_of(const struct page *page, uint32_t rows) {
    struct outline_options cuts = page->options->outline;
    cuts.sort = SORT_TIME;
    if (!page->options->all && !cuts.depth && !(cuts.min_share > 0)) {
        cuts.rows = rows;
        cuts.min_share = LEAST_SHARE;
    }

    return cuts;
}

static void add_time_columns(struct table *table, const struct summary *summary,
                             const char *share) {
    const char *unit = units_time_scale(summary->tree_ns).unit;
    table_column(table, TABLE_RIGHT, share);
    table_spare_column(table, TABLE_LEFT, "", 7);
    text_add(table_spare_column(table, TABLE_RIGHT, "Min ", 5), unit);
    text_add(table_column(table, TABLE_RIGHT, summary->ranks > 1 ? "Avg " : "Time "), unit);
    text_add(table_column(table, TABLE_RIGHT, "Max "), unit);
    table_spare_column(table, TABLE_RIGHT, "Slowest", 1);
}

static void add_times(struct table *table, const struct summary *summary, double share,
                      struct spread time) {
    struct time_scale scale = units_time_scale(summary->tree_ns);
    bool several = summary->ranks > 1 && time.ranks;
    units_add_percent(table_cell(table), share);
    glyphs_add_bar(table_cell(table), share);
    units_add_scaled(table_cell(table), scale, several ? time.min : NAN);
    units_add_scaled(table_cell(table), scale, spread_or_zero(time.avg));
    units_add_scaled(table_cell(table), scale, several ? time.max : NAN);
    table_cell(table);

    if (several && time.max_rank != PROFILE_NONE)
        text_printf(&table->cells, "rank %u", time.max_rank);
}

static void add_opening(struct page *page, const struct summary *sampled) {
    const struct profile_global *clock =
        profile_find_global(sampled->profile, "ranktap.sample.clock");
    profile_number apart_ns =
        summary_spread(sampled, code_table(sampled, TABLE_MPI_THREADS), sampled->time_metric).avg;
    struct text line = {0};

    text_add(&line, "Sampled: ");
    units_add_time(&line, sampled->tree_ns);
    text_printf(&line, " of %s time a rank, summed over its threads.",
                clock && strcmp(clock->value, "wall") == 0 ? "wall-clock" : "CPU");

    if (apart_ns > 0) {
        text_add(&line, " Not counted: ");
        units_add_time(&line, apart_ns);
        text_add(&line, " in MPI's own threads.");
    }

    text_add_char(&page->text, '\n');
    page_add_paragraph(page, &line);
}

static void add_hot(struct page *page, const struct summary *sampled, enum code_kind kind) {
    const struct profile_node *nodes = sampled->profile->nodes.items;
    bool lines = kind == CODE_LINES;
    struct outline_options cuts = cuts_of(page, lines ? SHOWN_LINES : SHOWN_FUNCTIONS);
    struct outline ranking;
    struct table table = page_table(page);

    page->text.failed |= !code_rank(&ranking, sampled, kind, &cuts);
    table_column(&table, TABLE_NAMES, lines ? "Hot line" : "Hot function");
    add_time_columns(&table, sampled, "Self");
    table_spare_column(&table, TABLE_RIGHT, "With callees", 3);
    table_spare_column(&table, TABLE_LEFT, "Module", 4);

    for (uint32_t i = 0; i < ranking.nodes.count; i++) {
        uint32_t row = ranking.nodes.items[i];
        struct text *name = table_cell(&table);
        if (lines) {
            code_add_line(name, nodes[row].name, page->options->all);
            text_add(name, " in ");
        }

        code_add_function(name, nodes[lines ? nodes[row].parent : row].name, page->options->all);
        add_times(&table, sampled, code_share(sampled, kind, row), code_time(sampled, kind, row));
        units_add_percent(table_cell(&table), summary_share(sampled, row));
        text_add_printable(table_cell(&table), lines ? "" : nodes[row].attribute);
    }

    page_add_table(page, &table);
    page_note_cut(page, ranking.cut, lines ? "line" : "function");
    outline_free(&ranking);
}

static void add_tree(struct page *page, const struct summary *summary, uint32_t top,
                     const char *heading, struct outline_options cuts) {
    const struct profile_node *nodes = summary->profile->nodes.items;
    struct outline outline;
    struct table table = page_table(page);

    page->text.failed |= !outline_build(&outline, summary, top, &cuts);
    table_column(&table, TABLE_NAMES, heading);
    add_time_columns(&table, summary, "Share");

    for (uint32_t i = 0; i < outline.nodes.count; i++) {
        uint32_t row = outline.nodes.items[i], level = nodes[row].depth - nodes[top].depth - 1;
        bool is_region = !stacks_is_code(&nodes[row]) && !profile_is_mpi(summary->profile, row);
        table_add_spaces(table_cell(&table), level < DEEPEST_INDENT ? level : DEEPEST_INDENT);

        if (level > DEEPEST_INDENT)
            text_printf(&table.cells, "[%u] ", level + 1);

        if (stacks_is_line(&nodes[row]))
            code_add_line(&table.cells, nodes[row].name, page->options->all);
        else
            code_add_function(&table.cells, nodes[row].name, page->options->all || is_region);

        text_add(&table.cells, is_region ? " (region)" : "");
        add_times(&table, summary, summary_share(summary, row),
                  summary_spread(summary, row, summary->time_metric));
    }

    page_add_table(page, &table);
    page_note_cut(page, outline.cut, top == PROFILE_ROOT ? "caller" : "stack row");
    outline_free(&outline);
}

static void add_stacks(struct page *page, const struct summary *sampled) {
    struct outline_options cuts = cuts_of(page, SHOWN_FRAMES);
    struct callers callers;
    add_tree(page, sampled, code_table(sampled, TABLE_STACKS), "Stacks, top-down", cuts);

    if (page->options->all)
        add_tree(page, sampled, code_table(sampled, TABLE_MPI_THREADS), "MPI's own threads", cuts);
    cuts.depth = cuts.rows ? SHOWN_CALLERS : cuts.depth;

    if (callers_build(&callers, sampled))
        add_tree(page, &callers.summary, PROFILE_ROOT, "Stacks, bottom-up", cuts);
    else
        page->text.failed = true;

    callers_free(&callers);
}

static void add_sites(struct page *page, const struct summary *summary) {
    static const char *const bytes[] = {METRIC_SITE_SENT, METRIC_SITE_RECEIVED};
    const struct profile *profile = summary->profile;
    struct outline_options cuts = cuts_of(page, SHOWN_SITES);
    struct outline ranking;
    struct table table = page_table(page);

    cuts.min_share = cuts.rows ? 1e-12 : cuts.min_share; /* Leaves out MPI_Init and its like. */
    page->text.failed |= !code_rank(&ranking, summary, CODE_SITES, &cuts);
    table_column(&table, TABLE_NAMES, "Call site");
    add_time_columns(&table, summary, "Share");
    table_spare_column(&table, TABLE_RIGHT, "Calls", 2);
    table_spare_column(&table, TABLE_RIGHT, "Sent", 3);
    table_spare_column(&table, TABLE_RIGHT, "Received", 4);

    for (uint32_t i = 0; i < ranking.nodes.count; i++) {
        uint32_t row = ranking.nodes.items[i];
        text_add_printable(table_cell(&table),
                           profile->nodes.items[code_site_call(profile, row)].name);
        text_add(&table.cells, " in ");
        code_add_site(&table.cells, profile, row, page->options->all);
        add_times(&table, summary, code_share(summary, CODE_SITES, row),
                  code_time(summary, CODE_SITES, row));
        units_add_value(table_cell(&table),
                        summary_spread(summary, row, summary->calls_metric).sum);

        for (size_t j = 0; j < COUNT_OF(bytes); j++)
            units_add_bytes(
                table_cell(&table),
                summary_spread(summary, row, profile_find_metric(profile, bytes[j])).sum);
    }

    page_add_table(page, &table);
    page_note_cut(page, ranking.cut, "call site");
    outline_free(&ranking);
}

void page_add_code(struct page *page, const struct summary *summary) {
    add_sites(page, summary);
    if (code_table(summary, TABLE_STACKS) == PROFILE_NONE)
        return;

    struct summary sampled = code_sampled(summary);
    add_opening(page, &sampled);
    add_hot(page, &sampled, CODE_FUNCTIONS);
    add_hot(page, &sampled, CODE_LINES);
    add_stacks(page, &sampled);
}

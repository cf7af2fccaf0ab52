#include "summary/caliper_text.h"

#include "cali/cali.h"
#include "summary/outline.h"
#include "table/row_path.h"

#include <math.h>
#include <stdlib.h>

static profile_number children_ns(const struct profile *profile, uint32_t parent) {
    profile_number sum = 0;
    for (uint32_t node = profile->nodes.items[parent].first_child; node != PROFILE_NONE;
         node = profile->nodes.items[node].next_sibling)
        sum += spread_or_zero(caliper_spread_at(profile, node, METRIC_TIME).sum);
    return sum;
}

static void build_outline(struct outline *outline, const struct profile *profile, uint32_t top,
                          bool by_time, struct text *text) {
    struct summary summary;
    *outline = (struct outline){0};
    if (!summary_view(&summary, profile, PROFILE_NONE)) {
        text->failed = true;
        return;
    }

    struct outline_options order = {.sort = by_time ? SORT_TIME : SORT_VISIT};
    text->failed |= !outline_build(outline, &summary, top, &order);
    summary_free(&summary);
}

static void add_time_headings(struct table *table, const struct caliper_tree_options *options) {
    static const char *const one_rank[] = {"Time (E)", "Time (I)", "Time % (E)", "Time % (I)"};
    static const char *const inclusive[] = {"Min time/rank", "Avg time/rank", "Max time/rank",
                                            "Time %"};
    static const char *const exclusive[] = {"Min time/rank (E)", "Avg time/rank (E)",
                                            "Max time/rank (E)", "Time % (E)"};
    if (options->layout.one_rank)
        caliper_table_add_columns(table, one_rank, COUNT_OF(one_rank));

    if (!options->layout.one_rank)
        caliper_table_add_columns(table, inclusive, COUNT_OF(inclusive));
    if (!options->layout.one_rank && options->exclusive)
        caliper_table_add_columns(table, exclusive, COUNT_OF(exclusive));
}

static void add_tree_headings(struct table *table, const struct profile *profile,
                              const struct caliper_tree_options *options) {
    table_column(table, TABLE_NAMES, "Path");
    if (options->add_headings)
        options->add_headings(table, &options->layout);
    else
        add_time_headings(table, options);

    for (uint32_t i = 0; i < profile->columns.count; i++) {
        const struct profile_column *column = &profile->columns.items[i];
        table_column(table, TABLE_RIGHT, *column->alias ? column->alias : column->name);
    }
}

static void add_across_ranks(struct table *table, struct spread time, profile_number total_ns) {
    caliper_table_add_seconds(table, time.min);
    caliper_table_add_seconds(table, time.avg);
    caliper_table_add_seconds(table, time.max);
    caliper_table_add_percent(table, time.sum, total_ns);
}

static void add_times(struct table *table, const struct profile *profile, uint32_t node,
                      profile_number total_ns, const struct caliper_tree_options *options) {
    struct spread time = caliper_spread_at(profile, node, METRIC_TIME);
    struct spread self = caliper_spread_at(profile, node, METRIC_SELF);
    if (options->layout.one_rank) {
        caliper_table_add_seconds(table, self.sum);
        caliper_table_add_seconds(table, time.sum);
        caliper_table_add_percent(table, self.sum, total_ns);
        caliper_table_add_percent(table, time.sum, total_ns);
    }

    if (!options->layout.one_rank)
        add_across_ranks(table, time, total_ns);
    if (!options->layout.one_rank && options->exclusive)
        add_across_ranks(table, self, total_ns);
}

static void add_tree_row(struct table *table, const struct profile *profile, uint32_t node,
                         uint32_t top_depth, profile_number total_ns,
                         const struct caliper_tree_options *options) {
    const struct profile_node *at = &profile->nodes.items[node];
    caliper_table_add_name(table, at->depth - top_depth, node == PROFILE_ROOT ? "(run)" : at->name);

    if (options->add_times)
        options->add_times(table, profile, node, &options->layout);
    else
        add_times(table, profile, node, total_ns, options);

    for (uint32_t i = 0; i < profile->columns.count; i++) {
        const struct profile_column *column = &profile->columns.items[i];
        profile_number value;
        bool known = profile_column_value(profile, node, column,
                                          profile_find_metric(profile, column->metric), &value);
        int decimals = column->type == PROFILE_DOUBLE ? 6 : 0;
        caliper_table_add_number(table, decimals, known ? value : NAN);
    }
}

static bool has_regions(const struct profile *profile) {
    uint32_t node = profile->nodes.items[PROFILE_ROOT].first_child;
    while (node != PROFILE_NONE && profile_is_mpi(profile, node))
        node = profile->nodes.items[node].next_sibling;
    return node != PROFILE_NONE;
}

void caliper_text_tree(const struct profile *profile, const struct caliper_tree_options *options,
                       struct text *text) {
    caliper_add_metadata(profile, &options->layout, text);
    struct outline outline;
    build_outline(&outline, profile, PROFILE_ROOT, options->order_by_time, text);

    struct table table = caliper_table_begin(&options->layout);
    add_tree_headings(&table, profile, options);

    /* Without regions, MPI calls would otherwise seem to be all of the time. */
    profile_number run_ns = caliper_spread_at(profile, PROFILE_ROOT, METRIC_TIME).sum;
    bool shows_run = run_ns > 0 && !has_regions(profile);
    profile_number total_ns = shows_run ? run_ns : children_ns(profile, PROFILE_ROOT);
    if (shows_run)
        add_tree_row(&table, profile, PROFILE_ROOT, 0, total_ns, options);

    for (uint32_t i = 0; i < outline.nodes.count; i++)
        add_tree_row(&table, profile, outline.nodes.items[i], !shows_run, total_ns, options);

    table_finish(&table, text);
    outline_free(&outline);
}

static void write_mpi_report(const struct profile *profile, const struct caliper_layout *layout,
                             struct text *text) {
    static const char *const headings[] = {"Count (min)", "Count (max)", "Time (min)",
                                           "Time (max)",  "Time (avg)",  "Time %"};
    caliper_add_metadata(profile, layout, text);

    uint32_t functions = profile_find_table(profile, TABLE_FUNCTIONS);
    if (functions == PROFILE_NONE)
        return;

    struct outline outline;
    build_outline(&outline, profile, functions, true, text);

    /* Percentages are of all recorded time, in MPI or not. */
    profile_number total_ns = fmaxl(caliper_spread_at(profile, PROFILE_ROOT, METRIC_TIME).sum,
                                    children_ns(profile, functions));
    struct table table = caliper_table_begin(layout);

    table_column(&table, TABLE_NAMES, "Function");
    caliper_table_add_columns(&table, headings, COUNT_OF(headings));

    for (uint32_t i = 0; i < outline.nodes.count; i++) {
        uint32_t node = outline.nodes.items[i];
        struct spread calls = caliper_spread_at(profile, node, METRIC_CALLS);
        struct spread time = caliper_spread_at(profile, node, METRIC_TIME);

        text_add_printable(table_cell(&table), profile->nodes.items[node].name);
        caliper_table_add_count(&table, calls.min);
        caliper_table_add_count(&table, calls.max);
        caliper_table_add_seconds(&table, time.min);
        caliper_table_add_seconds(&table, time.max);
        caliper_table_add_seconds(&table, time.avg);
        caliper_table_add_percent(&table, time.sum, total_ns);
    }

    table_finish(&table, text);
    outline_free(&outline);
}

/* Scripts read the columns, so the marks go below them. */
static void note_estimates(const struct profile *profile, struct text *text) {
    enum { PATH_WIDTH = 200 };
    if (profile_find_metric(profile, METRIC_TIME_ERROR) == PROFILE_NONE)
        return;

    for (uint32_t node = PROFILE_ROOT; node != PROFILE_NONE;
         node = profile_walk(profile, PROFILE_ROOT, node)) {
        struct spread error = caliper_spread_at(profile, node, METRIC_TIME_ERROR);
        if (!(error.max > 0))
            continue;

        text_printf(text, "Estimated, to within %.6Lf s: ", error.max / 1e9);
        text_add_node_path(text, profile, node, PATH_WIDTH);
        text_add_char(text, '\n');
    }
}

void caliper_text_write(const struct profile *profile, const struct spec_channel *channel,
                        struct text *text) {
    struct caliper_tree_options tree = {.layout = caliper_layout_of(channel),
                                        .exclusive = spec_enabled(channel, "time.exclusive"),
                                        .order_by_time = spec_enabled(channel, "order_by_time")};

    if (channel->config->output == OUTPUT_TREE_REPORT)
        caliper_text_tree(profile, &tree, text);
    else if (channel->config->output == OUTPUT_MPI_REPORT)
        write_mpi_report(profile, &tree.layout, text);
    else if (channel->config->output == OUTPUT_MODE_REPORT)
        channel->config->write_text(profile, channel, text);

    if (channel->config->output == OUTPUT_TREE_REPORT ||
        channel->config->output == OUTPUT_MPI_REPORT)
        note_estimates(profile, text);
}

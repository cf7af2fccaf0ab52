#include "summary/caliper_text.h"

#include "cali/cali.h"
#include "modes/sampling/code.h"
#include "profile/gpu_names.h"
#include "profile/timeseries.h"
#include "table/table.h"

#include <math.h>
#include <stdlib.h>

enum { DEFAULT_NAME_WIDTH = 48, SHORTEST_NAME = 8 };

static struct table begin_table(const struct caliper_text_options *options) {
    return (struct table){.caliper = true,
                          .name_width = options->max_column_width ? options->max_column_width
                                                                  : DEFAULT_NAME_WIDTH};
}

static void add_columns(struct table *table, const char *const *headings, size_t count) {
    for (size_t i = 0; i < count; i++)
        table_column(table, TABLE_RIGHT, headings[i]);
}

static void add_number(struct table *table, int decimals, profile_number value) {
    struct text *cell = table_cell(table);
    if (!isfinite(value))
        return;
    locale_t previous = uselocale(text_locale());
    text_printf(cell, "%.*Lf", decimals, value);
    uselocale(previous);
}

static void add_count(struct table *table, profile_number count) { add_number(table, 0, count); }

static void add_seconds(struct table *table, profile_number ns) { add_number(table, 6, ns / 1e9L); }

static void add_percent(struct table *table, profile_number part, profile_number whole) {
    add_number(table, 6, whole > 0 ? 100 * part / whole : 0);
}

/* As in Caliper, these statistics cover only the ranks that entered the node. */
static struct spread spread_at(const struct profile *profile, uint32_t node, const char *metric) {
    return spread_of_cell(profile_find_cell(profile, node, profile_find_metric(profile, metric)),
                          PROFILE_NONE);
}

static profile_number children_ns(const struct profile *profile, uint32_t parent) {
    profile_number sum = 0;
    for (uint32_t node = profile->nodes.items[parent].first_child; node != PROFILE_NONE;
         node = profile->nodes.items[node].next_sibling)
        sum += spread_or_zero(spread_at(profile, node, METRIC_TIME).sum);
    return sum;
}

static void add_metadata(const struct profile *profile, const struct caliper_text_options *options,
                         struct text *text) {
    if (!options->metadata)
        return;

    struct table table = {.caliper = true, .headless = true};
    table_column(&table, TABLE_LEFT, "");
    table_column(&table, TABLE_LEFT, "");
    table_column(&table, TABLE_LEFT, "");

    for (uint32_t i = 0; i < profile->globals.count; i++) {
        text_add_printable(table_cell(&table), profile->globals.items[i].name);
        text_add(table_cell(&table), ":");
        text_add_printable(table_cell(&table), profile->globals.items[i].value);
    }

    table_finish(&table, text);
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

static bool shows_inclusive(const struct caliper_text_options *options) {
    return options->inclusive || !options->exclusive;
}

static void add_time_headings(struct table *table, const struct caliper_text_options *options) {
    static const char *const one_rank[] = {"Time (E)", "Time (I)", "Time % (E)", "Time % (I)"};
    static const char *const inclusive[] = {"Min time/rank", "Avg time/rank", "Max time/rank",
                                            "Time %"};
    static const char *const exclusive[] = {"Min time/rank (E)", "Avg time/rank (E)",
                                            "Max time/rank (E)", "Time % (E)"};
    if (options->one_rank)
        add_columns(table, one_rank, COUNT_OF(one_rank));

    if (!options->one_rank && shows_inclusive(options))
        add_columns(table, inclusive, COUNT_OF(inclusive));
    if (!options->one_rank && options->exclusive)
        add_columns(table, exclusive, COUNT_OF(exclusive));
}

static void add_tree_headings(struct table *table, const struct profile *profile,
                              const struct caliper_text_options *options) {
    static const char *const gpu_of_one[] = {"Host Time", "GPU Time", "GPU %"};
    static const char *const gpu[] = {"Avg Host Time", "Max Host Time", "Avg GPU Time",
                                      "Max GPU Time", "GPU %"};

    table_column(table, TABLE_NAMES, "Path");
    if (!options->host_and_gpu)
        add_time_headings(table, options);
    else if (options->one_rank)
        add_columns(table, gpu_of_one, COUNT_OF(gpu_of_one));
    else
        add_columns(table, gpu, COUNT_OF(gpu));

    for (uint32_t i = 0; i < profile->columns.count; i++) {
        const struct profile_column *column = &profile->columns.items[i];
        table_column(table, TABLE_RIGHT, *column->alias ? column->alias : column->name);
    }
}

static void add_across_ranks(struct table *table, struct spread time, profile_number total_ns) {
    add_seconds(table, time.min);
    add_seconds(table, time.avg);
    add_seconds(table, time.max);
    add_percent(table, time.sum, total_ns);
}

static void add_times(struct table *table, const struct profile *profile, uint32_t node,
                      profile_number total_ns, const struct caliper_text_options *options) {
    struct spread time = spread_at(profile, node, METRIC_TIME);
    struct spread self = spread_at(profile, node, METRIC_SELF);
    if (options->one_rank) {
        add_seconds(table, self.sum);
        add_seconds(table, time.sum);
        add_percent(table, self.sum, total_ns);
        add_percent(table, time.sum, total_ns);
    }

    if (!options->one_rank && shows_inclusive(options))
        add_across_ranks(table, time, total_ns);
    if (!options->one_rank && options->exclusive)
        add_across_ranks(table, self, total_ns);
}

static void add_host_and_gpu(struct table *table, const struct profile *profile, uint32_t node,
                             bool one_rank) {
    struct spread times[] = {spread_at(profile, node, METRIC_TIME),
                             spread_at(profile, node, GPU_TIME)};
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        add_seconds(table, times[i].avg);
        if (!one_rank)
            add_seconds(table, times[i].max);
    }

    add_number(table, 6, 100 * times[1].sum / times[0].sum);
}

static void add_tree_row(struct table *table, const struct profile *profile, uint32_t node,
                         uint32_t top_depth, profile_number total_ns,
                         const struct caliper_text_options *options) {
    const struct profile_node *at = &profile->nodes.items[node];
    size_t indent = 2 * (size_t)(at->depth - top_depth);
    size_t widest = table->name_width > SHORTEST_NAME ? table->name_width - SHORTEST_NAME : 0;
    table_add_spaces(table_cell(table), indent < widest ? indent : widest);
    text_add_printable(&table->cells, node == PROFILE_ROOT ? "(run)" : at->name);

    if (options->host_and_gpu)
        add_host_and_gpu(table, profile, node, options->one_rank);
    else
        add_times(table, profile, node, total_ns, options);
    for (uint32_t i = 0; i < profile->columns.count; i++) {
        const struct profile_column *column = &profile->columns.items[i];
        profile_number value;
        bool known = profile_column_value(profile, node, column,
                                          profile_find_metric(profile, column->metric), &value);
        add_number(table, column->type == PROFILE_DOUBLE ? 6 : 0, known ? value : NAN);
    }
}

static bool has_regions(const struct profile *profile) {
    uint32_t node = profile->nodes.items[PROFILE_ROOT].first_child;
    while (node != PROFILE_NONE && profile_is_mpi(profile, node))
        node = profile->nodes.items[node].next_sibling;
    return node != PROFILE_NONE;
}

void caliper_text_tree(const struct profile *profile, const struct caliper_text_options *options,
                       struct text *text) {
    add_metadata(profile, options, text);
    struct outline outline;
    build_outline(&outline, profile, PROFILE_ROOT, options->order_by_time, text);

    struct table table = begin_table(options);
    add_tree_headings(&table, profile, options);

    /* Without regions, MPI calls would otherwise seem to be all of the time. */
    profile_number run_ns = spread_at(profile, PROFILE_ROOT, METRIC_TIME).sum;
    bool shows_run = run_ns > 0 && !has_regions(profile);
    profile_number total_ns = shows_run ? run_ns : children_ns(profile, PROFILE_ROOT);
    if (shows_run)
        add_tree_row(&table, profile, PROFILE_ROOT, 0, total_ns, options);

    for (uint32_t i = 0; i < outline.nodes.count; i++)
        add_tree_row(&table, profile, outline.nodes.items[i], !shows_run, total_ns, options);

    table_finish(&table, text);
    outline_free(&outline);
}

void caliper_text_mpi(const struct profile *profile, const struct caliper_text_options *options,
                      struct text *text) {
    static const char *const headings[] = {"Count (min)", "Count (max)", "Time (min)",
                                           "Time (max)",  "Time (avg)",  "Time %"};
    add_metadata(profile, options, text);

    uint32_t functions = profile_find_node(profile, PROFILE_TABLES, TABLE_FUNCTIONS);
    if (functions == PROFILE_NONE)
        return;

    struct outline outline;
    build_outline(&outline, profile, functions, true, text);

    /* Percentages are of all recorded time, in MPI or not. */
    profile_number total_ns =
        fmaxl(spread_at(profile, PROFILE_ROOT, METRIC_TIME).sum, children_ns(profile, functions));
    struct table table = begin_table(options);

    table_column(&table, TABLE_NAMES, "Function");
    add_columns(&table, headings, COUNT_OF(headings));

    for (uint32_t i = 0; i < outline.nodes.count; i++) {
        uint32_t node = outline.nodes.items[i];
        struct spread calls = spread_at(profile, node, METRIC_CALLS);
        struct spread time = spread_at(profile, node, METRIC_TIME);

        text_add_printable(table_cell(&table), profile->nodes.items[node].name);
        add_count(&table, calls.min);
        add_count(&table, calls.max);
        add_seconds(&table, time.min);
        add_seconds(&table, time.max);
        add_seconds(&table, time.avg);
        add_percent(&table, time.sum, total_ns);
    }

    table_finish(&table, text);
    outline_free(&outline);
}

static void add_loop_row(struct table *table, const struct profile *profile, uint32_t loop,
                         const timeseries_rows *rows) {
    struct spread iterations = spread_at(profile, loop, "loop.iterations");
    struct spread time = spread_at(profile, loop, "loop.time");
    profile_number slowest = NAN, fastest = NAN;

    for (uint32_t i = 0; i < rows->count; i++) {
        slowest = fminl(slowest, rows->items[i].min_rate);
        fastest = fmaxl(fastest, rows->items[i].max_rate);
    }

    text_add_printable(table_cell(table), profile->nodes.items[loop].name);
    add_count(table, iterations.max);
    add_seconds(table, time.max);
    add_number(table, 6, slowest);
    add_number(table, 6, fastest);
    add_number(table, 6, time.sum > 0 ? 1e9L * iterations.sum / time.sum : NAN);
}

static void add_iterations(const char *name, const timeseries_rows *rows,
                           const struct caliper_text_options *options, struct text *text) {
    static const char *const headings[] = {"Block", "Iterations", "Time (s)", "Iter/s"};
    struct table table = begin_table(options);
    add_columns(&table, headings, COUNT_OF(headings));

    for (uint32_t i = 0; i < rows->count; i++) {
        add_count(&table, rows->items[i].first_iteration);
        add_count(&table, rows->items[i].iterations);
        add_seconds(&table, rows->items[i].ns);
        add_number(&table, 6, rows->items[i].avg_rate);
    }

    text_add(text, "\nIteration summary (");
    text_add_printable(text, name);
    text_add(text, "):\n-----------------\n\n");
    table_finish(&table, text);
}

void caliper_text_loops(const struct profile *profile, const struct caliper_text_options *options,
                        struct text *text) {
    static const char *const headings[] = {"Iterations", "Time (s)", "Iter/s (min)", "Iter/s (max)",
                                           "Iter/s (avg)"};
    const struct profile_node *nodes = profile->nodes.items;

    add_metadata(profile, options, text);
    uint32_t loops = profile_find_node(profile, PROFILE_TABLES, TABLE_TIMESERIES);
    if (loops == PROFILE_NONE)
        return;

    struct table summary = begin_table(options);
    struct text overview = {0}, details = {0};
    table_column(&summary, TABLE_NAMES, "Loop");
    add_columns(&summary, headings, COUNT_OF(headings));

    for (uint32_t loop = nodes[loops].first_child; loop != PROFILE_NONE;
         loop = nodes[loop].next_sibling) {
        timeseries_rows rows = {0};
        text->failed |= !timeseries_list(profile, loop, &rows);
        add_loop_row(&summary, profile, loop, &rows);
        if (options->timeseries && rows.count)
            add_iterations(nodes[loop].name, &rows, options, &details);
        free(rows.items);
    }

    table_finish(&summary, &overview);
    if (options->summary)
        text_printf(text, "\nLoop summary:\n------------\n\n%s", text_string(&overview));
    text_add(text, text_string(&details));
    text->failed |= overview.failed || details.failed;

    text_free(&overview);
    text_free(&details);
}

static void add_sample_headings(struct table *table, const struct caliper_text_options *options) {
    static const char *const one_rank[] = {"Samples", "Time (sec)"};
    static const char *const across[] = {"Min time/rank", "Max time/rank", "Avg time/rank",
                                         "Total time", "Time %"};

    table_column(table, TABLE_NAMES, "Path");
    add_columns(table, options->one_rank ? one_rank : across,
                options->one_rank ? COUNT_OF(one_rank) : COUNT_OF(across));
    table_column(table, TABLE_LEFT, "Function");
    table_column(table, TABLE_LEFT, "Module");
    table_column(table, TABLE_LEFT, "Source");
}

static void add_sampled_time(struct table *table, const struct summary *sampled, struct spread time,
                             const struct caliper_text_options *options) {
    const struct profile_global *rate =
        profile_find_global(sampled->profile, "ranktap.sample.frequency");
    if (options->one_rank) {
        add_count(table, rate ? time.sum * strtoul(rate->value, NULL, 10) / 1e9L : NAN);
        add_seconds(table, time.sum);
        return;
    }

    add_seconds(table, time.min);
    add_seconds(table, time.max);
    add_seconds(table, time.avg);
    add_seconds(table, time.sum);
    add_percent(table, time.sum, sampled->tree_ns * sampled->ranks);
}

/* Without callpath, what was sampled in a region are rows " |-" beneath it. */
static void add_sample_row(struct table *table, const struct summary *sampled, uint32_t row,
                           const struct caliper_text_options *options) {
    const struct profile *profile = sampled->profile;
    const struct profile_node *nodes = profile->nodes.items, *at = &nodes[row];
    const struct profile_node *function = stacks_is_line(at) ? &nodes[at->parent] : at;
    bool is_code = stacks_is_code(function) || strcmp(function->attribute, ATTRIBUTE_MPI) == 0;
    bool in_path = !stacks_is_line(at) && (!is_code || options->callpath);
    struct spread self = spread_at(profile, row, METRIC_SAMPLED_SELF);
    if (!in_path && !self.ranks)
        return;

    uint32_t level = in_path             ? at->depth
                     : options->callpath ? function->depth
                                         : function->depth - 1;
    size_t indent = level > 2 ? 2 * (size_t)(level - 2) : 0;
    size_t widest = table->name_width > SHORTEST_NAME ? table->name_width - SHORTEST_NAME : 0;

    table_add_spaces(table_cell(table), indent < widest ? indent : widest);
    text_add_printable(&table->cells, in_path ? at->name : " |-");
    add_sampled_time(table, sampled, self, options);

    uint32_t total = profile_find_node(profile, code_table(sampled, TABLE_SAMPLED), function->name);
    text_add_printable(table_cell(table), !in_path && is_code ? function->name : "");
    text_add_printable(table_cell(table), options->module && is_code && total != PROFILE_NONE
                                              ? nodes[total].attribute
                                              : "");
    text_add_printable(table_cell(table), stacks_is_line(at) ? at->name : "");
}

void caliper_text_samples(const struct profile *profile, const struct caliper_text_options *options,
                          struct text *text) {
    struct summary summary;
    struct outline outline;
    add_metadata(profile, options, text);

    if (!summary_view(&summary, profile, PROFILE_NONE)) {
        text->failed = true;
        return;
    }

    struct summary sampled = code_sampled(&summary);
    struct table table = begin_table(options);
    text->failed |=
        !outline_build(&outline, &sampled, code_table(&sampled, TABLE_STACKS),
                       &(struct outline_options){.sort = SORT_TIME, .code_first = true});
    add_sample_headings(&table, options);

    for (uint32_t i = 0; i < outline.nodes.count; i++)
        add_sample_row(&table, &sampled, outline.nodes.items[i], options);

    table_finish(&table, text);
    outline_free(&outline);
    summary_free(&summary);
}

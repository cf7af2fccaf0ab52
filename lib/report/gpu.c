#include "report/gpu.h"

#include "base/mode_names.h"
#include "report/trail.h"
#include "report/units.h"

#include <stdlib.h>

enum { SHOWN_RANKS = 8, SHOWN_COSTS = 5, NUMBERS_WIDTH = 26 };
enum { BUSY, KERNELS, BYTES_IN, BYTES_OUT, BYTES_OTHER, VALUES };

static const struct {
    const char *metric, *heading, *key;
} values[VALUES] = {[BUSY] = {GPU_BUSY, "GPU busy", "busy_time"},
                    [KERNELS] = {GPU_LAUNCHES, "Kernels", "kernels"},
                    [BYTES_IN] = {GPU_BYTES_IN, "To GPU", "bytes_to_device"},
                    [BYTES_OUT] = {GPU_BYTES_OUT, "From GPU", "bytes_to_host"},
                    [BYTES_OTHER] = {GPU_BYTES_OTHER, "Other copies", "bytes_other"}};

/* The whole run's, of one rank or of all. */
static struct spread run_value(const struct profile *profile, int value, uint32_t rank) {
    uint32_t metric = profile_find_metric(profile, values[value].metric);
    return spread_of_cell(profile_find_cell(profile, PROFILE_ROOT, metric), rank);
}

static bool used_gpu(const struct summary *summary, uint32_t rank) {
    return (summary->rank == PROFILE_NONE || summary->rank == rank) &&
           (rank == PROFILE_NONE || summary->profile->has_samples) &&
           run_value(summary->profile, BUSY, rank).ranks;
}

/* Of a kernel's row, or of what a node launched itself. */
struct cost {
    uint32_t node;
    profile_number launches, time_ns;
};

static struct cost cost_at(const struct summary *summary, uint32_t node) {
    return (struct cost){node, summary_total(summary, node, GPU_LAUNCHES ".self"),
                         summary_total(summary, node, GPU_TIME ".self")};
}

static uint32_t first_kernel(const struct profile *profile) {
    uint32_t table = profile_find_node(profile, PROFILE_TABLES, GPU_KERNEL);
    return table == PROFILE_NONE ? table : profile->nodes.items[table].first_child;
}

static void add_values(struct table *table, const struct profile *profile, uint32_t rank,
                       profile_number run_ns) {
    for (int i = 0; i < VALUES; i++) {
        profile_number value = run_value(profile, i, rank).sum;
        if (i == BUSY)
            units_add_time(table_cell(table), value);
        else if (i == KERNELS)
            units_add_count(table_cell(table), spread_count(value));
        else
            units_add_bytes(table_cell(table), value);
    }
    units_add_percent(table_cell(table), (double)(run_value(profile, BUSY, rank).sum / run_ns));
}

static void add_ranks(struct page *page, const struct summary *summary) {
    const struct profile *profile = summary->profile;
    struct spread busy = run_value(profile, BUSY, PROFILE_NONE);
    const struct profile_cell *cell =
        profile_find_cell(profile, PROFILE_ROOT, profile_find_metric(profile, GPU_BUSY));
    struct table table = page_table(page);
    uint32_t cut = 0;
    table_column(&table, TABLE_LEFT, "Rank");
    for (int i = 0; i < VALUES; i++)
        table_column(&table, TABLE_RIGHT, values[i].heading);
    table_column(&table, TABLE_RIGHT, "Busy share");
    for (uint32_t i = 0; i < profile->ranks.count; i++) {
        const struct profile_rank *rank = &profile->ranks.items[i];
        if (!used_gpu(summary, rank->rank))
            continue;
        /* Of many ranks, the most and the least busy say most. */
        if (!page->options->all && summary->ranks > SHOWN_RANKS && rank->rank != busy.max_rank &&
            rank->rank != cell->min_rank) {
            cut++;
            continue;
        }
        text_add_u64(table_cell(&table), rank->rank);
        add_values(&table, profile, rank->rank, rank->run_ns);
    }
    if (summary->ranks > 1) {
        text_add(table_cell(&table), "all");
        add_values(&table, profile, PROFILE_NONE, summary->time.sum);
    }
    page_add_table(page, &table);
    page_note_cut(page, cut, "GPU rank");
}

static int compare_costs(const void *left_item, const void *right_item) {
    const struct cost *left = left_item, *right = right_item;
    return left->time_ns != right->time_ns ? COMPARE(right->time_ns, left->time_ns)
                                           : COMPARE(left->node, right->node);
}

typedef ARRAY(struct cost) cost_list;

static void list_cost(struct page *page, cost_list *costs, struct cost cost) {
    if (!(cost.time_ns > 0))
        return;
    struct cost *listed = ARRAY_ADD(*costs);
    page->text.failed |= !listed;
    if (listed)
        *listed = cost;
}

/* Adds the costliest kernels, or places in the tree, and frees the list. */
static void add_costs(struct page *page, const struct summary *summary, cost_list *costs,
                      bool places) {
    ARRAY_SORT(*costs, compare_costs);
    uint32_t shown = page->options->all || costs->count < SHOWN_COSTS ? costs->count : SHOWN_COSTS;
    struct table table = page_table(page);
    table_column(&table, TABLE_NAMES, places ? "GPU work launched from" : "Kernel");
    table_column(&table, TABLE_RIGHT, "Kernels");
    table_column(&table, TABLE_RIGHT, "GPU time/rank");
    for (uint32_t i = 0; i < shown; i++) {
        const struct cost *cost = &costs->items[i];
        struct text *name = table_cell(&table);
        if (!places)
            text_add_printable(name, summary->profile->nodes.items[cost->node].name);
        else if (cost->node == PROFILE_ROOT)
            text_add(name, "(no region)");
        else
            trail_add_path(name, summary->profile, cost->node,
                           page_width_less(page, NUMBERS_WIDTH));
        struct text *launches = table_cell(&table);
        if (cost->launches > 0)
            units_add_count(launches, spread_count(cost->launches));
        units_add_time(table_cell(&table), cost->time_ns / summary->ranks);
    }
    page_add_table(page, &table);
    page_note_cut(page, costs->count - shown, places ? "launch site" : "kernel");
    free(costs->items);
}

static bool is_in_tree(const struct profile *profile, uint32_t node) {
    while (profile->nodes.items[node].depth)
        node = profile->nodes.items[node].parent;
    return node == PROFILE_ROOT;
}

void page_add_gpu(struct page *page, const struct summary *summary) {
    const struct profile *profile = summary->profile;
    cost_list kernels = {0}, places = {0};
    if (profile_find_metric(profile, GPU_TIME) == PROFILE_NONE)
        return;
    if (used_gpu(summary, summary->rank))
        add_ranks(page, summary);
    for (uint32_t row = first_kernel(profile); row != PROFILE_NONE;
         row = profile->nodes.items[row].next_sibling)
        list_cost(page, &kernels, cost_at(summary, row));
    add_costs(page, summary, &kernels, false);
    for (uint32_t node = 0; node < profile->nodes.count; node++) {
        struct cost cost = cost_at(summary, node);
        if (cost.time_ns > 0 && is_in_tree(profile, node))
            list_cost(page, &places, cost);
    }
    add_costs(page, summary, &places, true);
}

static void write_values(struct json_stream *json, const struct profile *profile, uint32_t rank) {
    for (int i = 0; i < VALUES; i++)
        json_stream_number(json, values[i].key,
                           spread_or_zero(run_value(profile, i, rank).sum) /
                               (i == BUSY ? UNITS_SECOND : 1));
}

void json_write_gpu(struct json_stream *json, const struct summary *summary) {
    const struct profile *profile = summary->profile;
    if (!used_gpu(summary, summary->rank))
        return;
    json_stream_open_line(json, "gpu", '{');
    write_values(json, profile, summary->rank);
    json_stream_number(
        json, "dropped_records",
        summary_measured(summary, PROFILE_ROOT, profile_find_metric(profile, GPU_DROPPED)).sum);
    json_stream_open(json, "by_rank", '[');
    for (uint32_t i = 0; i < profile->ranks.count; i++) {
        if (!used_gpu(summary, profile->ranks.items[i].rank))
            continue;
        json_stream_open_line(json, NULL, '{');
        json_stream_count(json, "rank", profile->ranks.items[i].rank);
        write_values(json, profile, profile->ranks.items[i].rank);
        json_stream_close(json, '}');
    }
    json_stream_close(json, ']');
    json_stream_open(json, "by_kernel", '[');
    for (uint32_t row = first_kernel(profile); row != PROFILE_NONE;
         row = profile->nodes.items[row].next_sibling) {
        struct cost kernel = cost_at(summary, row);
        if (!(kernel.launches > 0))
            continue;
        json_stream_open_line(json, NULL, '{');
        json_stream_string(json, "name", profile->nodes.items[row].name);
        json_stream_number(json, "launches", kernel.launches);
        json_stream_number(json, "time", kernel.time_ns / UNITS_SECOND);
        json_stream_close(json, '}');
    }
    json_stream_close(json, ']');
    json_stream_close(json, '}');
}

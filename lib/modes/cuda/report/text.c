/* The tables of what the GPUs did. */
#include "tools/report/text/page.h"

#include "modes/cuda/names.h"
#include "modes/cuda/report/gpu.h"
#include "table/row_path.h"
#include "table/units.h"

#include <stdlib.h>

enum { SHOWN_RANKS = 8, SHOWN_COSTS = 5, NUMBERS_WIDTH = 26 };

static void add_values(struct table *table, const struct profile *profile, uint32_t rank,
                       profile_number run_ns) {
    for (int i = 0; i < GPU_VALUES; i++) {
        profile_number value = gpu_value(profile, i, rank).sum;
        if (i == GPU_VALUE_BUSY)
            units_add_time(table_cell(table), value);
        else if (i == GPU_VALUE_KERNELS)
            units_add_count(table_cell(table), spread_count(value));
        else
            units_add_bytes(table_cell(table), value);
    }

    units_add_percent(table_cell(table),
                      (double)(gpu_value(profile, GPU_VALUE_BUSY, rank).sum / run_ns));
}

static void add_ranks(struct page *page, const struct summary *summary) {
    const struct profile *profile = summary->profile;
    struct spread busy = gpu_value(profile, GPU_VALUE_BUSY, PROFILE_NONE);
    const struct profile_cell *cell =
        profile_find_cell(profile, PROFILE_ROOT, profile_find_metric(profile, GPU_BUSY));
    struct table table = page_table(page);
    uint32_t cut = 0;

    table_column(&table, TABLE_LEFT, "Rank");
    for (int i = 0; i < GPU_VALUES; i++)
        table_column(&table, TABLE_RIGHT, gpu_values[i].heading);

    table_column(&table, TABLE_RIGHT, "Busy share");
    for (uint32_t i = 0; i < profile->ranks.count; i++) {
        const struct profile_rank *rank = &profile->ranks.items[i];
        if (!gpu_used_by(summary, rank->rank))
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
    const struct gpu_cost *left = left_item, *right = right_item;
    return left->time_ns != right->time_ns ? COMPARE(right->time_ns, left->time_ns)
                                           : COMPARE(left->node, right->node);
}

typedef ARRAY(struct gpu_cost) cost_list;

static void list_cost(struct page *page, cost_list *costs, struct gpu_cost cost) {
    if (!(cost.time_ns > 0))
        return;
    struct gpu_cost *listed = ARRAY_ADD(*costs);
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
        const struct gpu_cost *cost = &costs->items[i];
        struct text *name = table_cell(&table);
        if (!places)
            text_add_printable(name, summary->profile->nodes.items[cost->node].name);
        else if (cost->node == PROFILE_ROOT)
            text_add(name, "(no region)");
        else
            text_add_node_path(name, summary->profile, cost->node,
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
    if (gpu_used_by(summary, summary->rank))
        add_ranks(page, summary);

    for (uint32_t row = gpu_first_kernel(profile); row != PROFILE_NONE;
         row = profile->nodes.items[row].next_sibling)
        list_cost(page, &kernels, gpu_cost_at(summary, row));

    add_costs(page, summary, &kernels, false);
    for (uint32_t node = 0; node < profile->nodes.count; node++) {
        struct gpu_cost cost = gpu_cost_at(summary, node);
        if (cost.time_ns > 0 && is_in_tree(profile, node))
            list_cost(page, &places, cost);
    }

    add_costs(page, summary, &places, true);
}

#include "profile/timeseries.h"

#include <math.h>
#include <stdlib.h>

struct block {
    int64_t first_iteration;
    uint32_t node;
};

/* One metric, over the blocks of the row being made. */
struct tally {
    uint32_t metric;
    profile_number *by_rank; /* NULL where the profile has only statistics. */
    profile_number max, sum;
};

static int compare_blocks(const void *left, const void *right) {
    return COMPARE(((const struct block *)left)->first_iteration,
                   ((const struct block *)right)->first_iteration);
}

static profile_number most(const struct profile *profile, uint32_t node, const char *metric) {
    const struct profile_cell *cell =
        profile_find_cell(profile, node, profile_find_metric(profile, metric));
    return cell ? cell->max : 0;
}

static void tally_block(struct tally *tally, const struct profile *profile, uint32_t node) {
    const struct profile_cell *cell = profile_find_cell(profile, node, tally->metric);
    if (!cell)
        return;

    tally->sum += cell->sum;
    if (!tally->by_rank)
        tally->max += cell->max;

    for (uint32_t i = 0; tally->by_rank && i < profile_cell_entries(cell); i++) {
        struct rank_value entry = profile_cell_entry(cell, i);
        if (entry.rank < profile->size)
            tally->max = fmaxl(tally->max, tally->by_rank[entry.rank] += entry.value);
    }
}

/* Empties the tallies for the next row. */
static struct timeseries_row take_row(const struct profile *profile, int64_t first_iteration,
                                      struct tally *iterations, struct tally *ns) {
    profile_number overall = ns->sum > 0 ? 1e9L * iterations->sum / ns->sum : NAN, rates = 0;
    struct timeseries_row row = {first_iteration, iterations->max, ns->max, NAN, overall, NAN};
    uint32_t ranks = 0;

    for (uint32_t rank = 0; ns->by_rank && rank < profile->size; rank++) {
        if (ns->by_rank[rank] > 0) {
            profile_number rate = 1e9L * iterations->by_rank[rank] / ns->by_rank[rank];
            row.min_rate = fminl(row.min_rate, rate);
            row.max_rate = fmaxl(row.max_rate, rate);
            rates += rate;
            row.avg_rate = rates / ++ranks;
        }

        iterations->by_rank[rank] = ns->by_rank[rank] = 0;
    }

    if (!ranks)
        row.min_rate = row.max_rate = overall;
    iterations->max = iterations->sum = ns->max = ns->sum = 0;
    return row;
}

static bool join_blocks(const struct profile *profile, uint32_t loop, const struct block *blocks,
                        uint32_t count, timeseries_rows *rows) {
    profile_number width = fmaxl(most(profile, loop, "loop.width"), 1),
                   least_ns = most(profile, loop, "loop.interval");
    profile_number *by_rank =
        profile->has_rank_values ? calloc(2 * (size_t)profile->size, sizeof *by_rank) : NULL;
    struct tally iterations = {.metric = profile_find_metric(profile, "loop.iterations"),
                               .by_rank = by_rank};
    struct tally ns = {.metric = profile_find_metric(profile, "loop.time"),
                       .by_rank = by_rank ? by_rank + profile->size : NULL};
    bool failed = false;

    for (uint32_t i = 0, first = 0; !failed && i < count; i++) {
        profile_number start = blocks[first].first_iteration;
        tally_block(&iterations, profile, blocks[i].node);
        tally_block(&ns, profile, blocks[i].node);

        /* A rank with fewer iterations has narrower blocks; no row ends inside a wide one. */
        if (i + 1 < count &&
            (ns.max < least_ns || floorl((blocks[i].first_iteration - start) / width) ==
                                      floorl((blocks[i + 1].first_iteration - start) / width)))
            continue;

        struct timeseries_row *row = ARRAY_ADD(*rows);
        if (row)
            *row = take_row(profile, blocks[first].first_iteration, &iterations, &ns);
        failed = !row;
        first = i + 1;
    }

    free(by_rank);
    return !failed;
}

bool timeseries_list(const struct profile *profile, uint32_t loop, timeseries_rows *rows) {
    const struct profile_node *nodes = profile->nodes.items;
    ARRAY(struct block) blocks = {0};
    bool failed = false;

    for (uint32_t node = nodes[loop].first_child; node != PROFILE_NONE;
         node = nodes[node].next_sibling) {
        if (profile_is_others(profile, node))
            continue;
        struct block *block = ARRAY_ADD(blocks);
        if (block)
            *block = (struct block){strtoll(nodes[node].name, NULL, 10), node};
        failed |= !block;
    }

    ARRAY_SORT(blocks, compare_blocks);
    failed = failed || !join_blocks(profile, loop, blocks.items, blocks.count, rows);
    free(blocks.items);
    return !failed;
}

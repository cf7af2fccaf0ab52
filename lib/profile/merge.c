/* The one merge, for ranks, journals and files. */
#include "profile/merge.h"

#include "profile/cell.h"

#include <stdlib.h>

enum { GLOBALS_FROM_OTHER_RANKS = 1000 };

static void drop_samples(struct profile *profile) {
    if (!profile->has_samples)
        return;
    profile->has_samples = profile->each_rank = false;
    for (uint32_t i = 0; i < profile->nodes.count; i++) {
        struct profile_node *node = &profile->nodes.items[i];
        for (uint32_t j = 0; j < node->cells.count; j++)
            cell_drop_samples(&node->cells.items[j]);
    }
}

/* By the job's size, not the ranks merged so far: a large job never starts collecting. */
static void apply_sample_budget(struct profile *profile) {
    if (!profile->each_rank && profile->size > 1 &&
        (uint64_t)profile->size * profile->nodes.count > PROFILE_SAMPLE_BUDGET)
        drop_samples(profile);
}

static int compare_pairs(const void *left, const void *right) {
    const struct profile_pair *a = left, *b = right;
    return a->from != b->from ? COMPARE(a->from, b->from) : COMPARE(a->to, b->to);
}

static void coalesce_pairs(struct profile *profile) {
    struct profile_pair *pairs = profile->pairs.items;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < profile->pairs.count; i++) {
        pairs[i].from -= pairs[i].from % profile->pair_block;
        pairs[i].to -= pairs[i].to % profile->pair_block;
    }
    ARRAY_SORT(profile->pairs, compare_pairs);
    for (uint32_t i = 0; i < profile->pairs.count; i++) {
        if (kept && compare_pairs(&pairs[kept - 1], &pairs[i]) == 0) {
            pairs[kept - 1].messages += pairs[i].messages;
            pairs[kept - 1].bytes += pairs[i].bytes;
        } else {
            pairs[kept++] = pairs[i];
        }
    }
    profile->pairs.count = kept;
}

static void apply_pair_budget(struct profile *profile) {
    coalesce_pairs(profile);
    while (profile->pairs.count > PROFILE_PAIR_BUDGET) {
        profile->pair_block *= 2;
        coalesce_pairs(profile);
    }
}

static void merge_facts(struct profile *into, const struct profile *from, const uint32_t *node_of) {
    for (uint32_t i = 0; i < from->columns.count; i++)
        profile_add_column(into, &from->columns.items[i]);
    for (uint32_t i = 0; i < from->globals.count; i++) {
        const struct profile_global *global = &from->globals.items[i];
        if (into->globals.count < GLOBALS_FROM_OTHER_RANKS &&
            !profile_find_global(into, global->name))
            profile_set_global(into, global);
    }
    for (uint32_t i = 0; i < from->ranks.count; i++)
        profile_add_rank(into, &from->ranks.items[i]);
    profile_merge_rank_facts(into, from);
    for (uint32_t i = 0; i < from->positions.count; i++) {
        struct profile_position position = from->positions.items[i];
        position.node = node_of[position.node];
        profile_add_position(into, &position);
    }
    for (uint32_t i = 0; i < from->warnings.count; i++)
        profile_add_warning(into, &from->warnings.items[i]);
    for (uint32_t i = 0; i < from->pairs.count; i++)
        profile_add_pair(into, &from->pairs.items[i]);
    if (from->pair_block > into->pair_block)
        into->pair_block = from->pair_block;
    if (into->pairs.count > 2 * PROFILE_PAIR_BUDGET)
        apply_pair_budget(into);
    into->complete &= from->complete;
    into->failed |= from->failed;
    if (from->started_ns < into->started_ns)
        into->started_ns = from->started_ns;
    if (from->ended_ns > into->ended_ns)
        into->ended_ns = from->ended_ns;
}

/* Gives `into` the metrics and nodes that `from` has gained. False when memory runs out. */
static bool match(struct merger *merger, const struct profile *from) {
    struct profile *into = merger->into;
    for (uint32_t i = merger->metric_of.count; i < from->metrics.count; i++) {
        const struct profile_metric *metric = &from->metrics.items[i];
        uint32_t *slot = ARRAY_ADD(merger->metric_of);
        if (!slot)
            return false;
        *slot = profile_metric(into, metric->name, metric->unit);
    }
    for (uint32_t i = merger->node_of.count; i < from->nodes.count; i++) {
        const struct profile_node *node = &from->nodes.items[i];
        uint32_t *slot = ARRAY_ADD(merger->node_of);
        if (!slot)
            return false;
        *slot = node->parent == PROFILE_NONE
                    ? i
                    : profile_node(into, merger->node_of.items[node->parent], node->attribute,
                                   node->name);
    }
    if (from->size > into->size)
        into->size = from->size;
    if (!from->has_samples)
        drop_samples(into);
    apply_sample_budget(into);
    return merger->node_of.items != NULL;
}

static void merge_cells(const struct merger *merger, const struct profile *from, uint32_t node) {
    const struct profile_node *owner = &from->nodes.items[node];
    for (uint32_t i = 0; i < owner->cells.count; i++) {
        const struct profile_cell *cell = &owner->cells.items[i];
        cell_merge(merger->into,
                   profile_cell(merger->into, merger->node_of.items[node],
                                merger->metric_of.items[cell->metric]),
                   cell);
    }
}

void merger_take_cells(struct merger *merger, struct profile *from, uint32_t node) {
    if (match(merger, from))
        merge_cells(merger, from, node);
    else
        merger->into->failed = true;
    cells_free(&from->nodes.items[node]);
}

void merger_finish(struct merger *merger, const struct profile *from) {
    if (!match(merger, from)) {
        merger->into->failed = true;
        return;
    }
    for (uint32_t node = 0; node < merger->node_of.count; node++)
        merge_cells(merger, from, node);
    merge_facts(merger->into, from, merger->node_of.items);
}

void merger_free(struct merger *merger) {
    free(merger->node_of.items);
    free(merger->metric_of.items);
}

void profile_merge(struct profile *into, const struct profile *from) {
    struct merger merger = {.into = into};
    merger_finish(&merger, from);
    merger_free(&merger);
}

static int compare_ranks(const void *left, const void *right) {
    const struct profile_rank *a = left, *b = right;
    return COMPARE(a->rank, b->rank);
}

static int compare_positions(const void *left, const void *right) {
    const struct profile_position *a = left, *b = right;
    return a->rank != b->rank ? COMPARE(a->rank, b->rank) : COMPARE(a->thread, b->thread);
}

void profile_settle(struct profile *profile) {
    apply_sample_budget(profile);
    apply_pair_budget(profile);
    ARRAY_SORT(profile->ranks, compare_ranks);
    ARRAY_SORT(profile->positions, compare_positions);
    for (uint32_t i = 0; profile->has_samples && i < profile->nodes.count; i++) {
        struct profile_node *node = &profile->nodes.items[i];
        for (uint32_t j = 0; j < node->cells.count; j++)
            cell_sort_samples(&node->cells.items[j]);
    }
}

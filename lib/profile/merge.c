/* The one merge, for ranks, journals and files. */
#include "profile/profile.h"

#include <stdlib.h>
#include <string.h>

enum { GLOBALS_FROM_OTHER_RANKS = 1000 };

static void copy_samples(struct profile *profile, struct profile_cell *into,
                         const struct profile_cell *from) {
    uint32_t count = profile_cell_samples(from);
    for (uint32_t i = 0; i < count; i++) {
        struct profile_sample value = profile_cell_sample(from, i),
                              *slot = ARRAY_ADD(into->samples);
        if (slot)
            *slot = value;
        else
            profile->failed = true;
    }
}

/* Ties go to the lowest rank, so the order of merging does not show. */
static void merge_cell(struct profile *profile, struct profile_cell *into,
                       const struct profile_cell *from) {
    if (!into || !from->ranks)
        return;
    if (profile->has_samples && into->ranks + from->ranks > 1) {
        if (into->ranks == 1)
            copy_samples(profile, into, into);
        copy_samples(profile, into, from);
    }
    if (!into->ranks || from->min < into->min ||
        (from->min == into->min && from->min_rank < into->min_rank)) {
        into->min = from->min;
        into->min_rank = from->min_rank;
    }
    if (!into->ranks || from->max > into->max ||
        (from->max == into->max && from->max_rank < into->max_rank)) {
        into->max = from->max;
        into->max_rank = from->max_rank;
    }
    if (into->ranks) { /* Pairwise, because a sum of squares cancels badly. */
        double gap = (double)(from->sum / from->ranks - into->sum / into->ranks);
        into->deviation +=
            gap * gap * into->ranks * from->ranks / ((double)into->ranks + from->ranks);
    }
    into->deviation += from->deviation;
    into->sum += from->sum;
    into->ranks += from->ranks;
}

void profile_add_value(struct profile *profile, uint32_t node, uint32_t metric, uint32_t rank,
                       profile_number value) {
    struct profile_cell single = {
        .min = value, .max = value, .sum = value, .ranks = 1, .min_rank = rank, .max_rank = rank};
    merge_cell(profile, profile_cell(profile, node, metric), &single);
}

static void drop_samples(struct profile *profile) {
    if (!profile->has_samples)
        return;
    profile->has_samples = profile->each_rank = false;
    for (uint32_t i = 0; i < profile->nodes.count; i++) {
        struct profile_node *node = &profile->nodes.items[i];
        for (uint32_t j = 0; j < node->cells.count; j++) {
            free(node->cells.items[j].samples.items);
            memset(&node->cells.items[j].samples, 0, sizeof node->cells.items[j].samples);
        }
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

void profile_merge(struct profile *into, const struct profile *from) {
    uint32_t *node_of = calloc((size_t)from->nodes.count + from->metrics.count, sizeof *node_of);
    if (!node_of) {
        into->failed = true;
        return;
    }
    uint32_t *metric_of = node_of + from->nodes.count;
    for (uint32_t i = 0; i < from->metrics.count; i++)
        metric_of[i] =
            profile_metric(into, from->metrics.items[i].name, from->metrics.items[i].unit);
    for (uint32_t i = 0; i < from->nodes.count; i++) {
        const struct profile_node *node = &from->nodes.items[i];
        node_of[i] = node->parent == PROFILE_NONE
                         ? i
                         : profile_node(into, node_of[node->parent], node->attribute, node->name);
    }
    if (!from->has_samples)
        drop_samples(into);
    apply_sample_budget(into);
    for (uint32_t i = 0; i < from->nodes.count; i++) {
        const struct profile_node *node = &from->nodes.items[i];
        for (uint32_t j = 0; j < node->cells.count; j++) {
            const struct profile_cell *cell = &node->cells.items[j];
            merge_cell(into, profile_cell(into, node_of[i], metric_of[cell->metric]), cell);
        }
    }
    merge_facts(into, from, node_of);
    free(node_of);
}

static int compare_samples(const void *left, const void *right) {
    const struct profile_sample *a = left, *b = right;
    return COMPARE(a->rank, b->rank);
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
            ARRAY_SORT(node->cells.items[j].samples, compare_samples);
    }
}

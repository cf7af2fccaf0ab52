#include "summary/unfinished.h"

#include "cali/cali.h"

#include <stdlib.h>
#include <string.h>

static int compare_places(const struct profile_position *left,
                          const struct profile_position *right) {
    if ((left->thread > 0) != (right->thread > 0))
        return left->thread ? 1 : -1;
    return left->node != right->node ? COMPARE(left->node, right->node)
                                     : strcmp(left->state, right->state);
}

static int compare_positions(const void *left_item, const void *right_item) {
    const struct profile_position *left = left_item, *right = right_item;
    int by_place = compare_places(left, right);
    return by_place ? by_place : COMPARE(left->rank, right->rank);
}

static int compare_groups(const void *left_item, const void *right_item) {
    const struct position_group *left = left_item, *right = right_item;
    if (left->workers != right->workers)
        return COMPARE(left->workers, right->workers);
    if (left->ranks.count != right->ranks.count)
        return COMPARE(left->ranks.count, right->ranks.count);

    uint32_t left_rank = left->ranks.ranges.items[0].first;
    uint32_t right_rank = right->ranks.ranges.items[0].first;
    return left_rank != right_rank ? COMPARE(left_rank, right_rank)
                                   : COMPARE(left->node, right->node);
}

static bool add_groups(struct positions *positions, const struct profile_position *sorted,
                       uint32_t count) {
    struct position_group *group = NULL;
    for (const struct profile_position *at = sorted; at < sorted + count; at++) {
        if (!group || compare_places(at - 1, at) != 0) {
            group = ARRAY_ADD(positions->groups);
            if (!group)
                return false;
            *group = (struct position_group){.state = at->state,
                                             .node = at->node,
                                             .workers = at->thread > 0,
                                             .shortest_ns = at->node_ns};
        }

        if (at->node_ns < group->shortest_ns)
            group->shortest_ns = at->node_ns;
        if (at->node_ns > group->longest_ns)
            group->longest_ns = at->node_ns;

        rank_set_add(&group->ranks, at->rank, at->rank);
        if (group->ranks.failed)
            return false;
    }

    return true;
}

bool positions_group(struct positions *positions, const struct profile *profile) {
    *positions = (struct positions){0};
    uint32_t count = profile->positions.count;
    if (!count)
        return true;

    struct profile_position *sorted = calloc(count, sizeof *sorted);
    if (!sorted)
        return false;

    memcpy(sorted, profile->positions.items, count * sizeof *sorted);
    array_sort(sorted, count, sizeof *sorted, compare_positions);

    bool done = add_groups(positions, sorted, count);
    if (done)
        ARRAY_SORT(positions->groups, compare_groups);
    free(sorted);
    return done;
}

void positions_free(struct positions *positions) {
    for (uint32_t i = 0; i < positions->groups.count; i++)
        rank_set_free(&positions->groups.items[i].ranks);
    free(positions->groups.items);
    *positions = (struct positions){0};
}

/* Another tool's file has no list of ranks, but each rank in it has a value at the root. */
static uint32_t present_rank(const struct profile *profile, uint32_t index) {
    if (profile->native)
        return profile->ranks.items[index].rank;
    return profile_cell_entry(profile_ranks_of(profile, PROFILE_ROOT), index).rank;
}

static uint32_t count_present(const struct profile *profile) {
    return profile->native ? profile->ranks.count : profile_ranks_present(profile);
}

struct rank_set run_missing_ranks(const struct profile *profile) {
    struct rank_set missing = {0};
    if (!profile->native && run_is_complete(profile))
        return missing;

    uint32_t next = 0;
    for (uint32_t i = 0; i < count_present(profile); i++) {
        uint32_t rank = present_rank(profile, i);
        if (rank > next)
            rank_set_add(&missing, next, rank - 1);
        next = rank + 1;
    }

    if (next < profile->size)
        rank_set_add(&missing, next, profile->size - 1);
    return missing;
}

bool run_is_complete(const struct profile *profile) {
    return profile->complete && count_present(profile) >= profile->size;
}

uint32_t enclosing_region(const struct profile *profile, uint32_t node) {
    while (node != PROFILE_ROOT && profile_is_mpi(profile, node))
        node = profile->nodes.items[node].parent;
    return node;
}

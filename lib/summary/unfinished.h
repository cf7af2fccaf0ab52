/* Where the ranks of an unfinished run were last seen, and which are missing. */
#pragma once

#include "profile/profile.h"
#include "table/rank_set.h"

/* Threads in one state at one node. Worker threads are grouped apart from the main ones. */
struct position_group {
    const char *state;
    uint32_t node;
    bool workers;
    struct rank_set ranks;
    uint64_t shortest_ns, longest_ns; /* Since they entered the node. */
};

struct positions {
    ARRAY(struct position_group)
    groups; /* Smallest first, since a few ranks apart often cause a hang. */
};

/* False when memory runs out; free it either way. */
bool positions_group(struct positions *positions, const struct profile *profile) MUST_CHECK;
void positions_free(struct positions *positions);

/* The ranks of the job that left no data. The caller frees the set. */
struct rank_set run_missing_ranks(const struct profile *profile);
/* Whether the run ended normally and every rank's data is there. */
bool run_is_complete(const struct profile *profile);
/* The innermost region at or above a node, or PROFILE_ROOT. */
uint32_t enclosing_region(const struct profile *profile, uint32_t node);

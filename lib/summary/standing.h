/* Where the ranks of an unfinished run stand, and which are missing. */
#pragma once

#include "profile/profile.h"
#include "table/rank_set.h"

/* Threads in one state at one node. Worker threads are grouped apart from the main ones. */
struct standing_group {
    const char *state;
    uint32_t node;
    bool workers;
    struct rank_set ranks;
    uint64_t shortest_ns, longest_ns; /* Since they entered the node. */
};

struct standing {
    ARRAY(struct standing_group) groups; /* Smallest first: the odd one out is the suspect. */
};

/* False when memory runs out; free it either way. */
bool standing_build(struct standing *standing, const struct profile *profile) MUST_CHECK;
void standing_free(struct standing *standing);

/* The ranks of the job that left no data. The caller frees the set. */
struct rank_set standing_missing(const struct profile *profile);
/* Whether the run ended normally and every rank's data is there. */
bool standing_complete(const struct profile *profile);
/* The innermost region at or above a node, or PROFILE_ROOT. */
uint32_t standing_region(const struct profile *profile, uint32_t node);

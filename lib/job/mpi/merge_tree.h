/* Sends profiles up and down a tree of ranks. Both functions are collective. */
#pragma once

#include "job/mpi/library.h"
#include "profile/profile.h"

struct team {
    MPI_Comm comm;
    uint32_t rank, size; /* The size is 0 if this rank is in no such team. */
};

/* The team's first rank ends up with the sum of all profiles, or NULL if any was lost. */
void merge_tree_gather(const struct team *team, struct profile **profile);
/* Replaces each other rank's profile by the first rank's. */
void merge_tree_spread(const struct team *team, struct profile **profile);

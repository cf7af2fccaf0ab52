/* Sends profiles up and down a tree of ranks. Both functions are collective. */
#pragma once

#include "job/mpi/library.h"
#include "profile/profile.h"

struct participants {
    MPI_Comm comm;
    uint32_t rank, size; /* The size is 0 if this rank is not among them. */
};

/* Their first rank ends up with the sum of all profiles, or NULL if any was lost. */
void merge_tree_gather(const struct participants *participants, struct profile **profile);
/* Replaces each other rank's profile by the first rank's. */
void merge_tree_spread(const struct participants *participants, struct profile **profile);

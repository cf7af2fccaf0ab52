/* What is kept of a communicator. communicators.h fills these in; handles.h and tracked.h store
 * them. */
#pragma once

#include "base/array.h"
#include "base/hash.h"
#include "job/mpi/library.h"

enum { WORLD_RANK_BIAS = 2 }; /* Makes RANKTAP_NO_PEER positive too. */

struct neighbors {
    int count;
    int *ranks; /* Some may be MPI_PROC_NULL. */
};

struct communicator {
    MPI_Comm handle;
    uint32_t generation;
    int rank, size;
    int partners; /* The size of the group that ranks refer to: the remote one, if there is one. */
    bool is_inter, has_neighbors, has_identity;
    int *world_ranks; /* Each plus WORLD_RANK_BIAS; 0 is "not looked up yet". */
    struct neighbors sources, destinations;
    const struct tracer_communicator *identity; /* See identities.h. */
    bool is_saved;                              /* It has been freed, so MPI cannot be asked. */
    MPI_Group group;                            /* If so, the partners. */
};

struct communicator_cache {
    struct communicator *latest;
    ARRAY(struct communicator) all;
    struct map index;
};

/* The group that a communicator's ranks refer to, for use after the call. */
struct partners {
    MPI_Group group;
    MPI_Comm comm; /* With the generation, only a key to the cache. */
    uint32_t generation;
};

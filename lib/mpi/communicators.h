/* What wrappers need to know of a communicator, cached by each thread. */
#pragma once

#include "mpi/library.h"

#include <ranktap/mode.h>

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
    int *world_ranks; /* Plus two, so that 0 is "not looked up yet". */
    struct neighbors sources, destinations;
    const struct tracer_communicator *identity; /* See identities.h. */
};

/* The group that peers are numbered in. Owned here; MPI_GROUP_NULL frees it. */
void communicator_set_world(MPI_Group group);

/* Valid until this thread's next call here. All zero if memory runs out. */
struct communicator *communicator_of(MPI_Comm comm);
const struct communicator *communicator_with_neighbors(MPI_Comm comm);

/* These return RANKTAP_NO_PEER for a process outside this job. */
int communicator_translate(MPI_Comm comm, int rank);
int communicator_translate_in(MPI_Group group, int rank);
/* Fills in all `size` world ranks; false if some have none. */
bool communicator_translate_all(MPI_Group group, int size, int *world_ranks);
/* The group that a communicator's ranks refer to; the caller frees it. */
MPI_Group communicator_partners(MPI_Comm comm);

HOT_INLINE int communicator_world_rank(MPI_Comm comm, int rank) {
    return LIKELY(comm == MPI_COMM_WORLD) ? rank : communicator_translate(comm, rank);
}

/* Rises when the handle, or one that hashes like it, is freed: MPI reuses handles. */
uint32_t communicator_generation(MPI_Comm comm);
/* Call the first before freeing, and the second, with its result, after: delete callbacks can use
 * the communicator in between. */
int communicator_forget(const MPI_Comm *comm);
void communicator_forget_bucket(int bucket);

/* What wrappers need to know of a communicator, cached by each thread. The communicator must
 * be the one that the current call has noted (handles.h), and may have been freed since. */
#pragma once

#include "job/mpi/communicator_types.h"

#include <ranktap/mode.h>

/* The group that peers are numbered in. Owned here; MPI_GROUP_NULL frees it. */
void communicator_set_world(MPI_Group group);

/* Valid until this thread's next call here. All zero if memory runs out. */
struct communicator *communicator_of(MPI_Comm comm);
const struct communicator *communicator_with_neighbors(MPI_Comm comm);
/* Like communicator_of. Until the release, MPI may be asked about it unless it `is_saved`. */
struct communicator *communicator_hold(MPI_Comm comm);
void communicator_release(void);

/* These return RANKTAP_NO_PEER for a process outside this job. */
int communicator_translate(MPI_Comm comm, int rank);
int communicator_translate_partner(const struct partners *partners, int rank);
/* Fills in all `size` world ranks; false if some have none. */
bool communicator_translate_all(MPI_Group group, int size, int *world_ranks);
/* A hash of the size and of some members, or of all in a small group. Open MPI searches the whole
 * job for each rank that it translates. */
uint64_t communicator_hash_some_members(MPI_Group group, int size);
/* The caller frees the group. */
struct partners communicator_partners(MPI_Comm comm);

HOT_INLINE int communicator_world_rank(MPI_Comm comm, int rank) {
    return LIKELY(comm == MPI_COMM_WORLD) ? rank : communicator_translate(comm, rank);
}

/* Takes a communicator out of every thread's cache: MPI reuses handles. */
void communicator_forget(MPI_Comm comm);
/* Replaces what `saved` held with all that is asked here of a communicator about to be freed. */
void communicator_save(struct communicator *saved, MPI_Comm comm);

/* Keeps our messages from hanging MPI_Finalize in MPICH before 4.2, over UCX.
 *
 * There each rank asks the peers that it has sent to for an acknowledgement, and answers others
 * only until it has its own. A peer that is still in an earlier call answers at once, and its own
 * request then comes too late. No message can tell that all have left their last call; so we wait.
 */
#pragma once

#include "job/mpi/library.h"

/* Collective, on our private communicator when it is new. */
void ucx_finalize_prepare(MPI_Comm own);
/* If so, no MPI call may follow the wait. */
bool ucx_finalize_can_hang(void);
/* After the ranks' last meeting. That must send both ways, as MPI_Allreduce does and MPI_Barrier
 * does not: a rank that has sent a peer nothing does not stay to answer it. */
void ucx_finalize_wait(void);

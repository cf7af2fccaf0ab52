/* Where several threads may call MPI, a rank is stuck only if none of them can act. This finds out
 * whether all that are outside MPI sleep until another wakes them, as in pthread_join or between
 * OpenMP's regions. It does nothing in a process where only one may call. */
#pragma once

#include <stdbool.h>

/* These two need the runtime's lock. */
void parked_start(void);
void parked_stop(void);

/* On a thread that has just started. */
void parked_notice_thread(bool belongs_to_mpi);

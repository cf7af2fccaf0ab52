/* Where several threads may call MPI, a rank is stuck only if none of them can act. This finds out
 * whether all that are outside MPI sleep until another wakes them, as in pthread_join or between
 * OpenMP's regions. Where only one may call, the others matter only to a loop of polls, which may
 * be waiting for their work; there it finds out whether there are any. */
#pragma once

#include <stdbool.h>

/* These three need the runtime's lock. */
void parked_start(void);
void parked_tick(void);
void parked_stop(void);

/* On a thread that has just started. */
void parked_notice_thread(bool belongs_to_mpi);

/* Notices that MPICH is about to end the job for an error. It asks its launcher to do that, and is
 * killed while it waits for the reply, so no exit or signal of its own ever shows. */
#pragma once

/* After MPI has started, if endings are watched: leads MPI's calls of `write` past us. */
void fatal_errors_watch(void);

/* Observes from inside the process how long each thread has stood still. A reader of the journal
 * could not tell that from a process that is stopped, nor a loop of polls from work. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* For the mode's tick. Returns the ns until it is due again. */
uint64_t stalls_tick(void);
/* Once no more ticks will come. Needs the runtime's lock. */
void stalls_end(void);

/* These four are for any thread, and take no lock. */

/* False if the config began after MPI_Init. */
bool stalls_are_watched(void);
/* Rises when any thread enters or leaves an MPI call that communicates, or a poll succeeds. */
uint64_t stalls_progress(void);
/* For how long it has been seen not to rise. */
uint64_t stalls_still_ns(void);
/* The job has stood still for as long as the user allows, so that is long enough for a verdict. */
void stalls_note_timeout(uint64_t ns);

/* Signs that a thread which stands still, as far as MPI can tell, will yet go on by itself. These
 * need the runtime's lock. */
#pragma once

#include "job/core/watched.h"

/* Once a tick. `progress` is that of the process. */
void signs_tick(uint64_t progress, uint64_t still_ns);
/* For a thread that has been outside MPI since the last tick. */
bool signs_show_change(struct watched_thread *seen);

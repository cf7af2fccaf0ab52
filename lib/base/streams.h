/* Whether descriptors 1 and 2 are still the program's standard output and error. One that it has
 * closed may by now be a file of its results. */
#pragma once

#include <stdbool.h>

/* Takes what the descriptor is now as that stream. Others than 1 and 2 are ignored. Safe in a
 * signal handler, and preserves errno. */
void streams_note(int descriptor);
/* True also for a stream that was never noted, as in the command. */
bool streams_is_intact(int descriptor);

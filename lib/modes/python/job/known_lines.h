/* Remembers the line of each instruction that has called MPI.
 *
 * These use plain loads. So the caller needs a permit, each of which has its own lines, and must
 * not be in a signal handler. `state` is the calling thread's PyThreadState. */
#pragma once

#include "modes/python/job/own_frames.h"

#include <stdint.h>

/* Notes the code of the line that the innermost frame is at. place_read must accept that frame. */
void known_lines_add(enum frames_permit permit, uintptr_t state, uint64_t line);
/* That code, or 0 if it is not known. */
uint64_t known_lines_find(enum frames_permit permit, uintptr_t state);

/* Remembers the line of each instruction that has called MPI.
 *
 * These use plain loads. So only one thread may call them, not in a signal handler, and only while
 * its innermost frame is whole. `state` is that thread's PyThreadState. */
#pragma once

#include <stdint.h>

/* Notes the code of the line that the innermost frame is at. place_read must accept that frame. */
void known_lines_add(uintptr_t state, uint64_t line);
/* That code, or 0 if it is not known. */
uint64_t known_lines_find(uintptr_t state);

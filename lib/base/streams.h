/* Whether descriptors 1 and 2 are still the program's standard output and error. If the program
 * closes one, its next file gets that number, and a message of ours would corrupt that file. */
#pragma once

#include <stdbool.h>

/* Remembers which file the descriptor refers to now. Ignores descriptors other than 1 and 2.
 * Safe in a signal handler, and preserves errno. */
void streams_note(int descriptor);
/* Whether it still refers to that file. True if streams_note was never called for it. */
bool streams_is_intact(int descriptor);

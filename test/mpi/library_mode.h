/* A mode that wraps a library. Programs link it, and call these where its wrappers would. */
#pragma once

#include <stdbool.h>

enum library_frame { LIBRARY_TYPED, LIBRARY_NAMED, LIBRARY_PHASE };

/* Runs `work`, which may be NULL, inside a frame. Returns whether the frame was entered. */
bool library_call(enum library_frame kind, const char *name, void (*work)(void));
/* Adds to a file's row in the table library.files. */
void library_wrote(unsigned file, const char *name, unsigned bytes);

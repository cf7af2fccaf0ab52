/* Remembers the lines of installed libraries' functions, for the kernel's copies. Most frames of a
 * deep stack are such, and a frame's names and table of lines are three of the four things read for
 * it.
 *
 * An address alone proves nothing (places.h). But these functions stay as long as their module,
 * and the key also covers where their names and table lie. Thread-safe, and safe in a signal
 * handler. */
#pragma once

#include "modes/python/job/places.h"

/* `key` is from place_key, and `code` what the frame is shown as. Other places are ignored. */
void library_lines_add(uint64_t key, const struct python_place *place, uint64_t code);
/* False if it is not known. */
bool library_lines_find(uint64_t key, uint64_t *code) MUST_CHECK;

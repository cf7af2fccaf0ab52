/* Frees a node's journal folder without losing a run. */
#pragma once

#include <stdint.h>

/* Moves journals of dead processes beside their outputs, and says so: those for the output
 * `repeated_key` (0 for none), those older than a week, and the oldest beyond 256 MiB. One that
 * cannot be moved stays. */
void sweep_journals(const char *folder, uint64_t repeated_key);

/* Whether a loop of the program's may be waiting for a time. These need the runtime's lock. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Finds the executable's imports of clocks and timers. */
void clock_reads_begin(void);
/* Once a tick, with the time for which the process has stood still. It begins to watch the clocks
 * only if a thread `is_looping` in polls or naps. Returns false if the program sets no timer, and
 * has no clock or has not read one lately. */
bool clock_reads_may_matter(uint64_t still_ns, bool is_looping);

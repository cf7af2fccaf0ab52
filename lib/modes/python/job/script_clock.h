/* Notices a script that reads a clock while the job stands still, and so may be waiting for a time.
 */
#pragma once

#include <stdint.h>

/* Leads the interpreter's clock reads through ranktap, for good. */
void script_clock_watch(void);
/* Rises while a script reads a clock in a stall, but not if it only sleeps. */
uint64_t script_clock_reads(void);

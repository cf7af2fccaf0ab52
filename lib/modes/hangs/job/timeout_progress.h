/* Whether this rank is getting anywhere. For one helper thread, which has its own descriptors. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Whether, in the `passed_ns` since the last call, the rank has communicated, visited a region, or
 * read or written 1 MB a second. */
bool progress_was_made(uint64_t passed_ns);
/* Leaves what the process has read and written so far out of the next check. */
void progress_skip_traffic(void);

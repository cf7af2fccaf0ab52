/* Before the merge, ranks send their addresses to rank 0 and get the names back. */
#pragma once

#include <stdint.h>

/* The CPU time along the longest path of that exchange, less the time to look the names up. */
double naming_seconds(uint32_t ranks);

/* Where each call that gave the GPU work was made, by CUPTI's correlation id. Thread-safe. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    LAUNCHES_RECENT = 1 << 18,
    /* Some calls never get a record, so the late ones are all forgotten at this number. */
    LAUNCHES_MOST_LATE = 1 << 20,
};

void launches_add(uint32_t id, uint32_t place);
/* False if the call was not seen. An id may be asked for again, as a graph's kernels share one. */
bool launches_find(uint32_t id, uint32_t *place);

/* Where each call that gave the GPU work was made, by CUPTI's correlation id. Thread-safe. */
#pragma once

#include <stdint.h>

enum {
    LAUNCHES_RECENT = 1 << 18,
    /* Some calls never get a record, so the late ones are all forgotten at this number. */
    LAUNCHES_MOST_LATE = 1 << 20,
};

void launches_add(uint32_t id, uint32_t place);

/* A graph's kernels share one id, so a launch may have several records. */
enum launch_record { LAUNCH_NOT_SEEN, LAUNCH_FIRST_RECORD, LAUNCH_LATER_RECORD };

/* Each record of a late launch passes for its first. The place is 0 if the call was not seen. */
enum launch_record launches_find(uint32_t id, uint32_t *place);

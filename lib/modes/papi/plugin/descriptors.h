/* Telling whether the descriptor of a perf event is still ours. The program may have closed it and
 * got the number for a file of its own. All events share one inode, so fstat cannot tell. */
#pragma once

#include "base/array.h"

#include <stdbool.h>

struct perf_descriptor {
    int number;
    uint64_t id; /* The kernel's, which no other event has. */
};

typedef ARRAY(struct perf_descriptor) perf_descriptors;

/* For a descriptor that we, or PAPI for us, have just opened. */
struct perf_descriptor perf_descriptor_adopt(int number);
bool perf_descriptor_is_ours(const struct perf_descriptor *descriptor);

/* PAPI does not say which descriptors it opens, so the process's events are listed before it does,
 * and those that are new afterwards are adopted. The caller frees the items of both lists. */
perf_descriptors perf_descriptors_list(void);
perf_descriptors perf_descriptors_adopt_new(const perf_descriptors *before);

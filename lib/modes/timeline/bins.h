/* One rank's run, cut into a fixed number of bins whatever its length. Integers only, since this
 * may run on the program's threads. */
#pragma once

#include "modes/timeline/names.h"

#include <stdint.h>

struct bin {
    uint64_t work_ns, queued_ns;
};

/* Start from {.width_ns = TIMELINE_FIRST_WIDTH_NS}. */
struct bins {
    uint64_t width_ns, span_ns;
    struct bin each[TIMELINE_BINS];
};

/* Appends a stretch of the run. Its amounts are spread evenly over the bins that it touches. */
void bins_append(struct bins *bins, uint64_t length_ns, struct bin amounts);
/* Adds work to the latest bins that have less than the same bins of `whole`, up to that. */
void bins_fill_backwards(struct bins *bins, const struct bins *whole, uint64_t work_ns);
/* How many hold any of the run. */
uint32_t bins_used(const struct bins *bins);

/* What recording one visit costs, in hundredths of the time that the job measured for two reads of
 * the clock. They lie between what `make bench-calls` gives on AMD's processors and on Intel's. */
#pragma once

#include <stdbool.h>

#define GLOBAL_CLOCK_PAIR "ranktap.clock_pair_ns"

enum { PRICE_OF_PAIR = 100 };

/* What the MPI wrappers do beside timing. */
struct call_work {
    bool counts_bytes, finds_site;
};

static inline unsigned price_of_region(bool reads_clock) { return reads_clock ? 115 : 45; }

static inline unsigned price_of_call(bool reads_clock, struct call_work work) {
    unsigned price = reads_clock ? 90 : 25;
    if (work.counts_bytes)
        price += 35;
    if (work.finds_site)
        price += 35;
    return price;
}

/* How much longer than the average rank some rank works, bin by bin. Times are ns. */
#pragma once

#include "modes/timeline/report/timeline.h"

struct excess {
    const struct timeline *timeline;
    double ns[TIMELINE_BINS];
};

/* That of one rank; in a large job, that of the busiest in its group. With PROFILE_NONE, that of
 * whichever rank is the busiest in each bin. */
struct excess excess_of_rank(const struct timeline *timeline, uint32_t rank);

/* Over the bins from `first` to just before `end`: its sum, and its share of their time. */
double excess_sum(const struct excess *excess, uint32_t first, uint32_t end);
double excess_share(const struct excess *excess, uint32_t first, uint32_t end);

/* A stretch at the start of the run that is more uneven than the steady state after it. */
struct startup {
    uint32_t bins;   /* 0 if there is none. */
    double extra_ns; /* Its excess, beyond what the steady state would have had. */
};

struct startup excess_find_startup(const struct excess *excess);

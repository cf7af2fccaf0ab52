/* The trace's clock, and the offset of each rank's from rank 0's. */
#pragma once

#include "base/clock.h"
#include "modes/trace/plugin/interface.h"

#define BOUND_UNKNOWN UINT64_MAX

/* When this clock read `ns`, another read `ns + offset_ns`, give or take `bound_ns`. */
struct comparison {
    uint64_t ns;
    int64_t offset_ns;
    uint64_t bound_ns;
};

enum { AT_START, AT_END };

/* A rank's clock against rank 0's. Between and beyond the two points the offset is linear. */
struct alignment {
    struct comparison at[2];
    uint64_t source; /* Equal for ranks that read the same clock. */
    uint32_t leader; /* The rank that measured for that clock. */
    bool by_date;    /* The offsets are still to the wall clock: see alignment_by_date. */
};

struct clocks {
    struct clock_mark opened;
    uint64_t rate;     /* A first estimate; see clock_rate. */
    int64_t drift_ppm; /* Simulated, by RANKTAP_CLOCK_DRIFT. */
    struct alignment own;
    struct comparison started; /* A leader's first comparison with its parent in the tree. */
    bool met;                  /* The ranks met in clocks_begin. */
};

void clocks_open(struct clocks *clocks);
/* CLOCK_MONOTONIC as trace time. They differ only under RANKTAP_CLOCK_DRIFT. */
uint64_t clocks_ns(const struct clocks *clocks, uint64_t monotonic_ns);
struct clock_mark clocks_mark(const struct clocks *clocks);

/* Collective, unless `participants` is NULL. The second completes `own`. */
void clocks_begin(struct clocks *clocks, const struct tracer_participants *participants,
                  uint32_t rank, uint32_t size);
void clocks_finish(struct clocks *clocks, const struct tracer_participants *participants,
                   uint32_t rank, uint32_t size);

/* For ranks that never met: turns offsets to the wall clock into offsets to `first`, rank 0's
 * clock. */
void alignment_by_date(struct alignment *alignment, const struct alignment *first);
uint64_t alignment_apply(const struct alignment *alignment, uint64_t ns);

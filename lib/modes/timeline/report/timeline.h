/* The ranks' bins, read from a profile and brought to one width. Times are ns. */
#pragma once

#include "modes/timeline/names.h"
#include "summary/summary.h"

/* One bin's values across a group's ranks. A rank whose run had ended counts as 0. */
struct bin_values {
    double sum, min, max;
    uint32_t max_rank;
};

struct timeline_group {
    uint32_t first_rank, ranks;
    double span_sum_ns; /* What its ranks' bins cover. */
    struct bin_values work[TIMELINE_BINS], queued[TIMELINE_BINS];
    struct bin_values parts[TIMELINE_PARTS][TIMELINE_BINS]; /* Of the work. */
};

struct timeline {
    double width_ns, span_ns; /* The span is the longest rank's. */
    uint32_t bins, ranks, ranks_per_group;
    bool has_queueing;
    uint32_t part_count;
    char part_keys[TIMELINE_PARTS][TIMELINE_PART_KEY_BYTES];
    struct timeline_group groups[TIMELINE_GROUPS]; /* One without data has 0 ranks. */
};

/* Of the ranks in view. NULL if the profile has none, or memory runs out, which sets `*failed`.
 * The caller frees it. */
struct timeline *timeline_read(const struct summary *summary, bool *failed);

/* The last bin is shorter than the others. */
double timeline_bin_ns(const struct timeline *timeline, uint32_t bin);
double timeline_average_work(const struct timeline *timeline, uint32_t bin);
/* The group with the rank that works longest in a bin. */
const struct timeline_group *timeline_busiest(const struct timeline *timeline, uint32_t bin);
/* The share of the ranks' time from that bin on which is in MPI. */
double timeline_mpi_share(const struct timeline *timeline, uint32_t first_bin);
/* The share of all queueing that falls in MPI, if it is spread evenly within each bin. */
double timeline_queueing_in_mpi(const struct timeline *timeline);

/* What the timeline mode leaves in a profile. share/doc/format.md describes it. */
#pragma once

#include "profile/usage.h"

/* A row for each width of bins, named by its ns. Beneath that, a row for each group of ranks, named
 * by its first rank. Ranks whose runs differ in length may have different widths. */
#define TABLE_TIMELINE "timeline"
#define METRIC_SPAN "timeline.time" /* What the rank's bins cover. */
/* Each of these two is followed by the number of a bin. Their values are microseconds. */
#define METRIC_BIN_WORK "timeline.work." /* Outside MPI. */
#define METRIC_BIN_QUEUED "timeline.queued."
/* Of the work, a part that another mode tells apart. Followed by KEY.BIN, and left out if 0. */
#define METRIC_BIN_PART "timeline.part."

enum { TIMELINE_PARTS = 6, TIMELINE_PART_KEY_BYTES = 32 };

/* Bins begin this narrow, and double in width whenever the run outgrows them. */
enum { TIMELINE_BINS = 64, TIMELINE_FIRST_WIDTH_NS = 10000000, TIMELINE_GROUPS = 64 };

static inline unsigned timeline_ranks_per_group(unsigned ranks) {
    return (ranks + TIMELINE_GROUPS - 1) / TIMELINE_GROUPS;
}

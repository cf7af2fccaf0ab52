/* Reads what profile/usage.h describes. */
#pragma once

#include "profile/usage.h"
#include "summary/summary.h"

#include <math.h>

static inline struct spread usage_of(const struct summary *summary, const char *metric) {
    uint32_t table = profile_find_table(summary->profile, TABLE_USAGE);
    return summary_measured(summary, table, profile_find_metric(summary->profile, metric));
}

/* A total's average, as a share of the time in which it was counted. NaN if it is not known. */
static inline double usage_share_of_time(const struct summary *summary, const char *metric) {
    profile_number watched_ns = usage_of(summary, METRIC_WATCHED).avg;
    return watched_ns > 0 ? (double)(usage_of(summary, metric).avg / watched_ns) : NAN;
}

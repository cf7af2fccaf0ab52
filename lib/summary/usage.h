/* Reads what profile/usage.h describes. */
#pragma once

#include "profile/usage.h"
#include "summary/summary.h"

static inline struct spread usage_of(const struct summary *summary, const char *metric) {
    uint32_t table = profile_find_table(summary->profile, TABLE_USAGE);
    return summary_measured(summary, table, profile_find_metric(summary->profile, metric));
}

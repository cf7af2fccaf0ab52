/* A profile's event counts, and the rates that follow from them. */
#pragma once

#include "summary/summary.h"

/* The event that a metric counts inclusively, or NULL. */
const char *counters_event(const struct profile *profile, uint32_t metric);
/* A node's count over the ranks in view, or NaN. With `self`, less its children's. */
profile_number counters_sum(const struct summary *summary, uint32_t node, const char *event,
                            bool self);
/* Whether any rank's counts are estimates, because events took turns. */
bool counters_scaled(const struct profile *profile);

struct counter_rate {
    const char *key, *heading;
    const char *part, *whole; /* Events. */
    bool is_share;
};

/* Ends with a NULL key. */
extern const struct counter_rate counter_rates[];

/* The ratio of the summed counts, or NaN. */
double counters_rate(const struct summary *summary, uint32_t node, const struct counter_rate *rate);

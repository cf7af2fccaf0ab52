/* The rows that a loop of TABLE_TIMESERIES is shown as.
 *
 * Each rank cuts a loop into blocks by iteration number. Rows are made only after the merge, by
 * joining blocks, since ranks that each cut by their own clock would not agree on them. */
#pragma once

#include "profile/profile.h"

struct timeseries_row {
    int64_t first_iteration;
    profile_number iterations, ns;               /* The most of any rank. */
    profile_number min_rate, avg_rate, max_rate; /* Iterations a second; NaN if no time passed. */
};

typedef ARRAY(struct timeseries_row) timeseries_rows;

/* Appends the rows in rising order. A row spans at least the loop's "loop.width" iterations and,
 * but for the last, its "loop.interval". Returns false if memory ran out. */
bool timeseries_list(const struct profile *profile, uint32_t loop,
                     timeseries_rows *rows) MUST_CHECK;

/* One metric's statistics across ranks, as reports show them. */
#pragma once

#include "profile/profile.h"
#include "table/rank_set.h"

/* What is not known is NaN, or PROFILE_NONE for the rank. */
struct spread {
    profile_number min, avg, max, sum;
    uint32_t max_rank;
    uint32_t ranks; /* Those that have a value; 0 if it was not measured. */
};

/* Over the ranks that have a value, or of `rank` alone unless that is PROFILE_NONE.
 * `cell` may be NULL. */
struct spread spread_of_cell(const struct profile_cell *cell, uint32_t rank);
/* The same for a node's metric, given by name. */
struct spread spread_of_metric(const struct profile *profile, uint32_t node, const char *metric,
                               uint32_t rank);
/* The same among some of the job's ranks. Where the cell has only statistics, it is taken to be
 * theirs alone or not theirs at all if its count and its extremes allow that, and else to be even.
 */
struct spread spread_among(const struct profile_cell *cell, const struct rank_set *ranks,
                           uint32_t job_size);
/* The same over `ranks` ranks, of which those without a value count as 0. */
struct spread spread_over(struct spread spread, uint32_t ranks);
/* Adds one more rank's value. Start from spread_unknown(). */
void spread_add(struct spread *spread, uint32_t rank, profile_number value);
struct spread spread_unknown(void);

/* A value as a count: rounded, and 0 if it is not known. */
uint64_t spread_count(profile_number value);
/* The value, or 0 if it is not known. */
profile_number spread_or_zero(profile_number value);

/* One metric's statistics across ranks, as reports show them. */
#pragma once

#include "profile/profile.h"

/* What is not known is NaN, or PROFILE_NONE for the rank. */
struct spread {
    profile_number min, avg, max, sum;
    uint32_t max_rank;
    uint32_t ranks; /* Those that have a value; 0 if it was not measured. */
};

/* Over the ranks that have a value, or of `rank` alone unless that is PROFILE_NONE.
 * `cell` may be NULL. */
struct spread spread_of_cell(const struct profile_cell *cell, uint32_t rank);
/* The same over `ranks` ranks, of which those without a value count as 0. */
struct spread spread_over(struct spread spread, uint32_t ranks);
/* Adds one more rank's value. Start from spread_unknown(). */
void spread_add(struct spread *spread, uint32_t rank, profile_number value);
struct spread spread_unknown(void);

/* A value as a count: rounded, and 0 if it is not known. */
uint64_t spread_count(profile_number value);
/* The value, or 0 if it is not known. */
profile_number spread_or_zero(profile_number value);

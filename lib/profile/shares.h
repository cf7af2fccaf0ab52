/* Top-down shares. They are never stored: each is worked out from summed counts when it is asked
 * for, by the recipe that the profile carries. */
#pragma once

#include "profile/profile.h"
#include "profile/recipe.h"

/* An event's metric is this and its name; a top-down column's is the second and its part's. */
#define COUNTER_PREFIX "papi."
#define TOPDOWN_PREFIX "topdown."
/* The fact that holds the text of a rank's recipe. */
#define FACT_RECIPE "topdown.recipe"

/* Takes up a rank's recipe. Ranks with different recipes leave the profile with none. */
void shares_notice_fact(struct profile *profile, const struct profile_rank_fact *fact);
/* Fills TOPDOWN_PARTS shares and returns the slots, as recipe_apply does, from the counts of one
 * rank, or of all if `rank` is PROFILE_NONE. With `self`, the children's counts are left out. */
double shares_at(const struct profile *profile, uint32_t node, uint32_t rank, bool self,
                 double *shares);
/* Says why, if some region's counts give no shares. */
void shares_warn_if_refused(struct profile *profile);
/* The part that a column's metric names, or TOPDOWN_PARTS. */
enum topdown_part shares_part(const char *metric);
/* That part's share in percent, or NaN. */
double shares_percent(const struct profile *profile, uint32_t node, uint32_t rank,
                      enum topdown_part part);

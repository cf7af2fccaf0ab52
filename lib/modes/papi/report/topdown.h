/* Where a node's pipeline slots went, and what to do about it. */
#pragma once

#include "profile/recipe.h"
#include "summary/summary.h"

/* topdown_parts, in profile/recipe.h, gives each part's name, heading, level and parent. */
struct topdown {
    /* From 0 to 1; NaN where the recipe or the config lacks the part. Level 1 adds up to about 1,
     * and level 2 to its parent. Level 3 is of cycles, so it need not add up. */
    double shares[TOPDOWN_PARTS];
    double slots;
    /* The largest loss at level 1, followed down as far as the profile goes; TOPDOWN_RETIRING if
     * little is lost. */
    enum topdown_part bottleneck;
    const char *verdict; /* Such as "memory bound". */
    const char *advice;  /* What to change: a sentence with no full stop. */
};

/* For the ranks in view; PROFILE_ROOT is the whole run. With `self`, the node's children are left
 * out. False if the profile has no top-down counts there. */
bool topdown_at(struct topdown *topdown, const struct summary *summary, uint32_t node, bool self);

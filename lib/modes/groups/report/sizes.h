/* How a job's ranks are best divided among its roles. A role's work is taken to divide evenly among
 * any number of ranks. One that only coordinates keeps its rank. */
#pragma once

#include "modes/groups/report/roles.h"

struct best_sizes {
    uint32_t ranks[ROLE_LIMIT];
    profile_number saving_ns; /* With those. */
    /* If ranks could be split, or if every rank did a part of each role. */
    profile_number ideal_saving_ns;
    double ideal_share; /* Of the ranks that work, what the busiest role would then have. */
    bool take_turns;    /* The roles do not work at the same time, so their times add up. */
};

/* Ranks that are `crowded` on their cores wait whatever the program does, so they are not taken to
 * work in turns. */
struct best_sizes best_sizes_of(const struct roles *roles, bool crowded);
/* How long a role's average rank waits for the busiest role. */
profile_number role_wait_ns(const struct roles *roles, const struct role *role);

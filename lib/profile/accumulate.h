/* Building up the values of a profile that has one rank. */
#pragma once

#include "profile/profile.h"

/* Adds to the rank's value, where profile_add_value would add a rank. */
static inline void profile_accumulate(struct profile *profile, uint32_t node, uint32_t metric,
                                      uint32_t rank, uint64_t value) {
    struct profile_cell *cell = profile_cell(profile, node, metric);
    if (cell && cell->ranks)
        cell->min = cell->max = cell->sum += value;
    else
        profile_add_value(profile, node, metric, rank, value);
}

/* The part of a view that makes the estimates of time.period agree with the times around them. */
#pragma once

#include "journal/contents.h"

static inline uint64_t ticks_less(uint64_t whole, uint64_t part) {
    return whole > part ? whole - part : 0;
}

/* Corrects `ticks`, which has an entry for each journal node, and marks the profile. */
void view_fit_estimates(struct profile *profile, const struct journal_contents *contents,
                        uint64_t period, uint64_t *ticks);

/* The part of a view that makes estimated times agree with the times around them. */
#pragma once

#include "journal/contents.h"

static inline uint64_t ticks_less(uint64_t whole, uint64_t part) {
    return whole > part ? whole - part : 0;
}

/* Corrects `ticks`, which has an entry for each journal node. */
void view_fit_estimates(struct profile *profile, const struct journal_contents *contents,
                        const struct channel_notes *notes, uint64_t *ticks);
/* An estimate of `ns` is within this of the truth 19 times in 20. */
uint64_t view_error_of_estimate(const struct journal_contents *contents, uint64_t ns);

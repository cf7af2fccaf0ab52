/* The part of a view that makes estimated times agree with the times around them. */
#pragma once

#include "journal/contents.h"

static inline uint64_t ticks_less(uint64_t whole, uint64_t part) {
    return whole > part ? whole - part : 0;
}

/* Corrects `ticks`, which has an entry for each journal node. */
void view_fit_estimates(struct profile *profile, const struct journal_contents *contents,
                        const struct channel_notes *notes, uint64_t *ticks);
/* Gives a node whose time of `ns` is an estimate the bound of its error, and its function's row
 * too. */
void view_mark_estimate(struct profile *profile, const struct journal_contents *contents,
                        uint32_t node, uint32_t row, uint64_t ns);

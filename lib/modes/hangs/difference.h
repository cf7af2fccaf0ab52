/* Finds where two histories of one communicator part. */
#pragma once

#include "modes/hangs/history.h"

#define DIFFERENCE_UNNUMBERED UINT64_MAX

struct difference {
    const struct history *histories[2];
    /* What each did there. NULL for one that made no such call, or if it is not known. */
    const struct history_call *calls[2];
    uint64_t number; /* Of the first call that differs, or DIFFERENCE_UNNUMBERED. */
    uint64_t before; /* It is a call before this one. */
    bool is_recent;  /* Both have it among their latest calls, or end there. */
    bool is_skip;    /* One went straight on from before the other's call to those after it. */
};

/* Whether the two calls may be the same one of a correct program. */
bool calls_agree(const struct history_call *one, const struct history_call *other);
/* False unless they certainly differ. `shorter` has made no more calls than `longer`. */
bool difference_find(struct difference *difference, const struct history *shorter,
                     const struct history *longer);
/* Looks in the tallies for the calls of a difference that is not recent. This takes longer. */
void difference_place_old(struct difference *difference);
/* A skipped call shows only later if the calls after it are alike. Where `maker`'s latest call
 * found no partner, this looks for an earlier one at a site that `skipper` has passed over. It
 * changes the difference only if it finds one. */
bool difference_find_skip(struct difference *difference, const struct history *skipper,
                          const struct history *maker);

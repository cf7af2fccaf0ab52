#include "journal/view_estimates.h"

#include <stdlib.h>

/* About one journal node. */
struct shares {
    uint64_t timed_ticks, estimated_ticks; /* Its children's. */
    uint64_t own_estimated_ticks;          /* The part of its own that is estimated. */
};

static void add_up(const struct journal_contents *contents, struct shares *shares,
                   uint64_t *ticks) {
    for (uint32_t i = contents->nodes.count; i-- > 0;) {
        const struct listed_node *listed = &contents->nodes.items[i];
        if (listed->parent == PROFILE_NONE)
            continue;

        struct shares *own = &shares[i], *outer = &shares[listed->parent];
        if (listed->node->record.type == JOURNAL_MPI_CALL &&
            listed->node->calls > PROFILE_CALLS_ALWAYS_TIMED)
            own->own_estimated_ticks = ticks[i];

        /* A mode may time only some visits to its frame. That has at least the time of its calls.
         */
        if (listed->node->record.type == JOURNAL_MODE_FRAME) {
            uint64_t timed = ticks[i] > own->timed_ticks ? ticks[i] : own->timed_ticks;
            own->own_estimated_ticks = ticks_less(own->timed_ticks + own->estimated_ticks, timed);
            ticks[i] = timed + own->own_estimated_ticks;
        }

        outer->estimated_ticks += own->own_estimated_ticks;
        outer->timed_ticks += ticks[i] - own->own_estimated_ticks;
    }
}

/* Regions are always timed, so estimates that do not fit inside theirs are scaled down. */
static void scale_down(const struct journal_contents *contents, const struct shares *shares,
                       uint64_t *ticks) {
    const struct listed_node *nodes = contents->nodes.items;
    for (uint32_t i = 0; i < contents->nodes.count; i++) {
        uint32_t parent = nodes[i].parent;
        if (parent == PROFILE_NONE || nodes[parent].node->record.type == JOURNAL_ANCHOR)
            continue;
        uint64_t room = ticks_less(ticks[parent], shares[parent].timed_ticks),
                 estimated = shares[parent].estimated_ticks,
                 own_estimated = shares[i].own_estimated_ticks;
        if (estimated > room)
            ticks[i] -=
                own_estimated - (uint64_t)((profile_number)own_estimated * room / estimated);
    }
}

void view_fit_estimates(struct profile *profile, const struct journal_contents *contents,
                        uint64_t period, uint64_t *ticks) {
    struct shares *shares = calloc(contents->nodes.count + 1, sizeof *shares);
    struct error words;
    if (!shares) {
        profile->failed = true;
        return;
    }

    add_up(contents, shares, ticks);
    scale_down(contents, shares, ticks);
    free(shares);
    error_format(&words,
                 "MPI times are estimates: after a function's first %d calls from a region, short "
                 "ones were timed one in %llu (time.period). Counts and bytes are exact",
                 PROFILE_CALLS_ALWAYS_TIMED, (unsigned long long)period);
    profile_add_warning(profile, &(struct profile_warning){.text = words.text});
    profile_set_integer(profile, GLOBAL_TIME_PERIOD, PROFILE_UINT, period);
}

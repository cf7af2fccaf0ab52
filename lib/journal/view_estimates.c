#include "journal/view_estimates.h"

#include "profile/accumulate.h"

#include <math.h>
#include <stdlib.h>

/* About one journal node. */
struct shares {
    uint64_t timed_ticks, estimated_ticks; /* Its children's. */
    uint64_t own_estimated_ticks;          /* The part of its own that is estimated. */
};

static void add_up(const struct journal_contents *contents, bool is_one_in_n, struct shares *shares,
                   uint64_t *ticks) {
    for (uint32_t i = contents->nodes.count; i-- > 0;) {
        const struct listed_node *listed = &contents->nodes.items[i];
        if (listed->parent == PROFILE_NONE)
            continue;

        struct shares *own = &shares[i], *outer = &shares[listed->parent];
        bool was_picked_from = is_one_in_n && listed->node->record.type == JOURNAL_MPI_CALL &&
                               listed->node->calls > PROFILE_CALLS_ALWAYS_TIMED;
        if (listed->node->is_estimated || was_picked_from)
            own->own_estimated_ticks = ticks_less(ticks[i], own->timed_ticks);
        if (listed->node->is_estimated)
            ticks[i] = own->timed_ticks + own->own_estimated_ticks;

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

/* Estimates that do not fit inside their parent are scaled down. */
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

/* Only journals that know their own time are from after that method. */
static bool timed_one_in_n(const struct journal_contents *contents,
                           const struct channel_notes *notes) {
    return notes->time_period > 1 && notes->profiles_mpi && !contents->header.own_time_ns;
}

void view_fit_estimates(struct profile *profile, const struct journal_contents *contents,
                        const struct channel_notes *notes, uint64_t *ticks) {
    bool is_one_in_n = timed_one_in_n(contents, notes);
    if (!is_one_in_n && !contents->header.coarse_step_ns)
        return;

    struct shares *shares = calloc(contents->nodes.count + 1, sizeof *shares);
    if (!shares) {
        profile->failed = true;
        return;
    }

    add_up(contents, is_one_in_n, shares, ticks);
    scale_down(contents, shares, ticks);
    free(shares);

    if (is_one_in_n)
        profile_set_integer(profile, GLOBAL_TIME_PERIOD, PROFILE_UINT, notes->time_period);
}

/* The variance of the number of steps that fall in a node is that number at most, and the bound is
 * two standard errors. The last term covers a node that has had few steps or none. */
void view_mark_estimate(struct profile *profile, const struct journal_contents *contents,
                        uint32_t node, uint32_t row, uint64_t ns) {
    uint64_t step_ns = contents->header.coarse_step_ns;
    uint64_t error_ns = (uint64_t)(2 * sqrt((double)ns * (double)step_ns)) + 3 * step_ns;

    uint32_t metric = profile_metric(profile, METRIC_TIME_ERROR, "ns");
    profile_accumulate(profile, node, metric, contents->header.rank, error_ns);
    profile_accumulate(profile, row, metric, contents->header.rank, error_ns);
}

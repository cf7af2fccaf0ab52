/* Counts how often each node of the journal is visited, and moves the hottest to the coarse clock.
 * For one helper thread. Nothing here calls malloc. */
#pragma once

#include "journal/format.h"
#include "profile/prices.h"

struct hot_rules {
    unsigned timed_types; /* The kinds of frame that must keep the exact clock. */
    struct call_work work;
    bool spares_short_calls; /* time.period: whatever they cost in all. */
};

/* What the visits between two looks cost, in the unit of prices.h. Threads pay at the same time, so
 * the sums are scaled to those of the thread that paid most. */
struct hot_costs {
    uint64_t avoidable; /* Of the nodes that could be moved, and have not been. */
    uint64_t other;
    bool wants_coarse_clock; /* A node has been moved. */
};

/* Looks at every node. `window_ns` is the time since the last look. */
struct hot_costs hot_nodes_look(struct journal_header *header, const struct hot_rules *rules,
                                uint64_t window_ns);
/* Moves the hottest of the last look, until the rest cost `allowed` at most. */
void hot_nodes_spare(struct journal_header *header, const struct hot_rules *rules,
                     uint64_t allowed);

/* A clock that costs one load to read, for the nodes that budget.h has chosen.
 *
 * A helper thread moves it on at random moments, about once in a millisecond. A visit that holds no
 * such step takes no time by it, and one that does takes the whole step. A node's sum is therefore
 * right on average, however unequal its visits are, and a long visit is off by a step at most. */
#pragma once

#include "base/clock.h"
#include "journal/format.h"

/* clock_ticks as of the latest step; 0 while the clock is stopped. */
extern INTERNAL uint64_t coarse_ticks;

HOT_INLINE bool node_is_estimated(const struct journal_node *node) {
    return SHARED_LOAD(node->flags) & JOURNAL_IS_ESTIMATED;
}

/* The time for a node's visit to begin or end at. It needs clock_uses_counter. */
HOT_INLINE uint64_t node_counter(const struct journal_node *node) {
    uint64_t ticks = UNLIKELY(node_is_estimated(node)) ? SHARED_LOAD(coarse_ticks) : 0;
    if (LIKELY(!ticks))
        return clock_counter();

    /* The node may have been chosen during this visit. */
    return ticks > node->entered_ticks ? ticks : node->entered_ticks;
}

/* The same with either kind of clock. */
HOT_INLINE uint64_t node_ticks(const struct journal_node *node) {
    return LIKELY(clock_uses_counter) ? node_counter(node) : clock_monotonic_ns();
}

/* The rest is for the helper thread. */

void coarse_clock_step(struct journal_header *header);
/* How long to wait before the next step, if steps may take `millionths` of the time. */
uint64_t coarse_clock_draw_ns(uint64_t elapsed_ns, uint64_t step_cost_ns, uint32_t millionths);
void coarse_clock_stop(void);

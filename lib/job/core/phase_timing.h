/* Spares the clock where a framework's phases are so many that reading it would cost over 1%.
 *
 * Every visit is counted. Of the visits to a brief phase with nothing inside it, a random one in
 * PHASE_PERIOD is timed and stands for that many. A rare long visit would be missed by that, or be
 * multiplied. So only the first part of a visit is estimated in this way, and the rest is taken
 * from a coarse clock, which the helper thread winds meanwhile. */
#pragma once

#include "base/clock.h"
#include "base/gaps.h"
#include "journal/format.h"

enum { PHASE_PERIOD = 32, PHASE_VISITS_ALWAYS_TIMED = 1000 };

enum visit_timing {
    VISIT_TIMED,
    VISIT_STANDS_FOR_MANY,
    VISIT_UNTIMED, /* It is entered at the coarse clock's time. */
};

/* One thread's. Start from {0}. */
struct phase_pace {
    uint32_t visits, visits_to_skip;
    uint64_t brief_ticks; /* Phases that average less are estimated. 0 while visits are few. */
    uint64_t long_ticks;  /* Where the first part of a visit ends. */
    uint64_t random;
    struct clock_mark reviewed;
};

/* The time of the helper's latest tick; 0 while it is not ticking for this. */
extern INTERNAL uint64_t phase_coarse_ticks;

void phase_timing_review(struct phase_pace *pace);

/* Counts a visit, and gives in `*now` the time at which to enter the node. */
HOT_INLINE enum visit_timing phase_timing_begin(struct phase_pace *pace, struct journal_node *node,
                                                uint64_t *now) {
    enum { VISITS_BETWEEN_REVIEWS = 4096 };
    if (UNLIKELY(++pace->visits == VISITS_BETWEEN_REVIEWS))
        phase_timing_review(pace);

    uint64_t coarse = SHARED_LOAD(phase_coarse_ticks);
    bool is_estimated = coarse && node->ticks < node->calls * pace->brief_ticks &&
                        node->calls >= PHASE_VISITS_ALWAYS_TIMED && !node->has_children;
    if (is_estimated && pace->visits_to_skip) {
        pace->visits_to_skip--;
        *now = coarse;
        return VISIT_UNTIMED;
    }

    if (is_estimated) {
        node->is_estimated = true;
        pace->visits_to_skip = gaps_draw(&pace->random, PHASE_PERIOD);
    }
    *now = clock_counter();
    return is_estimated ? VISIT_STANDS_FOR_MANY : VISIT_TIMED;
}

uint64_t phase_timing_estimate(const struct phase_pace *pace, const struct journal_node *node,
                               enum visit_timing timing);

/* The time at which to leave the node, so that it gains the visit's part of the estimate. */
HOT_INLINE uint64_t phase_timing_end(const struct phase_pace *pace, const struct journal_node *node,
                                     enum visit_timing timing) {
    if (timing == VISIT_TIMED || UNLIKELY(node->has_children))
        return clock_counter();
    if (timing == VISIT_UNTIMED && LIKELY(node->entered_ticks == SHARED_LOAD(phase_coarse_ticks)))
        return node->entered_ticks;
    return node->entered_ticks + phase_timing_estimate(pace, node, timing);
}

/* From now on every visit is timed. */
void phase_timing_keep_exact(void);
/* The `tick` hook of every mode that has phases. */
uint64_t phase_timing_tick(void *state);

#include "job/core/phase_timing.h"

#include "job/core/runtime.h"

enum {
    BRIEF_NS = 4000,  /* Timing a visit costs 1% of this. */
    LONG_NS = 128000, /* Well above what the helper's own tick takes from a shared core. */
    TICK_NS = 10000000,
    IDLE_TICK_NS = 125000000, /* Also how long the ticks outlast the need for them. */
};

uint64_t phase_coarse_ticks;
static uint64_t earlier_coarse_ticks; /* What that was before the latest tick. */
static uint64_t needed_at_ns;         /* When a thread last found its visits too many. */
static bool must_be_exact;

void phase_timing_keep_exact(void) { SHARED_STORE(must_be_exact, true); }

void phase_timing_review(struct phase_pace *pace) {
    struct clock_mark now = {clock_counter(), clock_monotonic_ns()};
    uint64_t ns = now.ns - pace->reviewed.ns, ticks = now.ticks - pace->reviewed.ticks;

    pace->brief_ticks = 0;
    if (ns && ns < (uint64_t)pace->visits * BRIEF_NS && !SHARED_LOAD(must_be_exact)) {
        pace->brief_ticks = ticks * BRIEF_NS / ns;
        pace->long_ticks = ticks * LONG_NS / ns;
        SHARED_STORE(needed_at_ns, now.ns);
    }

    pace->visits = 0;
    pace->reviewed = now;
}

uint64_t phase_timing_estimate(const struct phase_pace *pace, const struct journal_node *node,
                               enum visit_timing timing) {
    uint64_t coarse = ACQUIRE(phase_coarse_ticks), entered = node->entered_ticks;
    uint64_t now = clock_counter(), ticks = now - entered;

    if (timing == VISIT_STANDS_FOR_MANY)
        return ticks + (PHASE_PERIOD - 1) * (ticks < pace->long_ticks ? ticks : pace->long_ticks);

    /* The coarse clock has stopped, or the visit was entered again at its true time. */
    if (coarse < entered)
        return ticks;

    /* A tick stands for the time since the one before, unless it came just before the end. */
    bool is_long = now > coarse + pace->long_ticks || entered != SHARED_LOAD(earlier_coarse_ticks);
    return is_long ? coarse - entered : 0;
}

uint64_t phase_timing_tick(void *state) {
    static uint64_t due_ns, random;
    uint64_t now_ns = clock_monotonic_ns();
    (void)state;

    /* Several modes share this hook, and only the first of them does the work. */
    if (runtime.in_run && now_ns < due_ns)
        return due_ns - now_ns;

    bool is_needed = runtime.in_run && now_ns < SHARED_LOAD(needed_at_ns) + IDLE_TICK_NS;
    SHARED_STORE(earlier_coarse_ticks, phase_coarse_ticks);
    PUBLISH(phase_coarse_ticks, is_needed ? clock_counter() : 0);

    /* At random, so that the ticks cannot lock onto the rhythm of the program's steps. */
    uint64_t wait_ns = is_needed ? TICK_NS / 2 + gaps_draw(&random, TICK_NS / 2) : IDLE_TICK_NS;
    due_ns = now_ns + wait_ns;
    return wait_ns;
}

/* time.period=N: of the calls that are both many and short, a random one in N is timed and stands
 * for N. Whether a call is among those depends only on earlier calls, so sums have no bias. */
#pragma once

#include "job/mpi/timer.h"
#include "profile/profile.h"

struct ranktap_channel;

/* N: the least that any channel has asked for. 0 before one has. */
extern INTERNAL uint32_t period_calls;
extern INTERNAL const any_function entry_untimed[FUNCTION_COUNT];

struct period_thread {
    uint32_t calls_to_skip;    /* Before the next that is timed. */
    uint32_t weight;           /* Calls that the open one stands for; 0 if it is not timed. */
    struct journal_node *open; /* A call that period_end must end, or NULL. */
    uint64_t last_ticks, random;
};

extern INTERNAL THREAD_LOCAL struct period_thread period_thread;

/* Beside a call that averages more, the clock costs under 1%, and such calls vary the most. */
enum { PERIOD_SHORT_NS = 1500 };
extern INTERNAL uint64_t period_short_ticks;

/* Not a call at an anchor, which has no time of its own to bound an estimate. */
HOT_INLINE bool period_covers(const struct recent_call *call) {
    return call->parent && call->node->calls >= PROFILE_CALLS_ALWAYS_TIMED &&
           call->node->ticks < call->node->calls * SHARED_LOAD(period_short_ticks);
}

/* These three need timer_is_ready. */

HOT_INLINE bool period_spares(enum mpi_function function) {
    return period_thread.calls_to_skip && period_covers(&thread_locals.thread->recent[function]);
}

/* A journal must show an open call, so it gets the latest time that is known to precede it. */
HOT_INLINE void period_start_untimed(enum mpi_function function, const void *stack) {
    struct ranktap_thread *thread = thread_locals.thread;
    uint64_t outer = thread->tree.current->entered_ticks, last = period_thread.last_ticks;
    period_thread.calls_to_skip--;
    thread->call_stack = stack;
    tree_enter(&thread->tree, thread->recent[function].node, outer > last ? outer : last);
}

/* Starts a general wrapper's call, timed or not. */
struct journal_node *period_start(enum mpi_function function, const void *stack);

/* As timer_stop. */
HOT_INLINE bool period_stop_untimed(enum mpi_function function) {
    struct ranktap_thread *thread = thread_locals.thread;
    struct journal_node *node = thread->tree.current;
    if (UNLIKELY(node != thread->recent[function].node || !node))
        return false;

    node->entered_ticks = 0;
    SHARED_STORE(thread->tree.current, tree_node(&thread->tree, node->record.parent));
    return true;
}

/* Ends period_thread.open. If it `waited`, its time is also kept by the size of `bytes`. */
void period_end(bool waited, uint64_t bytes);
/* Needs the runtime's lock. */
void period_notice_channel(const struct ranktap_channel *channel);

/* The quickest way to time an MPI call: one made from the same region as the function's last.
 * Beside two reads of the clock every instruction here shows, so measure any change. */
#pragma once

#include "base/clock.h"
#include "mpi/entry.h"
#include "runtime/frames.h"

HOT_INLINE bool timer_is_ready(enum mpi_function function) {
    const struct ranktap_thread *thread = thread_locals.thread;
    return LIKELY(thread->mpi_epoch == SHARED_LOAD(runtime_epoch)) &&
           LIKELY(thread->recent[function].parent == thread->tree.current);
}

HOT_INLINE struct journal_node *timer_start(enum mpi_function function, const void *stack) {
    struct ranktap_thread *thread = thread_locals.thread;
    struct journal_node *node = thread->recent[function].node;
    thread->call_stack = stack;
    tree_enter(&thread->tree, node, clock_counter());
    return node;
}

HOT_INLINE void timer_leave(struct ranktap_thread *thread, enum mpi_function function,
                            struct journal_node *node) {
    node->ticks += clock_counter() - node->entered_ticks;
    node->entered_ticks = 0;
    SHARED_STORE(thread->tree.current, thread->recent[function].parent);
}

/* Returns false if a callback has changed the thread's frames, or forked. */
HOT_INLINE bool timer_stop(enum mpi_function function) {
    struct ranktap_thread *thread = thread_locals.thread;
    struct journal_node *node = thread->tree.current;
    if (UNLIKELY(node != thread->recent[function].node || !node))
        return false;
    timer_leave(thread, function, node);
    return true;
}

/* For that case. They hand the result back, so the entry need not keep it across a call. */
word timer_stop_word(word result);
double timer_stop_double(double result);

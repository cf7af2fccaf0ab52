/* The quickest way to time an MPI call: one made from a region that has made it before.
 * Beside two reads of the clock every instruction here shows, so measure any change. */
#pragma once

#include "base/clock.h"
#include "job/core/marks.h"
#include "job/mpi/entry.h"

/* `node` is the current node's child. An anchor holds for one call: the lead thread may move. */
HOT_INLINE void timer_remember(struct ranktap_thread *thread, enum mpi_function function,
                               struct journal_node *node) {
    struct journal_node *current = thread->tree.current;
    SHARED_STORE(thread->recent[function].parent, current->record.needs_slow_path ? NULL : current);
    SHARED_STORE(thread->recent[function].node, node);
}

/* Whether the function's recent call is, or could be made, the current region's. */
HOT_INLINE bool timer_is_ready_on(struct ranktap_thread *thread, enum mpi_function function) {
    struct tree *tree = &thread->tree;
    if (UNLIKELY(thread->mpi_epoch != SHARED_LOAD(runtime_epoch)))
        return false;
    if (LIKELY(thread->recent[function].parent == tree->current))
        return true;

    uint32_t parent = tree_offset(tree, tree->current);
    struct journal_node *node = tree_node(tree, *tree_child_guess(tree, parent, function));
    if (node->record.parent != parent || node->record.key != function ||
        (tree->current->record.needs_slow_path && !thread_is_at_anchor(tree)))
        return false;

    timer_remember(thread, function, node);
    return true;
}

HOT_INLINE struct journal_node *timer_start_on(struct ranktap_thread *thread,
                                               enum mpi_function function, const void *stack) {
    struct journal_node *node = thread->recent[function].node;
    thread->call_stack = stack;
    tree_enter(&thread->tree, node, node_counter(node));
    return node;
}

/* The same two, for a caller that does not have the thread at hand. */
HOT_INLINE bool timer_is_ready(enum mpi_function function) {
    return timer_is_ready_on(thread_locals.thread, function);
}

HOT_INLINE struct journal_node *timer_start(enum mpi_function function, const void *stack) {
    return timer_start_on(thread_locals.thread, function, stack);
}

/* Returns false if a callback has changed the thread's frames, or forked. */
HOT_INLINE bool timer_stop(enum mpi_function function) {
    struct ranktap_thread *thread = thread_locals.thread;
    struct journal_node *node = thread->tree.current;
    if (UNLIKELY(node != thread->recent[function].node || !node))
        return false;
    tree_leave(&thread->tree, node, node_counter(node));
    return true;
}

/* End the call where timer_stop could not. They hand the result back, so the entry need not keep it
 * across a call. */
word timer_stop_word(word result);
double timer_stop_double(double result);

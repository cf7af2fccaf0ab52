/* Passes a thread's frames to its tracer. */
#pragma once

#include "job/core/thread.h"

/* Once the thread has caught up with the channels: starts or pauses its stream. */
void thread_stream_catch_up(struct ranktap_thread *thread);

/* These two are for a thread that has a stream. */

HOT_INLINE void thread_stream_enter(const struct ranktap_thread *thread,
                                    const struct journal_node *node, uint64_t ticks) {
    thread->tracer->enter(thread->stream, node->name, node->record.type, ticks);
}

HOT_INLINE void thread_stream_leave(const struct ranktap_thread *thread, uint64_t ticks) {
    thread->tracer->leave(thread->stream, ticks);
}

/* Whether only the tracer watches regions and MPI calls. The next two are then the quick way
 * through one that has been visited before. Where they return false they have done nothing. */
HOT_INLINE bool thread_stream_is_quick(const struct ranktap_thread *thread) {
    return thread->stream_epoch == SHARED_LOAD(runtime_epoch);
}

/* For a child of the current node, which does not need the slow path. */
HOT_INLINE bool thread_stream_enter_quickly(struct ranktap_thread *thread,
                                            struct journal_node *node) {
    if (!busy_try_begin())
        return false;

    uint64_t now = node_counter(node);
    tree_enter(&thread->tree, node, now);
    thread_stream_enter(thread, node, now);

    busy_end(0);
    return true;
}

/* For the current node. */
HOT_INLINE bool thread_stream_leave_quickly(struct ranktap_thread *thread,
                                            struct journal_node *node) {
    if (UNLIKELY(node->skipped | node->carried_ticks) || !busy_try_begin())
        return false;

    uint64_t now = node_counter(node);
    tree_leave(&thread->tree, node, now);
    thread_stream_leave(thread, now);

    busy_end(0);
    return true;
}

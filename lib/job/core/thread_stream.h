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

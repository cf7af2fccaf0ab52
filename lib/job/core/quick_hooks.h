/* Runs a mode's quick hooks (channel.h) where they will do, and otherwise the usual ones. */
#pragma once

#include "job/core/frames.h"

/* As busy_try_begin. */
HOT_INLINE bool quick_hooks_begin(const struct ranktap_thread *thread,
                                  const struct journal_node *node) {
    return LIKELY(thread->quick_kinds & node->record.type && !node->record.needs_slow_path) &&
           busy_try_begin();
}

/* As frames_enter. */
HOT_INLINE void quick_hooks_enter(struct ranktap_thread *thread, struct journal_node *node) {
    if (quick_hooks_begin(thread, node)) {
        uint64_t now = node_counter(node);
        if (LIKELY(thread->quick_hooks.enter(&thread->quick_slot->scope, node))) {
            tree_enter(&thread->tree, node, now);
            busy_end(0);
            return;
        }
        busy_end(0);
    }

    frames_enter(thread, node);
}

/* As frames_leave, for a current node with nothing skipped in it, and no time carried over. */
HOT_INLINE void quick_hooks_leave(struct ranktap_thread *thread, struct journal_node *node) {
    if (quick_hooks_begin(thread, node)) {
        uint64_t now = node_counter(node);
        if (LIKELY(thread->quick_hooks.leave(&thread->quick_slot->scope, node))) {
            tree_leave(&thread->tree, node, now);
            busy_end(0);
            return;
        }
        busy_end(0);
    }

    frames_leave(thread);
}

/* As thread_report_message, on a thread that has listeners. */
HOT_INLINE void quick_hooks_report(struct ranktap_thread *thread,
                                   const struct ranktap_message *message) {
    struct mode_slot *slot = thread->listeners.items[0];
    if (thread->listeners.count == 1 && slot == thread->quick_slot && busy_try_begin()) {
        bool is_done = thread->quick_hooks.message(&slot->scope, message);
        busy_end(0);
        if (LIKELY(is_done))
            return;
    }

    thread_report_message(thread, message);
}

/* The host's `listen`, for quick hooks. Returns false, having done nothing, if it is not enough. */
HOT_INLINE bool quick_hooks_listen(struct ranktap_scope *scope, bool wanted) {
    struct mode_slot *slot = (struct mode_slot *)scope; /* The scope is its first member. */
    struct ranktap_thread *thread = scope->thread;
    uint32_t count = thread->listeners.count;
    if (UNLIKELY(slot->ignores_messages != wanted))
        return true;

    if (wanted) {
        if (UNLIKELY(count == thread->listeners.room))
            return false;
        thread->listeners.items[count++] = slot;
    } else if (UNLIKELY(!count || thread->listeners.items[--count] != slot)) {
        return false;
    }

    thread->listeners.count = count;
    slot->ignores_messages = !wanted;
    return true;
}

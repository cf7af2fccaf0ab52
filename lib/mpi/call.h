/* The frame around each wrapped call. */
#pragma once

#include "base/clock.h"
#include "mpi/library.h"
#include "runtime/frames.h"

extern INTERNAL bool call_counts_messages;

struct call {
    struct ranktap_thread *thread;
    struct journal_node *node; /* NULL if the call is not recorded. */
    bool counts;               /* Its bytes and peers are wanted. */
};

struct journal_node *call_begin_slowly(enum mpi_function function, const void *caller,
                                       const void *stack);

HOT_INLINE struct call call_begin(enum mpi_function function, const void *caller,
                                  const void *stack) {
    struct ranktap_thread *thread = thread_locals.thread;
    struct tree *tree = &thread->tree;
    struct journal_node *node;
    if (LIKELY(thread->mpi_epoch == SHARED_LOAD(runtime_epoch) && !tree->current->record.unusual &&
               (node = tree_find(tree, tree_offset(tree, tree->current), function)))) {
        thread->call_stack = stack;
        tree_enter(tree, node, clock_counter());
    } else {
        node = call_begin_slowly(function, caller, stack);
        thread = thread_locals.thread;
    }
    return (struct call){thread, node, node && SHARED_LOAD(call_counts_messages)};
}

#define CALL_BEGIN(name) \
    call_begin(FUNCTION_##name, __builtin_return_address(0), __builtin_dwarf_cfa())

HOT_INLINE void call_end(const struct call *call) {
    struct ranktap_thread *thread = call->thread;
    if (UNLIKELY(!call->node))
        return;
    if (LIKELY(thread->tree.current == call->node && thread->mpi_epoch != THREAD_NEVER_FAST))
        tree_leave(&thread->tree, call->node, clock_counter());
    else
        frames_leave_call(thread);
}

HOT_INLINE void call_report(const struct call *call, enum ranktap_message_kind kind, int peer,
                            uint64_t bytes_out, uint64_t bytes_in, uint64_t pending_ticks) {
    thread_report_message(
        call->thread, &(struct ranktap_message){kind, peer, bytes_out, bytes_in, pending_ticks});
}

/* For troubles inside a wrapper. Each text is noted once. */
void call_warn(const char *text);

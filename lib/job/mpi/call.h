/* The frame around each wrapped call. */
#pragma once

#include "job/core/traffic.h"
#include "job/mpi/envelope.h"
#include "job/mpi/handles.h"
#include "job/mpi/labels.h"
#include "job/mpi/library.h"
#include "job/mpi/refusals.h"
#include "job/mpi/timer.h"
#include "job/mpi/warning.h"
#include "job/mpi/watcher.h"

/* Once on, it stays on: requests must be followed while a channel is stopped too. */
extern INTERNAL bool call_counts_traffic;

/* One call in progress. Pass its address only to inline functions, so that it stays in registers.
 */
struct call {
    struct ranktap_thread *thread;
    struct journal_node *node; /* NULL if the call is not recorded. */
    bool counts;               /* Its bytes and peers are wanted. */
    bool lean;                 /* In a lean wrapper; a constant. See CALL_WRAPPERS. */
    bool watches;              /* See watch.h. In a lean one it is a constant. */
    bool nested;               /* It was made from a callback. */
    uint32_t bytes_node; /* If not 0, the offset of the node to count in: see mixed_requests.h. */
    uint64_t bytes;      /* Moved so far, either way. */
    struct tracked *posted;  /* The receive that it has posted, if that is at hand. */
    struct watcher *watcher; /* Only for a lean one that watches. */
    uint64_t returned_ticks; /* For a lean one: see CALL_MPI. */
};

struct journal_node *call_begin_slowly(enum mpi_function function, const void *caller,
                                       const void *stack);

HOT_INLINE bool call_is_watched(enum mpi_function function, const struct journal_node *node) {
    if (!SHARED_LOAD(watch_is_on))
        return false;
    return LIKELY(node && watcher) || watch_admit(function, node != NULL);
}

HOT_INLINE struct call call_of_ready(struct ranktap_thread *thread, enum mpi_function function,
                                     const void *stack) {
    struct journal_node *node = timer_start_on(thread, function, stack);
    return (struct call){
        .thread = thread, .node = node, .counts = true, .watches = call_is_watched(function, node)};
}

HOT_INLINE struct call call_begin(enum mpi_function function, const void *caller,
                                  const void *stack) {
    struct ranktap_thread *thread = thread_locals.thread;
    if (LIKELY(SHARED_LOAD(call_counts_traffic)) && LIKELY(timer_is_ready_on(thread, function)))
        return call_of_ready(thread, function, stack);

    struct journal_node *node = call_begin_slowly(function, caller, stack);
    return (struct call){.thread = thread_locals.thread,
                         .node = node,
                         .counts = node && SHARED_LOAD(call_counts_traffic),
                         .watches = call_is_watched(function, node),
                         .nested = thread_locals.thread->call_stack != stack};
}

#define CALL_BEGIN(name) call_begin(FUNCTION_##name, ENTRY_CALLER(), __builtin_dwarf_cfa())

/* A wrapper for a call that its region has made before, with no trace. */
#define CALL_LEAN_WRAPPER(prefix, is_watched, name, parameters, ...)                            \
    int prefix##name parameters {                                                               \
        struct ranktap_thread *thread = thread_locals.thread;                                   \
        struct watcher *own = is_watched ? watcher : NULL;                                      \
        if (UNLIKELY(!timer_is_ready_on(thread, FUNCTION_##name) || (is_watched && !own)))      \
            return ((__typeof__(&wrap_##name))entry_wrappers[FUNCTION_##name])(__VA_ARGS__);    \
        struct call call = {.thread = thread,                                                   \
                            .node =                                                             \
                                timer_start_on(thread, FUNCTION_##name, __builtin_dwarf_cfa()), \
                            .counts = true,                                                     \
                            .lean = true,                                                       \
                            .watches = is_watched,                                              \
                            .watcher = own};                                                    \
        return body_##name(&call, __VA_ARGS__);                                                 \
    }

/* These define several wrappers from one inline body: wrap_NAME for every case, the lean watch_NAME
 * for a watched process, and for a function that counts bytes, the lean count_NAME. */
#define CALL_WATCHED_WRAPPERS(name, parameters, ...) \
    int wrap_##name parameters {                     \
        struct call call = CALL_BEGIN(name);         \
        return body_##name(&call, __VA_ARGS__);      \
    }                                                \
    CALL_LEAN_WRAPPER(watch_, true, name, parameters, __VA_ARGS__)

#define CALL_WRAPPERS(name, parameters, ...)             \
    CALL_WATCHED_WRAPPERS(name, parameters, __VA_ARGS__) \
    CALL_LEAN_WRAPPER(count_, false, name, parameters, __VA_ARGS__)

/* Where the call notes its handles; NULL if it does not count. */
HOT_INLINE struct handles *call_handles(struct call *call) {
    if (!call->counts)
        return NULL;
    if (LIKELY(!call->nested))
        return call->thread->handles;

    struct handles *handles = handles_of_nested_call(call->thread);
    call->counts = handles != NULL;
    if (!handles && call->watches)
        call->watches = watch_admit_none();
    return handles;
}

/* These two enclose the counting, so that handles_current() gives a nested call its own. */
HOT_INLINE void call_begin_counting(const struct call *call, struct handles *handles) {
    if (UNLIKELY(call->nested) && call->counts)
        call->thread->handles = handles;
}

HOT_INLINE void call_end_counting(const struct call *call, struct handles *handles) {
    if (UNLIKELY(call->nested) && call->counts) {
        handles_drop_notes(handles);
        call->thread->handles = handles->outermost;
    }
}

HOT_INLINE int call_returned(struct call *call, int result) {
    if (call->lean)
        call->returned_ticks = node_counter(call->node);
    return result;
}

/* How each body must call MPI. Reading the clock waits for all earlier instructions, so the lean
 * wrappers read it before they count: the counting then overlaps with what the program does next.
 * The general wrappers read it last, because a trace's events must lie within their call. */
#define CALL_MPI(call, name, ...) call_returned(call, NEXT(name)(__VA_ARGS__))

/* For a call that counts. */
HOT_INLINE bool call_has_succeeded(const struct call *call, int result) {
    return result == MPI_SUCCESS && (call->lean || !refusals_include(call->node));
}

HOT_INLINE void call_end(const struct call *call) {
    struct ranktap_thread *thread = call->thread;
    if (!call->lean && UNLIKELY(!call->node))
        return;

    if (UNLIKELY(thread->tree.current != call->node ||
                 (!call->lean && thread->mpi_epoch == THREAD_NEVER_FAST)))
        marks_leave_call(thread);
    else if (call->lean)
        tree_leave(&thread->tree, call->node, call->returned_ticks);
    else
        tree_leave(&thread->tree, call->node, node_counter(call->node));
}

/* The bytes of a send count where it is posted, but they may only move in the call that completes
 * it. That call's time is therefore kept by their size too. */
HOT_INLINE void call_post_bytes(const struct call *call) {
    if (call->counts)
        call->thread->posted_bytes += call->bytes;
}

HOT_INLINE void call_take_posted_bytes(struct call *call) {
    if (call->counts) {
        call->bytes += call->thread->posted_bytes;
        call->thread->posted_bytes = 0;
    }
}

/* For a call that may wait for another rank: its time is also kept by the size of what it moved. */
HOT_INLINE void call_end_waiting(const struct call *call) {
    if (UNLIKELY(!call->counts || call->thread->tree.current != call->node)) {
        call_end(call);
        return;
    }

    uint64_t before = call->node->ticks;
    call_end(call);

    /* A call among few ranks would pass for the fastest transfer among many. */
    uint8_t rank_class = SHARED_LOAD(labels_rank_class[LABEL_GROUP(call_label)]);
    traffic_add_wait(call->thread, call->node, call->bytes, rank_class, call->node->ticks - before);
}

/* The node that the call's bytes count in. */
HOT_INLINE struct journal_node *call_bytes_node(const struct call *call) {
    if (!call->lean && UNLIKELY(call->bytes_node))
        return tree_node(&call->thread->tree, call->bytes_node);
    return call->node;
}

/* Counts one message or operation. `posted_ticks` is when a receive was posted, or NULL. */
HOT_INLINE void call_report(struct call *call, enum ranktap_message_kind kind, int peer,
                            uint64_t bytes_out, uint64_t bytes_in, const uint64_t *posted_ticks) {
    static const enum traffic_metric outgoing[] = {[RANKTAP_SENT] = TRAFFIC_SENT,
                                                   [RANKTAP_COLLECTIVE] = TRAFFIC_COLLECTIVE_OUT,
                                                   [RANKTAP_ONE_SIDED] = TRAFFIC_ONE_SIDED_OUT,
                                                   [RANKTAP_FILE_IO] = TRAFFIC_WRITTEN};
    static const enum traffic_metric incoming[] = {[RANKTAP_RECEIVED] = TRAFFIC_RECEIVED,
                                                   [RANKTAP_COLLECTIVE] = TRAFFIC_COLLECTIVE_IN,
                                                   [RANKTAP_ONE_SIDED] = TRAFFIC_ONE_SIDED_IN,
                                                   [RANKTAP_FILE_IO] = TRAFFIC_READ};

    struct ranktap_thread *thread = call->thread;
    uint32_t node = tree_offset(&thread->tree, call_bytes_node(call));
    call->bytes += bytes_out + bytes_in;

    /* Collective and one-sided operations are counted on the outgoing side, even with no bytes. */
    if (kind != RANKTAP_RECEIVED && (kind != RANKTAP_FILE_IO || bytes_out))
        traffic_add(thread, node, outgoing[kind], peer, bytes_out);
    if (kind == RANKTAP_RECEIVED || bytes_in)
        traffic_add(thread, node, incoming[kind], peer, bytes_in);

    if (UNLIKELY(thread->listeners.count)) {
        uint64_t now = call->node->entered_ticks;
        uint64_t pending = posted_ticks && *posted_ticks < now ? now - *posted_ticks : 0;
        envelope_deliver(thread,
                         &(struct counted_message){kind, peer, bytes_out, bytes_in, pending});
    }
}

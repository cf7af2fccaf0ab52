/* Watching: keeps in the journal what each thread waits for, so that a hang can be explained from
 * outside. journal/watch_format.h has the records, and watch_rules.txt says which of these each
 * function runs.
 *
 * What runs before a call asks MPI nothing, since the arguments may be invalid. Every instruction
 * here is paid in each call of a diagnosed run, so measure any change. */
#pragma once

#include "job/core/repeats.h"
#include "job/mpi/call.h"
#include "job/mpi/sizes.h"
#include "job/mpi/tracked.h"
#include "job/mpi/watch_communicators.h"

/* For a wrapper whose `call` is in scope. */
#define WATCHED(expression) (call->watches ? (expression) : (void)0)

HOT_INLINE uint32_t watch_site(const struct call *call) {
    return tree_offset(&call->thread->tree, call->node);
}

/* For a call that begins before the thread's last has ended. */
void watch_interrupt(void);
/* After a call has failed. */
void watch_fail(void);

HOT_INLINE struct watcher *watcher_of(const struct call *call) {
    return call->lean ? call->watcher : watcher;
}

HOT_INLINE void watch_enter_at(struct watch_thread *thread, uint32_t site, enum watch_state state) {
    if (UNLIKELY(thread->position & WATCH_STATE_MASK))
        watch_interrupt();

    SHARED_STORE(thread->position, thread->position + state);
    SHARED_STORE(thread->site, site);
}

HOT_INLINE struct watch_thread *watch_enter(const struct call *call, enum watch_state state) {
    struct watch_thread *thread = watcher_of(call)->record;
    watch_enter_at(thread, watch_site(call), state);
    return thread;
}

HOT_INLINE void watch_move_on(struct watch_thread *thread) {
    SHARED_STORE(thread->position, (thread->position | WATCH_STATE_MASK) + 1);
}

/* Also for a call that never waits, and so was not entered. */
HOT_INLINE void watch_leave(const struct call *call) { watch_move_on(watcher_of(call)->record); }

HOT_INLINE void watch_other(const struct call *call) { watch_enter(call, WATCH_IN_OTHER); }

/* ---- Messages ---- */

HOT_INLINE void watch_describe(struct watch_operation *operation, enum watch_kind kind, int peer,
                               int tag, uint32_t communicator) {
    operation->peer = peer;
    operation->tag = tag;
    operation->communicator = communicator;
    operation->kind = (uint16_t)kind;
}

HOT_INLINE void watch_count_sent(uint32_t site, int peer, int tag, uint32_t communicator) {
    if (UNLIKELY(peer < 0))
        return;

    struct watch_flow *flow =
        watch_pool_find(&watcher->flows, WATCH_FLOW_KEY(communicator, peer, tag, 0));
    flow->count++;
    flow->tag_sum += watch_tag_term(tag);
    flow->tag = tag;
    flow->site = site;
}

HOT_INLINE void watch_count_received(int peer, int tag, uint32_t communicator) {
    if (UNLIKELY(peer < 0))
        return;

    struct watch_flow *flow = watch_pool_find(
        &watcher->flows, WATCH_FLOW_KEY(communicator, peer, tag, WATCH_FLOW_RECEIVED));
    flow->position = watcher->record->position;
    flow->count++;
    flow->tag_sum += watch_tag_term(tag);
}

/* A blocking send counts before it is made: the receiver must know that it is on its way. */
HOT_INLINE void watch_send(const struct call *call, enum watch_kind kind, int peer, int tag,
                           MPI_Comm comm) {
    uint32_t communicator = watch_serial_of(HANDLE_BITS(comm));
    struct watch_thread *thread = watch_enter(call, WATCH_IN_MESSAGE);

    watch_describe(&thread->own[1], kind, peer, tag, communicator);
    thread->own[0].kind = WATCH_NOTHING;
    watch_count_sent(watch_site(call), peer, tag, communicator);
}

HOT_INLINE void watch_receive(const struct call *call, enum watch_kind kind, int peer, int tag,
                              MPI_Comm comm) {
    uint32_t communicator = watch_serial_of(HANDLE_BITS(comm));
    struct watch_thread *thread = watch_enter(call, WATCH_IN_MESSAGE);

    watch_describe(&thread->own[0], kind, peer, tag, communicator);
    thread->own[1].kind = WATCH_NOTHING;
}

/* Follows watch_send. */
HOT_INLINE void watch_also_receive(int peer, int tag) {
    struct watch_thread *thread = watcher->record;
    watch_describe(&thread->own[0], WATCH_RECEIVE, peer, tag, thread->own[1].communicator);
}

/* After a blocking call has taken a message. */
HOT_INLINE void watch_received(int peer, const MPI_Status *status) {
    if (peer != MPI_PROC_NULL)
        watch_count_received(status->MPI_SOURCE, status->MPI_TAG,
                             watcher->record->own[0].communicator);
}

/* ---- Polls ---- */

HOT_INLINE void watch_note_poll(const struct call *call, bool for_all) {
    struct watch_thread *thread = watcher->record;
    uint32_t site = watch_site(call);

    if (thread->polled_at != thread->position)
        thread->polls_for_all = for_all;
    else if (thread->site != site)
        thread->polls_for_all = false;

    SHARED_STORE(thread->polled_at, thread->position);
    SHARED_STORE(thread->site, site);
    SHARED_STORE(thread->polls, thread->polls + 1);
    if (UNLIKELY(SHARED_LOAD(thread->poll_state) == WATCH_STATE_WANTED))
        SHARED_STORE(thread->poll_state, repeats_state_of_caller(call->thread->call_stack));
}

/* After a test. The requests got their stamps before it. */
HOT_INLINE void watch_tested(const struct call *call, bool found, bool for_all) {
    if (found)
        watch_leave(call);
    else
        watch_note_poll(call, for_all);
}

HOT_INLINE void watch_tested_unknown(const struct call *call, bool found) {
    watcher->record->unknown = watcher->record->position;
    watch_tested(call, found, false);
}

HOT_INLINE void watch_probed(const struct call *call, bool found, int peer, int tag,
                             MPI_Comm comm) {
    struct watch_thread *thread = watcher->record;
    watch_tested(call, found, false);
    if (found)
        return;

    uint32_t communicator = watch_serial_of(HANDLE_BITS(comm));
    for (struct watch_operation *at = thread->probes; at < thread->probes + WATCH_PROBES; at++) {
        if (at->stamp != thread->position) {
            watch_describe(at, WATCH_PROBE, peer, tag, communicator);
            at->site = watch_site(call);
            at->stamp = thread->position;
            return;
        }

        if (at->peer == peer && at->tag == tag && at->communicator == communicator)
            return;
    }

    thread->unknown = thread->position;
}

HOT_INLINE void watch_matched(bool found, int peer, MPI_Comm comm, const MPI_Status *status) {
    if (found && peer != MPI_PROC_NULL)
        watch_count_received(status->MPI_SOURCE, status->MPI_TAG,
                             watch_serial_of(HANDLE_BITS(comm)));
}

/* ---- Requests that are not tracked ---- */

HOT_INLINE struct watch_operation *watch_post_of(MPI_Request request) {
    uint32_t hash = (uint32_t)HANDLE_BITS(request) * (uint32_t)(HASH_MULTIPLIER >> 32);
    return &watcher->record->posts[hash >> (32 - WATCH_POST_BITS)];
}

/* It may take the place of one that is still waited for, which then counts as unknown. */
HOT_INLINE struct watch_operation *watch_post(uint32_t site, MPI_Request request) {
    struct watch_operation *post = watch_post_of(request);
    post->handle = (uint32_t)HANDLE_BITS(request);
    post->site = site;
    return post;
}

HOT_INLINE void watch_post_send(const struct call *call, enum watch_kind kind, int peer, int tag,
                                MPI_Comm comm, MPI_Request request) {
    uint32_t communicator = watch_serial_of(HANDLE_BITS(comm));
    watch_count_sent(watch_site(call), peer, tag, communicator);
    if (!labels_is_shared(HANDLE_BITS(request))) /* Those are complete already. */
        watch_describe(watch_post(watch_site(call), request), kind, peer, tag, communicator);
}

HOT_INLINE void watch_post_unknown(const struct call *call, MPI_Request request) {
    watch_post(watch_site(call), request)->kind = WATCH_UNKNOWN;
}

/* ---- Requests that are ---- */

/* For a request that the counting has just tracked, unless it needs no other rank. */
void watch_track(uint32_t site, enum watch_kind kind, int peer, int tag, MPI_Comm comm,
                 MPI_Request request);

HOT_INLINE void watch_post_receive(const struct call *call, int peer, int tag, MPI_Comm comm,
                                   MPI_Request request) {
    struct watch_operation *operation = call->posted ? call->posted->watched : NULL;
    if (UNLIKELY(!operation)) {
        watch_track(watch_site(call), WATCH_RECEIVE, peer, tag, comm, request);
        return;
    }

    watch_describe(operation, WATCH_RECEIVE, peer, tag, watch_serial_of(HANDLE_BITS(comm)));
    operation->site = watch_site(call);
    operation->is_active = true;
}

/* For each request of a wait or a test. `entry` is NULL if it is not tracked. A trace, or errors
 * that return, give a post an entry with nothing to count. */
HOT_INLINE void watch_stamp(const struct tracked *entry, MPI_Request request) {
    struct watch_thread *thread = watcher->record;
    if (entry && LIKELY(entry->kind != TRACKED_NOTHING || entry->persistent)) {
        if (LIKELY(entry->watched && entry->watched->is_active))
            entry->watched->stamp = thread->position;
        else if (entry->active)
            thread->unknown = thread->position;
        return;
    }

    if (request == MPI_REQUEST_NULL || labels_is_shared(HANDLE_BITS(request)))
        return;

    struct watch_operation *post = watch_post_of(request);
    if (post->handle == (uint32_t)HANDLE_BITS(request))
        post->stamp = thread->position;
    else
        thread->unknown = thread->position;
}

/* After MPI_Cancel. */
void watch_cancelled(MPI_Request request);

/* The rest are for claimed entries. */

HOT_INLINE void watch_start(const struct call *call, const struct tracked *entry) {
    struct watch_operation *operation = entry->watched;
    if (!operation || operation->kind == WATCH_UNKNOWN)
        return;

    operation->is_active = true;
    if (entry->kind == TRACKED_SEND && operation->kind != WATCH_PARTITIONS)
        watch_count_sent(watch_site(call), operation->peer, operation->tag,
                         operation->communicator);
}

/* `status` is NULL if it failed. */
HOT_INLINE void watch_complete(const struct tracked *entry, const MPI_Status *status) {
    struct watch_operation *operation = entry->watched;
    if (!operation || !operation->is_active)
        return;

    operation->stamp = watcher->record->position;
    operation->is_active = false;
    if (status && operation->kind == WATCH_RECEIVE && !status_cancelled(status))
        watch_count_received(status->MPI_SOURCE, status->MPI_TAG, operation->communicator);
}

/* Its request is gone. A receive that was freed early may still take a message. */
HOT_INLINE void watch_release(const struct tracked *entry) {
    struct watch_operation *operation = entry->watched;
    if (!operation)
        return;

    if (UNLIKELY(operation->is_active) && operation->kind == WATCH_RECEIVE)
        watched_note_loss(WATCH_LOST_RECEIVES);
    operation->is_active = false;
    operation->kind = WATCH_UNKNOWN;
}

/* Before a call that waits until buffered sends have been delivered. */
HOT_INLINE void watch_empty_buffer(const struct call *call) {
    watch_describe(&watch_enter(call, WATCH_IN_CALL)->own[0], WATCH_BUFFER, 0, 0, 0);
}

/* ---- One-sided epochs and locks ---- */

HOT_INLINE void watch_epoch(const struct call *call, int step, MPI_Win window) {
    watch_describe(&watch_enter(call, WATCH_IN_CALL)->own[0], WATCH_EPOCH, MPI_ANY_SOURCE, step,
                   watch_serial_of(HANDLE_BITS(window)));
}

/* These two come before the call. `target` is MPI_ANY_SOURCE for all. */
void watch_ask_for_lock(uint32_t site, bool exclusive, int target, int assertion, MPI_Win window);
HOT_INLINE void watch_use_lock(const struct call *call, int target, MPI_Win window) {
    struct watch_thread *thread = watch_enter(call, WATCH_IN_CALL);
    watch_describe(&thread->own[0], WATCH_LOCK, target, 0, watch_serial_of(HANDLE_BITS(window)));
}

/* After the call that watch_use_lock described. */
void watch_unlocked(void);

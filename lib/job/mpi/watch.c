#include "job/mpi/watch.h"

enum { REQUEST_LIMIT = 1 << 14 };

static void distrust_collectives(const struct watch_operation *operation) {
    struct watch_communicator *record =
        watched.communicators[operation->communicator % WATCHED_SLOTS];
    if (operation->kind == WATCH_COLLECTIVE && record &&
        SHARED_LOAD(record->serial) == operation->communicator)
        record->is_unreliable = true;
    watcher->unsized = NULL;
}

/* Callbacks run in waits, and as communicators are made and freed. Inside other calls, this is an
 * error handler's call, or one that comes after it has jumped away, or another tool's. */
void watch_interrupt(void) {
    struct watch_thread *thread = watcher->record;
    enum watch_state state = thread->position & WATCH_STATE_MASK;
    if (state == WATCH_IN_MESSAGE)
        watched_note_loss(WATCH_LOST_FLOWS);
    if (state == WATCH_IN_COLLECTIVE)
        distrust_collectives(&thread->own[0]);

    watch_move_on(thread);
}

void watch_fail(void) {
    struct watch_thread *thread = watcher->record;
    enum watch_state state = thread->position & WATCH_STATE_MASK;
    if (state == WATCH_IN_COLLECTIVE || state == WATCH_IN_CALL)
        distrust_collectives(&thread->own[0]);
    if (state == WATCH_IN_CALL && thread->own[0].kind == WATCH_LOCK)
        watched_note_loss(WATCH_LOST_LOCKS);

    watch_move_on(thread);
}

/* Needs the lock of the tracked requests. */
static struct watch_operation *new_request(void) {
    static struct watch_operation *batch;
    static uint32_t count;
    if (count % WATCH_BATCH == 0) {
        if (count == REQUEST_LIMIT || runtime.forked)
            return NULL;

        struct guard guard;
        guard_enter(&guard);
        batch = journal_add_data(&runtime.journal, WATCH_REQUESTS, WATCH_BATCH * sizeof *batch);
        guard_leave(&guard);
    }

    return batch ? &batch[count++ % WATCH_BATCH] : NULL;
}

void watch_track(uint32_t site, enum watch_kind kind, int peer, int tag, MPI_Comm comm,
                 MPI_Request request) {
    if (peer == MPI_PROC_NULL)
        return;

    tracked_lock();
    struct tracked *entry = tracked_find(REQUEST_KEY(request));
    if (entry && !entry->watched)
        entry->watched = new_request();
    tracked_unlock();

    struct watch_operation *operation = entry ? entry->watched : NULL;
    if (!operation) {
        watched_note_loss(kind == WATCH_RECEIVE ? WATCH_LOST_RECEIVES : WATCH_LOST_FLOWS);
        return;
    }

    watch_describe(operation, kind, peer, tag, watch_serial_of(HANDLE_BITS(comm)));
    operation->site = site;
    operation->is_active = entry->active;
}

void watch_cancelled(MPI_Request request) {
    tracked_lock();
    struct tracked *entry = tracked_find(REQUEST_KEY(request));
    if (entry && entry->watched && entry->watched->is_active)
        entry->watched->is_active = WATCH_CANCELLED;
    tracked_unlock();
    if (entry)
        return;

    struct watch_operation *post = watch_post_of(request);
    if (post->handle == (uint32_t)HANDLE_BITS(request))
        post->kind = WATCH_UNKNOWN;

    /* It may be one that another thread is waiting for, which cannot be found from here. */
    if (ACQUIRE(watched.newest_thread)->older)
        watched_note_loss(WATCH_LOST_FLOWS);
}

/* Past WATCH_LOCKS a lock is not listed, so nobody is said to wait for it. */
void watch_ask_for_lock(uint32_t site, bool exclusive, int target, int assertion, MPI_Win window) {
    struct watch_thread *thread = watcher->record;
    uint32_t communicator = watch_serial_of(HANDLE_BITS(window));
    int flags = exclusive ? WATCH_EXCLUSIVE : 0;
    thread->own[0].tag = flags | WATCH_ACQUIRING;

    for (struct watch_operation *at = thread->locks; at < thread->locks + WATCH_LOCKS; at++) {
        if (at->kind != WATCH_NOTHING)
            continue;

        /* With MPI_MODE_NOCHECK, MPI takes no lock. */
        watch_describe(at, assertion & MPI_MODE_NOCHECK ? WATCH_UNKNOWN : WATCH_LOCK, target, flags,
                       communicator);
        at->site = site;
        return;
    }
}

void watch_unlocked(void) {
    struct watch_thread *thread = watcher->record;
    for (struct watch_operation *at = thread->locks; at < thread->locks + WATCH_LOCKS; at++) {
        if (at->kind != WATCH_NOTHING && at->peer == thread->own[0].peer &&
            at->communicator == thread->own[0].communicator) {
            at->kind = WATCH_NOTHING;
            return;
        }
    }

    /* Another thread may have taken it, and would seem to hold it still. */
    if (ACQUIRE(watched.newest_thread)->older)
        watched_note_loss(WATCH_LOST_LOCKS);
}

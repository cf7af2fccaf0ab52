#include "job/core/thread.h"

#include "job/core/trouble.h"
#include "os/tasks.h"

#include <stdlib.h>

static struct ranktap_thread unattached = {.region_epoch = THREAD_NEVER_FAST,
                                           .mpi_epoch = THREAD_NEVER_FAST,
                                           .frame_epoch = THREAD_NEVER_FAST,
                                           .stream_epoch = THREAD_NEVER_FAST};
THREAD_LOCAL struct thread_locals thread_locals = {&unattached};

struct ranktap_thread *thread_lead;
/* The trees of ended threads serve new ones, so short-lived threads take no more room. */
static struct ranktap_thread *spares, *newest;
static uint32_t thread_count;

const struct ranktap_thread *thread_with_id(pid_t id) {
    const struct ranktap_thread *thread = ACQUIRE(newest);
    while (thread && SHARED_LOAD(thread->id) != id)
        thread = thread->older;
    return thread;
}

void thread_close_fast_paths(struct ranktap_thread *thread) {
    SHARED_STORE(thread->region_epoch, THREAD_NEVER_FAST);
    SHARED_STORE(thread->mpi_epoch, THREAD_NEVER_FAST);
    SHARED_STORE(thread->frame_epoch, THREAD_NEVER_FAST);
    SHARED_STORE(thread->stream_epoch, THREAD_NEVER_FAST);
}

struct ranktap_thread *thread_make(void) {
    struct ranktap_thread *thread = calloc(1, sizeof *thread);
    if (!thread)
        return NULL;

    thread_close_fast_paths(thread);
    if (!tree_init(&thread->tree, &runtime.journal, ++thread_count)) {
        free(thread);
        return NULL;
    }

    thread->older = newest;
    PUBLISH(newest, thread);
    return thread;
}

void thread_set_lead(struct ranktap_thread *thread) {
    PUBLISH(thread_lead, thread);
    runtime.journal.header->lead_thread = thread->tree.thread;
}

bool thread_is_attached(void) { return thread_locals.thread != &unattached; }

struct ranktap_thread *thread_attach(void) {
    struct ranktap_thread *thread = spares ? spares : thread_make();
    if (!thread)
        return NULL;
    if (thread == spares)
        spares = thread->next_spare;

    SHARED_STORE(thread->id, thread_id());
    thread_locals.thread = thread;
    if (!thread_lead && thread->id == getpid())
        thread_set_lead(thread);
    return thread;
}

void thread_detach(struct ranktap_thread *thread) {
    SHARED_STORE(thread->id, 0);
    thread->epoch = EPOCH_IDLE;
    thread_locals.thread = &unattached;

    if (thread != thread_lead) {
        thread->next_spare = spares;
        spares = thread;
    }
}

struct journal_value *thread_find_value(struct ranktap_thread *thread, uint32_t node,
                                        uint64_t key) {
    struct journal_value *total = tree_find(&thread->tree, node, key);
    if (total) {
        *tree_value_guess(&thread->tree, node, JOURNAL_KEY_METRIC(key), JOURNAL_KEY_SIZE_CLASS(key),
                          (int)JOURNAL_KEY_PEER_PLUS_ONE(key) - 1) =
            journal_offset(thread->tree.journal, total);
        return total;
    }

    int saved_errno = errno;
    uintptr_t outer_work = busy_begin();
    total = tree_new_value(&thread->tree, node, key);
    busy_end(outer_work);

    if (!total)
        trouble_out_of_room();
    errno = saved_errno;
    return total;
}

void thread_add_slowly(struct ranktap_thread *thread, uint32_t node, uint64_t key, uint64_t value) {
    struct journal_value *total = thread_find_value(thread, node, key);
    if (total)
        tree_add_value(total, value);
}

void thread_report_message(struct ranktap_thread *thread, const struct ranktap_message *message) {
    int saved_errno = errno;
    uintptr_t outer_work = busy_begin();
    for (uint32_t i = 0; i < thread->listeners.count; i++) {
        struct mode_slot *slot = thread->listeners.items[i];
        slot->mode->message(&slot->scope, message);
    }

    busy_end(outer_work);
    errno = saved_errno;
}

void thread_report_failure(struct ranktap_thread *thread, const struct ranktap_failure *failure,
                           bool is_own) {
    int saved_errno = errno;
    uintptr_t outer_work = busy_begin();
    for (uint32_t i = 0; i < thread->slots.count; i++) {
        struct mode_slot *slot = thread->slots.items[i];
        if (slot->active && is_own && slot->mode->failed)
            slot->mode->failed(&slot->scope, failure);
        if (slot->active && !is_own && slot->mode->failed_elsewhere)
            slot->mode->failed_elsewhere(&slot->scope, failure);
    }

    busy_end(outer_work);
    errno = saved_errno;
}

void thread_list_listeners(struct ranktap_thread *thread) {
    thread->listeners.count = 0;
    for (uint32_t i = 0; i < thread->slots.count; i++) {
        struct mode_slot *slot = thread->slots.items[i], **listener;
        if (slot->active && !slot->ignores_messages && slot->mode->message &&
            (listener = ARRAY_ADD(thread->listeners)))
            *listener = slot;
    }
}

void thread_forget(void) {
    /* A wrapper that fork was called from still holds the old state, and will find it changed. */
    if (thread_locals.thread != &unattached)
        thread_locals.thread->tree.current = NULL;
    thread_locals.thread = &unattached;
}

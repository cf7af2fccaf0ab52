#include "job/mpi/traced.h"

#include "job/core/tracer_copy.h"
#include "job/mpi/identities.h"
#include "job/mpi/sizes.h"

#include <stdlib.h>

/* MPI may give one handle to all sends that are complete at once. Finding one of them in the table
 * walks past the others, so only this many are tracked; the rest are traced as complete. */
enum { SHARED_HANDLE_LIMIT = 256 };

bool traced_is_on;
/* The matched message that this thread's current call is receiving. */
static THREAD_LOCAL struct tracer_operation *taken_match;

HOT_INLINE bool emit(const struct tracer_operation *operation) {
    const struct ranktap_thread *thread = thread_locals.thread;
    if (thread->stream)
        thread->tracer->operation(thread->stream, operation);
    return thread->stream != NULL;
}

HOT_INLINE void emit_stage(struct tracer_operation *operation, enum tracer_stage stage) {
    static uint64_t requests;
    operation->stage = (uint8_t)stage;
    if (stage == TRACER_POSTED)
        operation->request =
            tracked_table.shared ? __atomic_add_fetch(&requests, 1, __ATOMIC_RELAXED) : ++requests;

    if (!operation->communicator || !emit(operation) || stage != TRACER_POSTED)
        operation->request = 0;
}

HOT_INLINE struct tracer_operation message(enum tracer_kind kind, int partner, int tag,
                                           MPI_Comm comm) {
    return (struct tracer_operation){
        .communicator = identity_of(comm), .partner = partner, .tag = tag, .kind = (uint8_t)kind};
}

static int root_for_trace(enum tracer_collective which, int root) {
    if (!TRACER_HAS_ROOT(which))
        return TRACER_NO_ROOT;
    if (root == MPI_ROOT)
        return TRACER_IS_ROOT;
    return root == MPI_PROC_NULL ? TRACER_BESIDE_ROOT : root;
}

HOT_INLINE struct tracer_operation collective(enum tracer_collective which, MPI_Comm comm,
                                              int root) {
    struct tracer_operation operation =
        message(TRACER_COLLECTIVE, root_for_trace(which, root), 0, comm);
    operation.collective = (uint8_t)which;
    return operation;
}

HOT_INLINE struct traced_request *keep_in(struct tracked *entry,
                                          const struct tracer_operation *operation) {
    entry->own_traced = (struct traced_request){0};
    tracer_copy(&entry->own_traced.operation, operation);
    return entry->traced = &entry->own_traced;
}

/* Sends and collectives are counted when they are posted, so only the trace needs an entry. */
static bool is_only_traced(const struct tracked *entry) {
    return entry->kind == TRACKED_NOTHING && !entry->persistent && entry->traced;
}

HOT_INLINE void post(struct tracer_operation *operation, const MPI_Request *request) {
    emit_stage(operation, request ? TRACER_POSTED : TRACER_BLOCKING);
    if (!request || !operation->request)
        return;

    tracked_lock();
    struct tracked *entry = tracked_find(REQUEST_KEY(*request));
    uint32_t same_handle_count =
        entry && is_only_traced(entry) ? entry->traced->same_handle_count + 1 : 0;
    entry = same_handle_count < SHARED_HANDLE_LIMIT
                ? tracked_add(REQUEST_KEY(*request), TRACKED_NOTHING)
                : NULL;

    if (entry) {
        entry->bytes_out = entry->bytes_in = 0;
        keep_in(entry, operation)->same_handle_count = same_handle_count;
    }
    tracked_unlock();

    if (!entry)
        emit_stage(operation, TRACER_COMPLETED);
}

void traced_send(int destination, int tag, MPI_Comm comm, uint64_t bytes,
                 const MPI_Request *request) {
    if (destination == MPI_PROC_NULL)
        return;

    struct tracer_operation operation = message(TRACER_SEND, destination, tag, comm);
    operation.bytes_out = bytes;
    post(&operation, request);
}

void traced_receive(MPI_Comm comm, const MPI_Status *status, uint64_t bytes) {
    struct tracer_operation operation =
        message(TRACER_RECEIVE, status->MPI_SOURCE, status->MPI_TAG, comm);
    operation.bytes_in = bytes;
    emit_stage(&operation, TRACER_BLOCKING);
}

void traced_collective(enum tracer_collective which, MPI_Comm comm, int root, uint64_t bytes_out,
                       uint64_t bytes_in, const MPI_Request *request) {
    struct tracer_operation operation = collective(which, comm, root);
    operation.bytes_out = bytes_out;
    operation.bytes_in = bytes_in;
    post(&operation, request);
}

void traced_transfer(enum tracer_kind kind, uint64_t bytes, uint64_t incoming) {
    if (bytes)
        emit(&(struct tracer_operation){
            .kind = (uint8_t)kind, .bytes_out = bytes - incoming, .bytes_in = incoming});
}

static bool names_a_message(const struct tracer_operation *operation) {
    const struct tracer_communicator *members = operation->communicator;
    return members && operation->tag >= 0 &&
           (uint32_t)operation->partner <
               (members->remote ? members->remote : members->local)->count;
}

void traced_failure(int result, int destination, int tag, MPI_Comm comm, const MPI_Status *status) {
    if (!error_has_class(result, MPI_ERR_TRUNCATE))
        return;

    struct tracer_operation halves[] = {
        message(TRACER_SEND, destination, tag, comm),
        message(TRACER_RECEIVE, status->MPI_SOURCE, status->MPI_TAG, comm)};

    for (size_t i = 0; i < COUNT_OF(halves); i++) {
        halves[i].failed = true;
        if (names_a_message(&halves[i]))
            emit_stage(&halves[i], TRACER_BLOCKING);
    }
}

/* No other thread has the handle yet, so the newest entries under it are this call's. Returns NULL
 * if there is none. */
HOT_INLINE struct traced_request *attach(uint64_t key, const struct tracer_operation *operation) {
    tracked_lock();
    struct tracked *entry = tracked_find(key);
    struct traced_request *traced = entry && !entry->traced ? keep_in(entry, operation) : NULL;
    bool posts = traced && !entry->persistent && !operation->request;
    tracked_unlock();

    if (posts)
        emit_stage(&traced->operation, TRACER_POSTED);
    return traced;
}

void traced_track(enum tracer_kind kind, int partner, int tag, MPI_Comm comm, MPI_Request request) {
    if (partner == MPI_PROC_NULL)
        return;

    struct tracer_operation operation = message(kind, partner, tag, comm);
    attach(REQUEST_KEY(request), &operation);
}

void traced_exchange(int destination, int send_tag, uint64_t bytes, int source, int tag,
                     MPI_Comm comm, MPI_Request request) {
    if (source == MPI_PROC_NULL) {
        traced_send(destination, send_tag, comm, bytes, &request);
        return;
    }

    struct tracer_operation send = message(TRACER_SEND, destination, send_tag, comm),
                            receive = message(TRACER_RECEIVE, source, tag, comm);

    send.bytes_out = bytes;
    if (destination != MPI_PROC_NULL)
        emit_stage(&send, TRACER_POSTED);

    struct traced_request *traced = attach(REQUEST_KEY(request), &receive);
    if (traced)
        traced->send_request = send.request;
}

void traced_track_collective(enum tracer_collective which, MPI_Comm comm, int root,
                             MPI_Request request) {
    struct tracer_operation operation = collective(which, comm, root);
    if (operation.communicator)
        operation.tag = identity_number_persistent(operation.communicator);
    attach(REQUEST_KEY(request), &operation);
}

void traced_match(bool matched, int source, MPI_Comm comm, const MPI_Message *handle,
                  const MPI_Status *status) {
    if (!matched || source == MPI_PROC_NULL)
        return;

    struct tracer_operation operation =
        message(TRACER_RECEIVE, status->MPI_SOURCE, status->MPI_TAG, comm);
    attach(OTHER_KEY(*handle), &operation);
}

static struct tracer_operation *copy_of(const struct tracer_operation *operation) {
    int saved_errno = errno;
    struct tracer_operation *copy = malloc(sizeof *copy);
    if (copy)
        *copy = *operation;
    else
        call_warn("memory ran out, so some requests are missing from the trace");

    errno = saved_errno;
    return copy;
}

void traced_take_match(const MPI_Message *handle) {
    struct tracer_operation operation;
    free(taken_match); /* Left over if the previous call failed. */

    tracked_lock();
    struct tracked *entry = handle ? tracked_find(OTHER_KEY(*handle)) : NULL;
    bool is_traced = entry && entry->traced;
    if (is_traced) {
        operation = entry->traced->operation;
        entry->traced = NULL;
    }
    tracked_unlock();

    taken_match = is_traced ? copy_of(&operation) : NULL;
}

/* A receive that was posted while the trace was paused is shown as a blocking one. */
HOT_INLINE void complete_receive(struct tracer_operation *receive, uint64_t bytes, bool failed) {
    receive->bytes_in = bytes;
    receive->failed = failed;
    if (names_a_message(receive))
        emit_stage(receive, receive->request ? TRACER_COMPLETED : TRACER_BLOCKING);
    else if (receive->request)
        emit_stage(receive, TRACER_CANCELLED);
}

void traced_receive_matched(uint64_t bytes, int result) {
    if (taken_match && (result == MPI_SUCCESS || error_has_class(result, MPI_ERR_TRUNCATE)))
        complete_receive(taken_match, bytes, result != MPI_SUCCESS);
    free(taken_match);
    taken_match = NULL;
}

void traced_post_matched(MPI_Request request) {
    if (taken_match)
        attach(REQUEST_KEY(request), taken_match);
    free(taken_match);
    taken_match = NULL;
}

void traced_set_envelope(MPI_Comm comm, int tag) {
    if (UNLIKELY(thread_locals.thread->listeners.count))
        envelope_set(identity_of(comm), tag);
}

void traced_set_request_envelope(const struct tracked *entry, const MPI_Status *status) {
    if (LIKELY(!thread_locals.thread->listeners.count))
        return;
    if (!entry->traced) {
        envelope_set(NULL, RANKTAP_NO_TAG);
        return;
    }

    const struct tracer_operation *operation = &entry->traced->operation;
    bool has_status = status && (entry->kind != TRACKED_EXCHANGE || STATUS_OF_EXCHANGE_IS_FILLED);
    envelope_set(operation->communicator,
                 operation->tag == MPI_ANY_TAG && has_status ? status->MPI_TAG : operation->tag);
}

void traced_set_matched_envelope(void) {
    if (taken_match)
        envelope_set(taken_match->communicator, taken_match->tag);
    else
        envelope_set(NULL, RANKTAP_NO_TAG);
}

void traced_cancel(const MPI_Request *request) {
    tracked_lock();
    struct tracked *entry = request ? tracked_find(REQUEST_KEY(*request)) : NULL;
    if (entry && entry->traced)
        entry->traced->cancelling = true;
    tracked_unlock();
}

void traced_start(struct tracked *entry) {
    struct traced_request *traced = entry->traced;
    if (!traced)
        return;

    traced->cancelling = false;
    traced->operation.bytes_out = entry->bytes_out;
    traced->operation.bytes_in = entry->bytes_in;
    emit_stage(&traced->operation, TRACER_POSTED);
}

/* Of entries that share a handle, the newest is found first, but programs wait for the oldest
 * first. So this swaps the oldest operation into `entry`. */
static void take_oldest(struct tracked *entry) {
    tracked_lock();
    for (struct tracked *older = entry->next; older; older = older->next) {
        if (older->key != entry->key || older->claimed || !is_only_traced(older))
            continue;

        struct tracer_operation newer = entry->traced->operation;
        entry->traced->operation = older->traced->operation;
        older->traced->operation = newer;
    }

    tracked_unlock();
}

HOT_INLINE void complete_exchanged_send(struct traced_request *traced, bool failed) {
    if (traced->send_request)
        emit_stage(&(struct tracer_operation){.communicator = traced->operation.communicator,
                                              .request = traced->send_request,
                                              .kind = TRACER_SEND,
                                              .failed = failed},
                   TRACER_COMPLETED);
    traced->send_request = 0;
}

void traced_complete(struct tracked *entry, const MPI_Status *status, int code, uint64_t bytes) {
    struct traced_request *traced = entry->traced;
    if (entry->kind == TRACKED_READ || entry->kind == TRACKED_WRITE)
        traced_transfer(TRACER_FILE, bytes, entry->kind == TRACKED_READ ? bytes : 0);

    if (!traced)
        return;
    if (traced->same_handle_count)
        take_oldest(entry);

    complete_exchanged_send(traced, code != MPI_SUCCESS);
    struct tracer_operation operation;
    tracer_copy(&operation, &traced->operation);
    traced->operation.request = 0;

    bool receives = operation.kind == TRACER_RECEIVE;
    bool succeeded = code == MPI_SUCCESS;
    bool has_status = (succeeded || error_has_class(code, MPI_ERR_TRUNCATE)) &&
                      (entry->kind != TRACKED_EXCHANGE || STATUS_OF_EXCHANGE_IS_FILLED);

    /* Unless MPI_Cancel was called on it, a send's status is meaningless, and may be unset. */
    bool cancelled = succeeded && has_status && (receives || traced->cancelling) &&
                     operation.kind != TRACER_COLLECTIVE && status_cancelled(status);
    if (receives && !cancelled) {
        if (has_status && operation.partner == MPI_ANY_SOURCE)
            operation.partner = status->MPI_SOURCE;
        if (has_status && operation.tag == MPI_ANY_TAG)
            operation.tag = status->MPI_TAG;
        complete_receive(&operation, bytes, !succeeded);
    } else if (operation.request) {
        operation.failed = !succeeded;
        if (!succeeded)
            operation.bytes_out = operation.bytes_in = 0;
        emit_stage(&operation, cancelled ? TRACER_CANCELLED : TRACER_COMPLETED);
    }
}

void traced_release(struct tracked *entry) {
    struct traced_request *traced = entry->traced;
    if (!traced)
        return;

    /* It was freed while active. A send goes on, but nothing more is known of a receive. */
    if (traced->operation.request) {
        if (traced->same_handle_count)
            take_oldest(entry);
        complete_exchanged_send(traced, false);
        emit_stage(&traced->operation,
                   traced->operation.kind == TRACER_RECEIVE ? TRACER_CANCELLED : TRACER_COMPLETED);
    }

    entry->traced = NULL;
}

void traced_creation(enum traced_making kind, MPI_Comm parent, int tag, MPI_Comm made) {
    if (kind == MADE_TOGETHER)
        traced_collective(TRACER_Comm_create, parent, 0, 0, 0, NULL);
    if (made != MPI_COMM_NULL)
        identity_create(made, kind != MADE_LATER, parent, tag);
}

/* The calls that free requests, ask about them and start them. */
#include "job/mpi/claims.h"
#include "job/mpi/collectives.h"

/* Returns MPI's code, or MPI_ERR_PENDING if it does not say what the receive got: MPICH calls a
 * partitioned one done, and leaves the status as it was. */
static int ask_outcome(const struct tracked *entry, MPI_Request request, MPI_Status *status) {
    int done = 0;
    *status = (MPI_Status){.MPI_TAG = MPI_ANY_TAG, .MPI_ERROR = MPI_SUCCESS};
    int code = PMPI(Request_get_status)(request, &done, status);
    if (!done)
        return MPI_ERR_PENDING;
    if (code != MPI_SUCCESS)
        return code;

    bool filled = status->MPI_TAG != MPI_ANY_TAG || status_cancelled(status);
    if (!filled && entry->kind == TRACKED_RECEIVE)
        return MPI_ERR_PENDING;
    return status->MPI_ERROR;
}

HOT_INLINE int body_Request_free(struct call *call, MPI_Request *request) {
    struct claims claims = claims_take(call, 1, request);
    struct tracked *entry = claims.first;
    if (entry && entry->active &&
        (entry->kind == TRACKED_RECEIVE || entry->kind == TRACKED_EXCHANGE)) {
        MPI_Status status;
        int code = ask_outcome(entry, *request, &status);
        if (code != MPI_ERR_PENDING)
            claims_finish(call, entry, &status, code);
        else
            call_warn("a receive was freed before it completed; MPI does not tell what it gets, so "
                      "that is not counted");
    }

    int result = CALL_MPI(call, Request_free, request);
    WATCHED(watch_leave(call));
    if (entry)
        claims_release_first(call, &claims);
    return claims_end(call, false, result);
}
CALL_WRAPPERS(Request_free, (MPI_Request * request), request)

/* MPICH 5 completes a persistent receive that is only asked about, and later calls get an empty
 * status. Asking again about one that is done shows whether that happened. */
static bool is_used_up(const struct tracked *entry, MPI_Request request) {
    MPI_Status again = {0};
    int done = 0;
    return entry->persistent && entry->active && entry->kind == TRACKED_RECEIVE &&
           PMPI(Request_get_status)(request, &done, &again) == MPI_SUCCESS && done &&
           again.MPI_TAG == MPI_ANY_TAG && !status_bytes(&again);
}

/* `done` requests have a status. `indices` is NULL where those line up with the requests. */
HOT_INLINE int end_asking(struct call *call, struct claims *claims, int result, int done,
                          const int *indices, struct statuses statuses) {
    WATCHED(watch_tested(call, done || result != MPI_SUCCESS, false));

    for (int start = 0; claims->first; claims_release_first(call, claims)) {
        struct tracked *entry = claims->first;
        int place = NOT_DONE;
        if (done)
            place =
                indices ? claims_place_among(entry->index, indices, done, &start) : entry->index;

        if (place != NOT_DONE && statuses.filled &&
            is_used_up(entry, claims->requests[entry->index]))
            claims_complete(call, entry, &statuses.given_to_mpi[place]);
    }

    if (UNLIKELY(statuses.allocated))
        free(statuses.allocated);
    return claims_end(call, false, result);
}

HOT_INLINE int body_Request_get_status(struct call *call, MPI_Request request, int *flag,
                                       MPI_Status *given) {
    struct claims claims = claims_take(call, 1, &request);
    MPI_Status own;
    struct statuses status = {claims_one_status(&claims, given, &own), NULL, true};
    int result = CALL_MPI(call, Request_get_status, request, flag, status.given_to_mpi);
    return end_asking(call, &claims, result, result == MPI_SUCCESS && *flag, NULL, status);
}
CALL_WRAPPERS(Request_get_status, (MPI_Request request, int *flag, MPI_Status *given), request,
              flag, given)

#ifdef HAS_Request_get_status_any

HOT_INLINE int body_Request_get_status_any(struct call *call, int count, MPI_Request requests[],
                                           int *index, int *flag, MPI_Status *given) {
    struct claims claims = claims_take(call, count, requests);
    MPI_Status own;
    struct statuses status = {claims_one_status(&claims, given, &own), NULL, true};
    int result =
        CALL_MPI(call, Request_get_status_any, count, requests, index, flag, status.given_to_mpi);
    return end_asking(call, &claims, result, result == MPI_SUCCESS && *flag, index, status);
}
CALL_WRAPPERS(Request_get_status_any,
              (int count, MPI_Request requests[], int *index, int *flag, MPI_Status *given), count,
              requests, index, flag, given)

HOT_INLINE int body_Request_get_status_all(struct call *call, int count, MPI_Request requests[],
                                           int *flag, MPI_Status *given) {
    struct claims claims = claims_take(call, count, requests);
    MPI_Status own[ON_STACK];
    struct statuses statuses = claims_many_statuses(&claims, count, given, own);
    int result =
        CALL_MPI(call, Request_get_status_all, count, requests, flag, statuses.given_to_mpi);

    return end_asking(call, &claims, result, result == MPI_SUCCESS && *flag ? count : 0, NULL,
                      statuses);
}
CALL_WRAPPERS(Request_get_status_all,
              (int count, MPI_Request requests[], int *flag, MPI_Status *given), count, requests,
              flag, given)

HOT_INLINE int body_Request_get_status_some(struct call *call, int count, MPI_Request requests[],
                                            int *done, int indices[], MPI_Status *given) {
    struct claims claims = claims_take(call, count, requests);
    MPI_Status own[ON_STACK];
    struct statuses statuses = claims_many_statuses(&claims, count, given, own);
    int result = CALL_MPI(call, Request_get_status_some, count, requests, done, indices,
                          statuses.given_to_mpi);
    return end_asking(call, &claims, result, result == MPI_SUCCESS ? *done : 0, indices, statuses);
}
CALL_WRAPPERS(Request_get_status_some,
              (int count, MPI_Request requests[], int *done, int indices[], MPI_Status *given),
              count, requests, done, indices, given)

#endif

HOT_INLINE void start(struct call *call, struct tracked *entry) {
    entry->active = true;
    entry->posted_ticks = call->node->entered_ticks;
    if (HAS_MIXED_REQUESTS(call))
        call->bytes_node = mixed_requests_node_of(call->node, entry->index);

    TRACED(traced_set_request_envelope(entry, NULL));
    if (entry->kind == TRACKED_SEND)
        call_report(call, RANKTAP_SENT, entry->peer, entry->bytes_out, 0, NULL);
    else if (entry->kind == TRACKED_COLLECTIVE)
        collective_now(call, (struct moved){entry->bytes_out, entry->bytes_in});

    TRACED(traced_start(entry));
    WATCHED(watch_start(call, entry));
    if (REMEMBERS_POSTS(call))
        posts_remember_start(call_bytes_node(call), entry);
}

static void warn_of_unknown_request(void) {
    static bool warned;
    if (!__atomic_exchange_n(&warned, true, __ATOMIC_RELAXED))
        call_warn("the bytes of persistent requests that were made before the config was added, or "
                  "by an MPIX_ call, are not counted");
}

HOT_INLINE int end_start(struct call *call, struct claims *claims, int result, int count) {
    WATCHED(watch_leave(call));
    for (; claims->first; claims_release_first(call, claims), count--) {
        /* Open MPI may give a request a new handle when it is started again. */
        uint64_t key = REQUEST_KEY(claims->requests[claims->first->index]);
        if (claims->first->key != key)
            tracked_rename(claims->first, key);
        if (result == MPI_SUCCESS)
            start(call, claims->first);
    }

    if (call->counts && result == MPI_SUCCESS && count > 0) {
        warn_of_unknown_request();
        WATCHED(watched_note_loss(WATCH_LOST_FLOWS | WATCH_LOST_RECEIVES));
    }

    call_post_bytes(call);
    return claims_end(call, false, result);
}

HOT_INLINE int body_Start(struct call *call, MPI_Request *request) {
    struct claims claims = claims_take(call, 1, request);
    return end_start(call, &claims, CALL_MPI(call, Start, request), 1);
}
CALL_WRAPPERS(Start, (MPI_Request * request), request)

HOT_INLINE int body_Startall(struct call *call, int count, MPI_Request requests[]) {
    struct claims claims = claims_take(call, count, requests);
    return end_start(call, &claims, CALL_MPI(call, Startall, count, requests), count);
}
CALL_WRAPPERS(Startall, (int count, MPI_Request requests[]), count, requests)

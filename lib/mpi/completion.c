/* The calls that start, complete and free requests. */
#include "mpi/collectives.h"
#include "mpi/p2p.h"
#include "mpi/transfers.h"

#include <stdlib.h>

/* GCC takes MPICH's MPI_STATUSES_IGNORE for an array of no statuses. */
#if !defined(__clang__)
#pragma GCC diagnostic ignored "-Wstringop-overflow"
#endif

enum { ON_STACK = 64, NOT_DONE = -1 };

/* Those of a call's requests that are tracked. */
struct claims {
    struct tracked *first; /* In the order of the requests. */
    const MPI_Request *requests;
};

HOT_INLINE struct claims claim(const struct call *call, int count, const MPI_Request *requests) {
    struct claims claims = {NULL, requests};
    if (UNLIKELY(!call->counts || !requests))
        return claims;
    tracked_lock_unless(call->lean);
    for (int i = count; i-- > 0;) {
        struct tracked *entry = tracked_find(REQUEST_KEY(requests[i]));
        if (entry) {
            entry->claimed = true;
            entry->index = i;
            entry->next_claimed = claims.first;
            claims.first = entry;
        }
    }
    tracked_unlock_unless(call->lean);
    return claims;
}

/* Returns the call's bytes, with this request's. */
OUT_OF_LINE static uint64_t count_other(struct call call, const struct tracked *entry,
                                        const MPI_Status *status) {
    if (entry->kind == TRACKED_RECEIVE)
        p2p_complete_receive(&call, entry, status, p2p_wildcard_peer(entry, status));
    else if (entry->kind == TRACKED_EXCHANGE)
        p2p_complete_exchange(&call, entry, status);
    else if (entry->kind == TRACKED_READ || entry->kind == TRACKED_WRITE)
        file_io_complete(&call, entry->kind, entry->bytes_in, status);
    else
        call.bytes += entry->bytes_out + entry->bytes_in; /* Counted when it was started. */
    return call.bytes;
}

/* `status` is NULL if the request failed. */
HOT_INLINE void complete(struct call *call, struct tracked *entry, const MPI_Status *status) {
    if (UNLIKELY(!entry->active))
        return;
    entry->active = false;
    if (LIKELY(status && entry->kind == TRACKED_RECEIVE && !entry->wildcard))
        p2p_complete_receive(call, entry, status, entry->peer);
    else if (status)
        call->bytes = count_other(*call, entry, status);
}

/* Gives up the first claim. MPI sets the requests that are gone to MPI_REQUEST_NULL, whether they
 * succeeded or not. */
HOT_INLINE void release_first(const struct call *call, struct claims *claims) {
    struct tracked *entry = claims->first;
    bool gone = claims->requests[entry->index] == MPI_REQUEST_NULL;
    claims->first = entry->next_claimed;
    if (UNLIKELY(entry->has_group) && gone)
        PMPI(Group_free)(&entry->group);
    tracked_lock_unless(call->lean);
    entry->claimed = false;
    if (LIKELY(gone))
        tracked_remove(entry);
    tracked_unlock_unless(call->lean);
}

static bool has_class(int code, int wanted) {
    int found = MPI_SUCCESS;
    return PMPI(Error_class)(code, &found) == MPI_SUCCESS && found == wanted;
}

HOT_INLINE int end(const struct call *call, bool blocks, int result) {
    if (blocks)
        call_end_waiting(call);
    else
        call_end(call);
    return result;
}

/* MPI_STATUS_IGNORE and MPI_STATUSES_IGNORE may differ, so each has its function. */
HOT_INLINE MPI_Status *one_status(const struct claims *claims, MPI_Status *given, MPI_Status *own) {
    return claims->first && given == MPI_STATUS_IGNORE ? own : given;
}

/* A call that completes at most one request. `flag` and `index` are its outputs, if it has them. */
HOT_INLINE int end_one(struct call *call, bool blocks, struct claims *claims, int result,
                       const int *flag, const int *index, const MPI_Status *status) {
    /* After an error the outputs may be unset, unless the error is the request's own. */
    bool done = claims->first &&
                (LIKELY(result == MPI_SUCCESS) || has_class(result, MPI_ERR_TRUNCATE)) &&
                (!flag || *flag);
    for (; claims->first; release_first(call, claims)) {
        if (done && (!index || *index == claims->first->index))
            complete(call, claims->first, result == MPI_SUCCESS ? status : NULL);
    }
    return end(call, blocks, result);
}

struct statuses {
    MPI_Status *given_to_mpi, *allocated;
};

OUT_OF_LINE static MPI_Status *allocate_statuses(int count) {
    int saved_errno = errno;
    MPI_Status *statuses = malloc((size_t)count * sizeof *statuses);
    if (!statuses)
        call_warn("memory ran out, so some messages are not counted");
    errno = saved_errno;
    return statuses;
}

HOT_INLINE struct statuses many_statuses(const struct claims *claims, int count, MPI_Status *given,
                                         MPI_Status *own) {
    if (!claims->first || given != MPI_STATUSES_IGNORE)
        return (struct statuses){given, NULL};
    if (LIKELY(count <= ON_STACK))
        return (struct statuses){own, NULL};
    MPI_Status *allocated = allocate_statuses(count);
    return (struct statuses){allocated ? allocated : given, allocated};
}

/* Where the status of a request lies among those that Waitsome or Testsome packed. MPIs list the
 * indices in rising order, so the search starts where the last one ended. */
static int place_among(int index, const int *indices, int count, int *start) {
    for (int tried = 0; tried < count; tried++) {
        int place = (*start + tried) % count;
        if (indices[place] == index) {
            *start = place + 1;
            return place;
        }
    }
    return NOT_DONE;
}

/* The general case of a call that can complete many. `completed` is NULL for Waitall and Testall.
 */
OUT_OF_LINE static uint64_t complete_many(struct call call, struct claims claims, int result,
                                          const int *flag, const int *completed, const int *indices,
                                          const MPI_Status *statuses) {
    bool mixed = result != MPI_SUCCESS && has_class(result, MPI_ERR_IN_STATUS);
    bool known =
        statuses != MPI_STATUSES_IGNORE && (mixed || (result == MPI_SUCCESS && (!flag || *flag)));
    for (int start = 0; claims.first; release_first(&call, &claims)) {
        struct tracked *entry = claims.first;
        /* A plain request that is still there has not completed, which spares most searches. */
        bool pending = !entry->persistent && claims.requests[entry->index] != MPI_REQUEST_NULL;
        int place = !known || pending ? NOT_DONE
                    : completed       ? place_among(entry->index, indices, *completed, &start)
                                      : entry->index;
        int code = place == NOT_DONE ? MPI_ERR_PENDING
                   : mixed           ? statuses[place].MPI_ERROR
                                     : MPI_SUCCESS;
        if (code != MPI_ERR_PENDING)
            complete(&call, entry, code == MPI_SUCCESS ? &statuses[place] : NULL);
    }
    return call.bytes;
}

HOT_INLINE int end_many(struct call *call, bool blocks, struct claims *claims, int result,
                        const int *flag, const int *completed, const int *indices,
                        struct statuses statuses) {
    if (!flag && !completed &&
        LIKELY(result == MPI_SUCCESS && statuses.given_to_mpi != MPI_STATUSES_IGNORE)) {
        for (; claims->first; release_first(call, claims))
            complete(call, claims->first, &statuses.given_to_mpi[claims->first->index]);
    } else if (claims->first) {
        call->bytes =
            complete_many(*call, *claims, result, flag, completed, indices, statuses.given_to_mpi);
    }
    if (UNLIKELY(statuses.allocated))
        free(statuses.allocated);
    return end(call, blocks, result);
}

HOT_INLINE int body_Wait(struct call *call, MPI_Request *request, MPI_Status *status) {
    struct claims claims = claim(call, 1, request);
    MPI_Status own;
    status = one_status(&claims, status, &own);
    return end_one(call, true, &claims, NEXT(Wait)(request, status), NULL, NULL, status);
}
CALL_WRAPPERS(Wait, (MPI_Request * request, MPI_Status *status), request, status)

HOT_INLINE int body_Test(struct call *call, MPI_Request *request, int *flag, MPI_Status *status) {
    struct claims claims = claim(call, 1, request);
    MPI_Status own;
    status = one_status(&claims, status, &own);
    return end_one(call, false, &claims, NEXT(Test)(request, flag, status), flag, NULL, status);
}
CALL_WRAPPERS(Test, (MPI_Request * request, int *flag, MPI_Status *status), request, flag, status)

HOT_INLINE int body_Waitany(struct call *call, int count, MPI_Request requests[], int *index,
                            MPI_Status *status) {
    struct claims claims = claim(call, count, requests);
    MPI_Status own;
    status = one_status(&claims, status, &own);
    return end_one(call, true, &claims, NEXT(Waitany)(count, requests, index, status), NULL, index,
                   status);
}
CALL_WRAPPERS(Waitany, (int count, MPI_Request requests[], int *index, MPI_Status *status), count,
              requests, index, status)

HOT_INLINE int body_Testany(struct call *call, int count, MPI_Request requests[], int *index,
                            int *flag, MPI_Status *status) {
    struct claims claims = claim(call, count, requests);
    MPI_Status own;
    status = one_status(&claims, status, &own);
    return end_one(call, false, &claims, NEXT(Testany)(count, requests, index, flag, status), flag,
                   index, status);
}
CALL_WRAPPERS(Testany,
              (int count, MPI_Request requests[], int *index, int *flag, MPI_Status *status), count,
              requests, index, flag, status)

HOT_INLINE int body_Waitall(struct call *call, int count, MPI_Request requests[],
                            MPI_Status *given) {
    struct claims claims = claim(call, count, requests);
    MPI_Status own[ON_STACK];
    struct statuses statuses = many_statuses(&claims, count, given, own);
    int result = NEXT(Waitall)(count, requests, statuses.given_to_mpi);
    return end_many(call, true, &claims, result, NULL, NULL, NULL, statuses);
}
CALL_WRAPPERS(Waitall, (int count, MPI_Request requests[], MPI_Status *given), count, requests,
              given)

HOT_INLINE int body_Testall(struct call *call, int count, MPI_Request requests[], int *flag,
                            MPI_Status *given) {
    struct claims claims = claim(call, count, requests);
    MPI_Status own[ON_STACK];
    struct statuses statuses = many_statuses(&claims, count, given, own);
    int result = NEXT(Testall)(count, requests, flag, statuses.given_to_mpi);
    return end_many(call, false, &claims, result, flag, NULL, NULL, statuses);
}
CALL_WRAPPERS(Testall, (int count, MPI_Request requests[], int *flag, MPI_Status *given), count,
              requests, flag, given)

HOT_INLINE int body_Waitsome(struct call *call, int count, MPI_Request requests[], int *completed,
                             int indices[], MPI_Status *given) {
    struct claims claims = claim(call, count, requests);
    MPI_Status own[ON_STACK];
    struct statuses statuses = many_statuses(&claims, count, given, own);
    int result = NEXT(Waitsome)(count, requests, completed, indices, statuses.given_to_mpi);
    return end_many(call, true, &claims, result, NULL, completed, indices, statuses);
}
CALL_WRAPPERS(Waitsome,
              (int count, MPI_Request requests[], int *completed, int indices[], MPI_Status *given),
              count, requests, completed, indices, given)

HOT_INLINE int body_Testsome(struct call *call, int count, MPI_Request requests[], int *completed,
                             int indices[], MPI_Status *given) {
    struct claims claims = claim(call, count, requests);
    MPI_Status own[ON_STACK];
    struct statuses statuses = many_statuses(&claims, count, given, own);
    int result = NEXT(Testsome)(count, requests, completed, indices, statuses.given_to_mpi);
    return end_many(call, false, &claims, result, NULL, completed, indices, statuses);
}
CALL_WRAPPERS(Testsome,
              (int count, MPI_Request requests[], int *completed, int indices[], MPI_Status *given),
              count, requests, completed, indices, given)

HOT_INLINE int body_Request_free(struct call *call, MPI_Request *request) {
    struct claims claims = claim(call, 1, request);
    struct tracked *entry = claims.first;
    if (entry && entry->active &&
        (entry->kind == TRACKED_RECEIVE || entry->kind == TRACKED_EXCHANGE)) {
        MPI_Status status;
        int done = 0;
        if (PMPI(Request_get_status)(*request, &done, &status) == MPI_SUCCESS && done)
            complete(call, entry, &status);
        else
            call_warn("a receive was freed before it completed; MPI does not tell what it gets, so "
                      "that is not counted");
    }
    int result = NEXT(Request_free)(request);
    if (entry)
        release_first(call, &claims);
    return end(call, false, result);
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
    for (int start = 0; claims->first; release_first(call, claims)) {
        struct tracked *entry = claims->first;
        int place = !done     ? NOT_DONE
                    : indices ? place_among(entry->index, indices, done, &start)
                              : entry->index;
        if (place != NOT_DONE && statuses.given_to_mpi != MPI_STATUSES_IGNORE &&
            is_used_up(entry, claims->requests[entry->index]))
            complete(call, entry, &statuses.given_to_mpi[place]);
    }
    if (UNLIKELY(statuses.allocated))
        free(statuses.allocated);
    return end(call, false, result);
}

HOT_INLINE int body_Request_get_status(struct call *call, MPI_Request request, int *flag,
                                       MPI_Status *given) {
    struct claims claims = claim(call, 1, &request);
    MPI_Status own;
    struct statuses status = {one_status(&claims, given, &own), NULL};
    int result = NEXT(Request_get_status)(request, flag, status.given_to_mpi);
    return end_asking(call, &claims, result, result == MPI_SUCCESS && *flag, NULL, status);
}
CALL_WRAPPERS(Request_get_status, (MPI_Request request, int *flag, MPI_Status *given), request,
              flag, given)

#ifdef HAS_Request_get_status_any

HOT_INLINE int body_Request_get_status_any(struct call *call, int count,
                                           const MPI_Request requests[], int *index, int *flag,
                                           MPI_Status *given) {
    struct claims claims = claim(call, count, requests);
    MPI_Status own;
    struct statuses status = {one_status(&claims, given, &own), NULL};
    int result = NEXT(Request_get_status_any)(count, requests, index, flag, status.given_to_mpi);
    return end_asking(call, &claims, result, result == MPI_SUCCESS && *flag, index, status);
}
CALL_WRAPPERS(Request_get_status_any,
              (int count, const MPI_Request requests[], int *index, int *flag, MPI_Status *given),
              count, requests, index, flag, given)

HOT_INLINE int body_Request_get_status_all(struct call *call, int count,
                                           const MPI_Request requests[], int *flag,
                                           MPI_Status *given) {
    struct claims claims = claim(call, count, requests);
    MPI_Status own[ON_STACK];
    struct statuses statuses = many_statuses(&claims, count, given, own);
    int result = NEXT(Request_get_status_all)(count, requests, flag, statuses.given_to_mpi);
    return end_asking(call, &claims, result, result == MPI_SUCCESS && *flag ? count : 0, NULL,
                      statuses);
}
CALL_WRAPPERS(Request_get_status_all,
              (int count, const MPI_Request requests[], int *flag, MPI_Status *given), count,
              requests, flag, given)

HOT_INLINE int body_Request_get_status_some(struct call *call, int count,
                                            const MPI_Request requests[], int *done, int indices[],
                                            MPI_Status *given) {
    struct claims claims = claim(call, count, requests);
    MPI_Status own[ON_STACK];
    struct statuses statuses = many_statuses(&claims, count, given, own);
    int result =
        NEXT(Request_get_status_some)(count, requests, done, indices, statuses.given_to_mpi);
    return end_asking(call, &claims, result, result == MPI_SUCCESS ? *done : 0, indices, statuses);
}
CALL_WRAPPERS(Request_get_status_some,
              (int count, const MPI_Request requests[], int *done, int indices[],
               MPI_Status *given),
              count, requests, done, indices, given)

#endif

HOT_INLINE void start(struct call *call, struct tracked *entry) {
    entry->active = true;
    entry->posted_ticks = call->node->entered_ticks;
    if (entry->kind == TRACKED_SEND)
        call_report(call, RANKTAP_SENT, entry->peer, entry->bytes_out, 0, NULL);
    else if (entry->kind == TRACKED_COLLECTIVE)
        collective_now(call, (struct moved){entry->bytes_out, entry->bytes_in});
}

static void warn_of_unknown_request(void) {
    static bool warned;
    if (!__atomic_exchange_n(&warned, true, __ATOMIC_RELAXED))
        call_warn("the bytes of persistent requests that were made before the config was added, or "
                  "by an MPIX_ call, are not counted");
}

HOT_INLINE int end_start(struct call *call, struct claims *claims, int result, int count) {
    for (; claims->first; release_first(call, claims), count--) {
        /* Open MPI may give a request a new handle when it is started again. */
        uint64_t key = REQUEST_KEY(claims->requests[claims->first->index]);
        if (claims->first->key != key)
            tracked_rename(claims->first, key);
        if (result == MPI_SUCCESS)
            start(call, claims->first);
    }
    if (call->counts && result == MPI_SUCCESS && count > 0)
        warn_of_unknown_request();
    return end(call, false, result);
}

HOT_INLINE int body_Start(struct call *call, MPI_Request *request) {
    struct claims claims = claim(call, 1, request);
    return end_start(call, &claims, NEXT(Start)(request), 1);
}
CALL_WRAPPERS(Start, (MPI_Request * request), request)

HOT_INLINE int body_Startall(struct call *call, int count, MPI_Request requests[]) {
    struct claims claims = claim(call, count, requests);
    return end_start(call, &claims, NEXT(Startall)(count, requests), count);
}
CALL_WRAPPERS(Startall, (int count, MPI_Request requests[]), count, requests)

/* The calls that complete requests. */
#include "job/mpi/claims.h"

/* A call that completes at most one request. `flag` and `index` are its outputs, if it has them. */
HOT_INLINE int end_one(struct call *call, bool blocks, struct claims *claims, int result,
                       const int *flag, const int *index, const MPI_Status *status) {
    bool ends_wait = result != MPI_SUCCESS || !flag || *flag;
    WATCHED(watch_tested(call, ends_wait, false));

    /* After an error the outputs may be unset, unless the error is the request's own. */
    bool done = claims->first && (LIKELY(result == MPI_SUCCESS) || claims_request_failed(result)) &&
                (!flag || *flag);

    for (; claims->first; claims_release_first(call, claims)) {
        if (done && (!index || *index == claims->first->index))
            claims_finish(call, claims->first, status, result);
    }

    if (ends_wait)
        call_take_posted_bytes(call);
    return claims_end(call, blocks, result);
}

/* Finishes the requests of a call that may have completed only some, and returns the call's bytes.
 * `completed` is NULL for Waitall and Testall. */
HOT_INLINE uint64_t complete_many(struct call call, struct claims claims, int result,
                                  const int *flag, const int *completed, const int *indices,
                                  const MPI_Status *statuses) {
    bool each_has_code = result != MPI_SUCCESS && error_has_class(result, MPI_ERR_IN_STATUS);
    bool known = statuses && (each_has_code || (result == MPI_SUCCESS && (!flag || *flag)));

    for (int start = 0; claims.first; claims_release_first(&call, &claims)) {
        struct tracked *entry = claims.first;

        /* A plain request that is still there has not completed, which spares most searches. */
        bool pending = !entry->persistent && claims.requests[entry->index] != MPI_REQUEST_NULL;
        if (!known || pending)
            continue;

        int place = completed ? claims_place_among(entry->index, indices, *completed, &start)
                              : entry->index;
        if (place == NOT_DONE)
            continue;

        int code = each_has_code ? statuses[place].MPI_ERROR : MPI_SUCCESS;
        if (code != MPI_ERR_PENDING)
            claims_finish(&call, entry, &statuses[place], code);
    }

    return call.bytes;
}

/* Once for each kind of wrapper, so that the lean ones need not ask about traces. */
#define DEFINE_COMPLETE_MANY(name, is_lean, is_watched)                                         \
    OUT_OF_LINE static uint64_t name(struct call call, struct claims claims, int result,        \
                                     const int *flag, const int *completed, const int *indices, \
                                     const MPI_Status *statuses) {                              \
        call.lean = is_lean;                                                                    \
        call.watches &= (is_watched);                                                           \
        return complete_many(call, claims, result, flag, completed, indices, statuses);         \
    }
DEFINE_COMPLETE_MANY(complete_many_lean, true, false)
DEFINE_COMPLETE_MANY(complete_many_watched, true, true)
DEFINE_COMPLETE_MANY(complete_many_general, false, true)

HOT_INLINE int end_many(struct call *call, bool blocks, struct claims *claims, int result,
                        const int *flag, const int *completed, const int *indices,
                        struct statuses statuses) {
    const int *outcome = flag ? flag : completed;
    bool ends_wait = result != MPI_SUCCESS || blocks || (outcome && *outcome);
    WATCHED(watch_tested(call, ends_wait, flag));

    if (!flag && !completed && LIKELY(result == MPI_SUCCESS && statuses.filled)) {
        for (; claims->first; claims_release_first(call, claims))
            claims_complete(call, claims->first, &statuses.given_to_mpi[claims->first->index]);
    } else if (claims->first) {
        const MPI_Status *filled = statuses.filled ? statuses.given_to_mpi : NULL;
        __typeof__(&complete_many_lean) lean =
            call->watches ? complete_many_watched : complete_many_lean;
        call->bytes = (call->lean ? lean : complete_many_general)(*call, *claims, result, flag,
                                                                  completed, indices, filled);
    }

    if (UNLIKELY(statuses.allocated))
        free(statuses.allocated);
    if (ends_wait)
        call_take_posted_bytes(call);
    return claims_end(call, blocks, result);
}

HOT_INLINE int body_Wait(struct call *call, MPI_Request *request, MPI_Status *status) {
    WATCHED((void)watch_enter(call, WATCH_IN_WAIT_ALL));
    struct claims claims = claims_take(call, 1, request);
    MPI_Status own;
    status = claims_one_status(&claims, status, &own);
    return end_one(call, true, &claims, CALL_MPI(call, Wait, request, status), NULL, NULL, status);
}
CALL_WRAPPERS(Wait, (MPI_Request * request, MPI_Status *status), request, status)

HOT_INLINE int body_Test(struct call *call, MPI_Request *request, int *flag, MPI_Status *status) {
    struct claims claims = claims_take(call, 1, request);
    MPI_Status own;
    status = claims_one_status(&claims, status, &own);
    return end_one(call, false, &claims, CALL_MPI(call, Test, request, flag, status), flag, NULL,
                   status);
}
CALL_WRAPPERS(Test, (MPI_Request * request, int *flag, MPI_Status *status), request, flag, status)

HOT_INLINE int body_Waitany(struct call *call, int count, MPI_Request requests[], int *index,
                            MPI_Status *status) {
    WATCHED((void)watch_enter(call, WATCH_IN_WAIT_ANY));
    struct claims claims = claims_take(call, count, requests);
    MPI_Status own;
    status = claims_one_status(&claims, status, &own);
    return end_one(call, true, &claims, CALL_MPI(call, Waitany, count, requests, index, status),
                   NULL, index, status);
}
CALL_WRAPPERS(Waitany, (int count, MPI_Request requests[], int *index, MPI_Status *status), count,
              requests, index, status)

HOT_INLINE int body_Testany(struct call *call, int count, MPI_Request requests[], int *index,
                            int *flag, MPI_Status *status) {
    struct claims claims = claims_take(call, count, requests);
    MPI_Status own;
    status = claims_one_status(&claims, status, &own);
    return end_one(call, false, &claims,
                   CALL_MPI(call, Testany, count, requests, index, flag, status), flag, index,
                   status);
}
CALL_WRAPPERS(Testany,
              (int count, MPI_Request requests[], int *index, int *flag, MPI_Status *status), count,
              requests, index, flag, status)

HOT_INLINE int body_Waitall(struct call *call, int count, MPI_Request requests[],
                            MPI_Status *given) {
    WATCHED((void)watch_enter(call, WATCH_IN_WAIT_ALL));
    struct claims claims = claims_take(call, count, requests);
    MPI_Status own[ON_STACK];
    struct statuses statuses = claims_many_statuses(&claims, count, given, own);
    int result = CALL_MPI(call, Waitall, count, requests, statuses.given_to_mpi);
    return end_many(call, true, &claims, result, NULL, NULL, NULL, statuses);
}
CALL_WRAPPERS(Waitall, (int count, MPI_Request requests[], MPI_Status *given), count, requests,
              given)

HOT_INLINE int body_Testall(struct call *call, int count, MPI_Request requests[], int *flag,
                            MPI_Status *given) {
    struct claims claims = claims_take(call, count, requests);
    MPI_Status own[ON_STACK];
    struct statuses statuses = claims_many_statuses(&claims, count, given, own);
    int result = CALL_MPI(call, Testall, count, requests, flag, statuses.given_to_mpi);
    return end_many(call, false, &claims, result, flag, NULL, NULL, statuses);
}
CALL_WRAPPERS(Testall, (int count, MPI_Request requests[], int *flag, MPI_Status *given), count,
              requests, flag, given)

HOT_INLINE int body_Waitsome(struct call *call, int count, MPI_Request requests[], int *completed,
                             int indices[], MPI_Status *given) {
    WATCHED((void)watch_enter(call, WATCH_IN_WAIT_ANY));
    struct claims claims = claims_take(call, count, requests);
    MPI_Status own[ON_STACK];
    struct statuses statuses = claims_many_statuses(&claims, count, given, own);
    int result =
        CALL_MPI(call, Waitsome, count, requests, completed, indices, statuses.given_to_mpi);
    return end_many(call, true, &claims, result, NULL, completed, indices, statuses);
}
CALL_WRAPPERS(Waitsome,
              (int count, MPI_Request requests[], int *completed, int indices[], MPI_Status *given),
              count, requests, completed, indices, given)

HOT_INLINE int body_Testsome(struct call *call, int count, MPI_Request requests[], int *completed,
                             int indices[], MPI_Status *given) {
    struct claims claims = claims_take(call, count, requests);
    MPI_Status own[ON_STACK];
    struct statuses statuses = claims_many_statuses(&claims, count, given, own);
    int result =
        CALL_MPI(call, Testsome, count, requests, completed, indices, statuses.given_to_mpi);
    return end_many(call, false, &claims, result, NULL, completed, indices, statuses);
}
CALL_WRAPPERS(Testsome,
              (int count, MPI_Request requests[], int *completed, int indices[], MPI_Status *given),
              count, requests, completed, indices, given)

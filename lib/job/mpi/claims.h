/* What the wrappers of request calls share: claiming the tracked requests, and finishing them. */
#pragma once

#include "job/mpi/mixed_requests.h"
#include "job/mpi/p2p.h"
#include "job/mpi/posts.h"
#include "job/mpi/watch.h"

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

HOT_INLINE struct claims claims_take(const struct call *call, int count,
                                     const MPI_Request *requests) {
    struct claims claims = {NULL, requests};
    if (UNLIKELY(!call->counts || !requests))
        return claims;
    if (HAS_MIXED_REQUESTS(call))
        mixed_requests_begin(call->node, count, requests);

    tracked_lock();
    for (int i = count; i-- > 0;) {
        struct tracked *entry = tracked_find(REQUEST_KEY(requests[i]));
        WATCHED(watch_stamp(entry, requests[i]));
        if (entry) {
            entry->claimed = true;
            entry->index = i;
            entry->next_claimed = claims.first;
            claims.first = entry;
        }
    }
    tracked_unlock();

    return claims;
}

/* For the rarer kinds of request. Returns the call's bytes, with this request's. */
uint64_t claims_count_other(struct call call, const struct tracked *entry,
                            const MPI_Status *status);

/* Whether the error of a call that completes one request is that request's own, and so has ended
 * it. The other errors refuse the call's arguments, and leave its requests as they were. */
bool claims_request_failed(int result);

/* `code` is the request's own result. A failed one moved nothing, and its status may be unset. */
HOT_INLINE void claims_finish(struct call *call, struct tracked *entry, const MPI_Status *status,
                              int code) {
    if (UNLIKELY(!entry->active))
        return;

    uint64_t before = call->bytes;
    entry->active = false;
    WATCHED(watch_complete(entry, code == MPI_SUCCESS ? status : NULL));
    if (HAS_MIXED_REQUESTS(call))
        call->bytes_node = mixed_requests_node_of(call->node, entry->index);
    TRACED(traced_set_request_envelope(entry, code == MPI_SUCCESS ? status : NULL));

    if (LIKELY(code == MPI_SUCCESS && entry->kind == TRACKED_RECEIVE && !entry->wildcard))
        p2p_complete_receive(call, entry, status, entry->peer);
    else if (code == MPI_SUCCESS && (entry->kind == TRACKED_NOTHING || entry->kind == TRACKED_SEND))
        call->bytes += entry->bytes_out + entry->bytes_in; /* Counted when it was posted. */
    else if (code == MPI_SUCCESS)
        call->bytes = claims_count_other(*call, entry, status);
    else
        posts_take_back(entry);

    TRACED(traced_complete(entry, status, code, call->bytes - before));
}

HOT_INLINE void claims_complete(struct call *call, struct tracked *entry,
                                const MPI_Status *status) {
    claims_finish(call, entry, status, MPI_SUCCESS);
}

/* Gives up the first claim. MPI sets the requests that are gone to MPI_REQUEST_NULL, whether they
 * succeeded or not. */
HOT_INLINE void claims_release_first(const struct call *call, struct claims *claims) {
    struct tracked *entry = claims->first;
    bool gone = claims->requests[entry->index] == MPI_REQUEST_NULL;
    claims->first = entry->next_claimed;

    if (UNLIKELY(entry->has_group) && gone)
        PMPI(Group_free)(&entry->partners.group);
    if (gone) {
        TRACED(traced_release(entry));
        WATCHED(watch_release(entry));
    }

    tracked_lock();
    entry->claimed = false;
    if (LIKELY(gone))
        tracked_remove(entry);
    tracked_unlock();
}

HOT_INLINE int claims_end(const struct call *call, bool blocks, int result) {
    if (blocks)
        call_end_waiting(call);
    else
        call_end(call);

    if (HAS_MIXED_REQUESTS(call))
        mixed_requests_end(call->node);
    return result;
}

/* MPI_STATUS_IGNORE and MPI_STATUSES_IGNORE may differ, so each has its function. */
HOT_INLINE MPI_Status *claims_one_status(const struct claims *claims, MPI_Status *given,
                                         MPI_Status *own) {
    return claims->first && given == MPI_STATUS_IGNORE ? own : given;
}

/* NULL after a warning. */
MPI_Status *claims_allocate_statuses(int count);

struct statuses {
    MPI_Status *given_to_mpi, *allocated;
    bool filled; /* False only if memory ran out, or nothing is tracked. */
};

HOT_INLINE struct statuses claims_many_statuses(const struct claims *claims, int count,
                                                MPI_Status *given, MPI_Status *own) {
    if (!claims->first || given != MPI_STATUSES_IGNORE)
        return (struct statuses){given, NULL, claims->first != NULL};
    if (LIKELY(count <= ON_STACK))
        return (struct statuses){own, NULL, true};

    MPI_Status *allocated = claims_allocate_statuses(count);
    return (struct statuses){allocated ? allocated : given, allocated, allocated != NULL};
}

/* Where the status of a request lies among those that Waitsome or Testsome packed. MPIs list the
 * indices in rising order, so the search starts where the last one ended. */
int claims_place_among(int index, const int *indices, int count, int *start);

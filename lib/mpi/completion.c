/* The calls that start, complete and free requests. */
#include "mpi/collectives.h"
#include "mpi/p2p.h"
#include "mpi/transfers.h"

#include <stdlib.h>

enum { ON_STACK = 64 };

/* The tracked entries of one call's requests, by position. */
struct claims {
    int count; /* 0 if none of them is tracked. */
    const MPI_Request *requests;
    struct tracked **entries;
    MPI_Status *statuses; /* Room for those that the program ignores. */
    struct tracked *few_entries[ON_STACK];
    MPI_Status few_statuses[ON_STACK];
};

OUT_OF_LINE static bool allocate(struct claims *claims, int count) {
    int saved_errno = errno;
    claims->entries = malloc((size_t)count * (sizeof(struct tracked *) + sizeof(MPI_Status)));
    claims->statuses = claims->entries ? (MPI_Status *)(claims->entries + count) : NULL;
    if (!claims->entries)
        call_warn("memory ran out, so some messages are not counted");
    errno = saved_errno;
    return claims->entries != NULL;
}

HOT_INLINE void claim(struct claims *claims, struct call *call, int count,
                      const MPI_Request *requests) {
    claims->count = 0;
    claims->requests = requests;
    claims->entries = claims->few_entries;
    claims->statuses = claims->few_statuses;
    if (!call->counts || !requests || (UNLIKELY(count > ON_STACK) && !allocate(claims, count)))
        return;
    tracked_lock();
    for (int i = 0; i < count; i++) {
        struct tracked *entry = claims->entries[i] = tracked_find(REQUEST_KEY(requests[i]));
        if (entry) {
            entry->claimed = true;
            claims->count = count;
        }
    }
    tracked_unlock();
}

/* MPI_STATUS_IGNORE and MPI_STATUSES_IGNORE may differ, so the caller says which is meant. */
HOT_INLINE MPI_Status *filled(struct claims *claims, MPI_Status *given, const MPI_Status *ignore) {
    return claims->count && given == ignore ? claims->statuses : given;
}

/* Returns the call's bytes, with this request's. */
OUT_OF_LINE static uint64_t complete_other(struct call call, const struct tracked *entry,
                                           const MPI_Status *status) {
    if (entry->kind == TRACKED_EXCHANGE)
        p2p_complete_exchange(&call, entry, status);
    else if (entry->kind == TRACKED_READ || entry->kind == TRACKED_WRITE)
        file_io_complete(&call, entry->kind, entry->bytes_in, status);
    else
        call.bytes += entry->bytes_out + entry->bytes_in; /* Counted when it was started. */
    return call.bytes;
}

/* `status` is NULL if the request failed. */
HOT_INLINE void complete(struct call *call, struct claims *claims, int index,
                         const MPI_Status *status) {
    struct tracked *entry = index >= 0 && index < claims->count ? claims->entries[index] : NULL;
    if (!entry || !entry->active)
        return;
    entry->active = false;
    if (LIKELY(status && entry->kind == TRACKED_RECEIVE))
        p2p_complete_receive(call, entry, status);
    else if (status)
        call->bytes = complete_other(*call, entry, status);
}

/* MPI sets the requests that are gone to MPI_REQUEST_NULL, whether they succeeded or not. */
HOT_INLINE void release(struct claims *claims) {
    if (claims->count)
        tracked_lock();
    for (int i = 0; i < claims->count; i++) {
        struct tracked *entry = claims->entries[i];
        if (!entry)
            continue;
        entry->claimed = false;
        if (claims->requests[i] != MPI_REQUEST_NULL)
            continue;
        MPI_Group group = entry->group;
        bool has_group = entry->has_group;
        tracked_remove(entry);
        if (UNLIKELY(has_group)) { /* Not under our lock: MPI may hold its own and call back. */
            tracked_unlock();
            PMPI(Group_free)(&group);
            tracked_lock();
        }
    }
    if (claims->count)
        tracked_unlock();
    if (UNLIKELY(claims->entries != claims->few_entries))
        free(claims->entries);
}

static bool has_class(int code, int wanted) {
    int found = MPI_SUCCESS;
    return PMPI(Error_class)(code, &found) == MPI_SUCCESS && found == wanted;
}

/* `indices` is NULL where the statuses line up with the requests. */
OUT_OF_LINE static void complete_with_errors(struct call call, struct claims *claims, int count,
                                             const int *indices, const MPI_Status *statuses) {
    for (int i = 0; i < count; i++) {
        int code = statuses[i].MPI_ERROR;
        if (code != MPI_ERR_PENDING)
            complete(&call, claims, indices ? indices[i] : i,
                     code == MPI_SUCCESS ? &statuses[i] : NULL);
    }
}

HOT_INLINE void end(const struct call *call, bool blocks) {
    if (blocks)
        call_end_waiting(call);
    else
        call_end(call);
}

HOT_INLINE int end_one(struct call *call, bool blocks, struct claims *claims, int result,
                       const int *flag, const int *index, const MPI_Status *status) {
    /* After an error the outputs may be unset, unless the error is the request's own. */
    if (claims->count && (result == MPI_SUCCESS || has_class(result, MPI_ERR_TRUNCATE)) &&
        (!flag || *flag))
        complete(call, claims, index ? *index : 0, result == MPI_SUCCESS ? status : NULL);
    release(claims);
    end(call, blocks);
    return result;
}

HOT_INLINE int end_many(struct call *call, bool blocks, struct claims *claims, int result,
                        const int *flag, const int *completed, const int *indices,
                        const MPI_Status *statuses) {
    if (claims->count && LIKELY(result == MPI_SUCCESS)) {
        int count = completed ? *completed : !flag || *flag ? claims->count : 0;
        for (int i = 0; i < count; i++)
            complete(call, claims, indices ? indices[i] : i, &statuses[i]);
    } else if (claims->count && has_class(result, MPI_ERR_IN_STATUS)) {
        complete_with_errors(*call, claims, completed ? *completed : claims->count, indices,
                             statuses);
    }
    release(claims);
    end(call, blocks);
    return result;
}

int wrap_Wait(MPI_Request *request, MPI_Status *status) {
    struct call call = CALL_BEGIN(Wait);
    struct claims claims;
    claim(&claims, &call, 1, request);
    status = filled(&claims, status, MPI_STATUS_IGNORE);
    return end_one(&call, true, &claims, NEXT(Wait)(request, status), NULL, NULL, status);
}

int wrap_Test(MPI_Request *request, int *flag, MPI_Status *status) {
    struct call call = CALL_BEGIN(Test);
    struct claims claims;
    claim(&claims, &call, 1, request);
    status = filled(&claims, status, MPI_STATUS_IGNORE);
    return end_one(&call, false, &claims, NEXT(Test)(request, flag, status), flag, NULL, status);
}

int wrap_Waitany(int count, MPI_Request requests[], int *index, MPI_Status *status) {
    struct call call = CALL_BEGIN(Waitany);
    struct claims claims;
    claim(&claims, &call, count, requests);
    status = filled(&claims, status, MPI_STATUS_IGNORE);
    return end_one(&call, true, &claims, NEXT(Waitany)(count, requests, index, status), NULL, index,
                   status);
}

int wrap_Testany(int count, MPI_Request requests[], int *index, int *flag, MPI_Status *status) {
    struct call call = CALL_BEGIN(Testany);
    struct claims claims;
    claim(&claims, &call, count, requests);
    status = filled(&claims, status, MPI_STATUS_IGNORE);
    return end_one(&call, false, &claims, NEXT(Testany)(count, requests, index, flag, status), flag,
                   index, status);
}

int wrap_Waitall(int count, MPI_Request requests[], MPI_Status *statuses) {
    struct call call = CALL_BEGIN(Waitall);
    struct claims claims;
    claim(&claims, &call, count, requests);
    statuses = filled(&claims, statuses, MPI_STATUSES_IGNORE);
    return end_many(&call, true, &claims, NEXT(Waitall)(count, requests, statuses), NULL, NULL,
                    NULL, statuses);
}

int wrap_Testall(int count, MPI_Request requests[], int *flag, MPI_Status *statuses) {
    struct call call = CALL_BEGIN(Testall);
    struct claims claims;
    claim(&claims, &call, count, requests);
    statuses = filled(&claims, statuses, MPI_STATUSES_IGNORE);
    return end_many(&call, false, &claims, NEXT(Testall)(count, requests, flag, statuses), flag,
                    NULL, NULL, statuses);
}

int wrap_Waitsome(int count, MPI_Request requests[], int *completed, int indices[],
                  MPI_Status *statuses) {
    struct call call = CALL_BEGIN(Waitsome);
    struct claims claims;
    claim(&claims, &call, count, requests);
    statuses = filled(&claims, statuses, MPI_STATUSES_IGNORE);
    return end_many(&call, true, &claims,
                    NEXT(Waitsome)(count, requests, completed, indices, statuses), NULL, completed,
                    indices, statuses);
}

int wrap_Testsome(int count, MPI_Request requests[], int *completed, int indices[],
                  MPI_Status *statuses) {
    struct call call = CALL_BEGIN(Testsome);
    struct claims claims;
    claim(&claims, &call, count, requests);
    statuses = filled(&claims, statuses, MPI_STATUSES_IGNORE);
    return end_many(&call, false, &claims,
                    NEXT(Testsome)(count, requests, completed, indices, statuses), NULL, completed,
                    indices, statuses);
}

int wrap_Request_free(MPI_Request *request) {
    struct call call = CALL_BEGIN(Request_free);
    struct claims claims;
    claim(&claims, &call, 1, request);
    const struct tracked *entry = claims.count ? claims.entries[0] : NULL;
    if (entry && entry->active &&
        (entry->kind == TRACKED_RECEIVE || entry->kind == TRACKED_EXCHANGE)) {
        int done = 0;
        if (PMPI(Request_get_status)(*request, &done, claims.statuses) == MPI_SUCCESS && done)
            complete(&call, &claims, 0, claims.statuses);
        else
            call_warn("a receive was freed before it completed; MPI does not tell what it gets, so "
                      "that is not counted");
    }
    int result = NEXT(Request_free)(request);
    release(&claims);
    call_end(&call);
    return result;
}

static void start(struct call *call, MPI_Request request) {
    static bool warned;
    tracked_lock();
    struct tracked *entry = tracked_find(REQUEST_KEY(request));
    tracked_unlock();
    if (!entry) {
        if (!__atomic_exchange_n(&warned, true, __ATOMIC_RELAXED))
            call_warn("the bytes of persistent requests that were made before the config was "
                      "added, or by an MPIX_ call, are not counted");
        return;
    }
    entry->active = true;
    entry->posted_ticks = call->node->entered_ticks;
    if (entry->kind == TRACKED_SEND)
        call_report(call, RANKTAP_SENT, entry->peer, entry->bytes_out, 0, 0);
    else if (entry->kind == TRACKED_COLLECTIVE)
        collective_now(call, (struct moved){entry->bytes_out, entry->bytes_in});
}

/* Open MPI may give a request a new handle when it is started again. */
static int end_start(struct call *call, struct claims *claims, int result, int count) {
    tracked_lock();
    for (int i = 0; i < claims->count; i++) {
        if (claims->entries[i] && claims->requests[i] != MPI_REQUEST_NULL)
            tracked_rename(claims->entries[i], REQUEST_KEY(claims->requests[i]));
    }
    tracked_unlock();
    release(claims);
    for (int i = 0; call->counts && result == MPI_SUCCESS && i < count; i++)
        start(call, claims->requests[i]);
    call_end(call);
    return result;
}

int wrap_Start(MPI_Request *request) {
    struct call call = CALL_BEGIN(Start);
    struct claims claims;
    claim(&claims, &call, 1, request);
    return end_start(&call, &claims, NEXT(Start)(request), 1);
}

int wrap_Startall(int count, MPI_Request requests[]) {
    struct call call = CALL_BEGIN(Startall);
    struct claims claims;
    claim(&claims, &call, count, requests);
    return end_start(&call, &claims, NEXT(Startall)(count, requests), count);
}

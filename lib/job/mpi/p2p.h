/* Point-to-point calls. A send counts when it is posted, a receive when it completes. */
#pragma once

#include "job/mpi/call.h"
#include "job/mpi/communicators.h"
#include "job/mpi/sizes.h"
#include "job/mpi/traced.h"

HOT_INLINE void p2p_send(struct call *call, MPI_Count count, MPI_Datatype type, int destination,
                         int tag, MPI_Comm comm) {
    TRACED(traced_set_envelope(comm, tag));
    if (LIKELY(destination != MPI_PROC_NULL))
        call_report(call, RANKTAP_SENT, communicator_world_rank(comm, destination),
                    bytes_of(count, type), 0, NULL);
}

HOT_INLINE void p2p_receive(struct call *call, int source, MPI_Comm comm,
                            const MPI_Status *status) {
    if (source == MPI_PROC_NULL)
        return;

    uint64_t sent = call->bytes;
    TRACED(traced_set_envelope(comm, status->MPI_TAG));
    call_report(call, RANKTAP_RECEIVED, communicator_world_rank(comm, status->MPI_SOURCE), 0,
                status_bytes(status), NULL);
    TRACED(traced_receive(comm, status, call->bytes - sent));
}

/* The general form of what follows. `bytes` is the posted size. */
void p2p_track_receive(MPI_Request request, enum tracked_kind kind, int source, MPI_Comm comm,
                       uint64_t posted_ticks, uint64_t bytes);

HOT_INLINE void p2p_post_receive(struct call *call, int source, MPI_Comm comm,
                                 MPI_Request request) {
    if (UNLIKELY(source < 0)) {
        p2p_track_receive(request, TRACKED_RECEIVE, source, comm, call->node->entered_ticks, 0);
        return;
    }

    int peer = communicator_world_rank(comm, source);

    tracked_lock();
    struct tracked *entry = tracked_add(REQUEST_KEY(request), TRACKED_RECEIVE);
    if (LIKELY(entry)) {
        entry->peer = peer;
        entry->posted_ticks = call->node->entered_ticks;
    }
    tracked_unlock();
    call->posted = entry;
}

static inline void p2p_post_exchange(struct call *call, MPI_Count count, MPI_Datatype type,
                                     int source, MPI_Comm comm, MPI_Request request) {
    if (source != MPI_PROC_NULL)
        p2p_track_receive(request, TRACKED_EXCHANGE, source, comm, call->node->entered_ticks,
                          bytes_of(count, type));
}

void p2p_send_init(MPI_Count count, MPI_Datatype type, int destination, MPI_Comm comm,
                   MPI_Request request);
void p2p_receive_init(int source, MPI_Comm comm, MPI_Request request);

/* A matched receive names no communicator, so its peer is noted at the probe. */
void p2p_match(bool matched, int source, MPI_Comm comm, const MPI_Message *message,
               const MPI_Status *status);
int p2p_take_match(const MPI_Message *message);
void p2p_receive_matched(struct call *call, int peer, const MPI_Status *status);
void p2p_post_matched(struct call *call, int peer, MPI_Request request);

int p2p_wildcard_peer(const struct tracked *entry, const MPI_Status *status);
void p2p_complete_exchange(struct call *call, const struct tracked *entry,
                           const MPI_Status *status);

HOT_INLINE void p2p_complete_receive(struct call *call, const struct tracked *entry,
                                     const MPI_Status *status, int peer) {
    if (LIKELY(!status_cancelled(status)))
        call_report(call, RANKTAP_RECEIVED, peer, 0, status_bytes(status), &entry->posted_ticks);
}

#include "job/mpi/p2p.h"

/* In place of a peer: the message is MPI_MESSAGE_NO_PROC. */
enum { NO_MESSAGE = RANKTAP_NO_PEER - 1 };

static void describe_source(struct tracked *fields, int source, MPI_Comm comm) {
    fields->wildcard = source == MPI_ANY_SOURCE;
    fields->peer = fields->wildcard ? RANKTAP_NO_PEER : communicator_world_rank(comm, source);
    if (fields->wildcard && comm != MPI_COMM_WORLD) {
        fields->partners = communicator_partners(comm);
        fields->has_group = true;
    }
}

void p2p_track_receive(MPI_Request request, enum tracked_kind kind, int source, MPI_Comm comm,
                       uint64_t posted_ticks, uint64_t bytes) {
    struct tracked fields = {
        .kind = (uint8_t)kind, .posted_ticks = posted_ticks, .bytes_in = bytes};
    if (source == MPI_PROC_NULL) /* Its status cannot be trusted to say so. */
        return;

    describe_source(&fields, source, comm);
    tracked_store(REQUEST_KEY(request), &fields);
}

void p2p_send_init(MPI_Count count, MPI_Datatype type, int destination, MPI_Comm comm,
                   MPI_Request request) {
    struct tracked fields = {.kind = TRACKED_NOTHING, .persistent = true};
    if (destination != MPI_PROC_NULL) {
        fields.kind = TRACKED_SEND;
        fields.peer = communicator_world_rank(comm, destination);
        fields.bytes_out = bytes_of(count, type);
    }

    tracked_store(REQUEST_KEY(request), &fields);
}

void p2p_receive_init(int source, MPI_Comm comm, MPI_Request request) {
    struct tracked fields = {.kind = TRACKED_NOTHING, .persistent = true};
    if (source != MPI_PROC_NULL) {
        fields.kind = TRACKED_RECEIVE;
        describe_source(&fields, source, comm);
    }

    tracked_store(REQUEST_KEY(request), &fields);
}

int p2p_wildcard_peer(const struct tracked *entry, const MPI_Status *status) {
    if (!entry->has_group)
        return status->MPI_SOURCE;
    return communicator_translate_partner(&entry->partners, status->MPI_SOURCE);
}

void p2p_complete_exchange(struct call *call, const struct tracked *entry,
                           const MPI_Status *status) {
    if (STATUS_OF_EXCHANGE_IS_FILLED)
        p2p_complete_receive(call, entry, status,
                             entry->wildcard ? p2p_wildcard_peer(entry, status) : entry->peer);
    else /* The program cannot know the size either. */
        call_report(call, RANKTAP_RECEIVED, entry->peer, 0, entry->bytes_in, NULL);
}

void p2p_match(bool matched, int source, MPI_Comm comm, const MPI_Message *message,
               const MPI_Status *status) {
    if (matched && source != MPI_PROC_NULL)
        tracked_store(OTHER_KEY(*message),
                      &(struct tracked){.kind = TRACKED_MATCH,
                                        .peer = communicator_world_rank(comm, status->MPI_SOURCE)});
}

int p2p_take_match(const MPI_Message *message) {
    if (!message || *message == MPI_MESSAGE_NO_PROC)
        return NO_MESSAGE;

    tracked_lock();
    struct tracked *entry = tracked_find(OTHER_KEY(*message));
    int peer = entry ? entry->peer : RANKTAP_NO_PEER;
    if (entry)
        tracked_remove(entry);
    tracked_unlock();

    return peer;
}

void p2p_receive_matched(struct call *call, int peer, const MPI_Status *status) {
    if (peer != NO_MESSAGE)
        call_report(call, RANKTAP_RECEIVED, peer, 0, status_bytes(status), NULL);
}

void p2p_post_matched(struct call *call, int peer, MPI_Request request) {
    if (peer != NO_MESSAGE)
        tracked_store(REQUEST_KEY(request),
                      &(struct tracked){.kind = TRACKED_RECEIVE,
                                        .peer = peer,
                                        .posted_ticks = call->node->entered_ticks});
}

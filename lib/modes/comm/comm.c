#include "modes/comm/comm.h"

#include <stdlib.h>

static const struct ranktap_option options[] = {
    {"comm.stats", RANKTAP_BOOL, NULL,
     "Messages, bytes, sizes and peers by region and MPI function, and the rank-to-rank matrix"},
    {"mpi.message.count", RANKTAP_BOOL, NULL,
     "The same measurements, with Caliper's columns of message counts"},
    {"mpi.message.size", RANKTAP_BOOL, NULL,
     "The same measurements, with Caliper's columns of message sizes"},
    {0}};

enum {
    BYTES = RANKTAP_KEEP_SUM | RANKTAP_KEEP_HIDDEN,
    COUNTED = BYTES | RANKTAP_KEEP_COUNT,
    MESSAGES =
        COUNTED | RANKTAP_KEEP_MIN | RANKTAP_KEEP_MAX | RANKTAP_KEEP_SIZES | RANKTAP_KEEP_PEERS,
    SPREAD = RANKTAP_KEEP_MIN | RANKTAP_KEEP_MEAN | RANKTAP_KEEP_MAX,
};

static bool comm_open(const struct ranktap_host *host, struct ranktap_channel *channel,
                      void **state) {
    bool stats = host->enabled(channel, "comm.stats"),
         size = host->enabled(channel, "mpi.message.size");
    struct comm *comm = stats || size || host->enabled(channel, "mpi.message.count")
                            ? calloc(1, sizeof *comm)
                            : NULL;
    if (!comm)
        return false;
    *comm = (struct comm){.host = host, .wants_size = size, .wants_stats = stats};
    comm->out[RANKTAP_SENT] =
        host->metric(channel, "p2p.sent", "bytes", MESSAGES | RANKTAP_KEEP_MATRIX);
    comm->in[RANKTAP_RECEIVED] = host->metric(channel, "p2p.received", "bytes", MESSAGES);
    comm->out[RANKTAP_COLLECTIVE] =
        host->metric(channel, "collective.sent", "bytes", COUNTED | RANKTAP_KEEP_SIZES);
    comm->in[RANKTAP_COLLECTIVE] = host->metric(channel, "collective.received", "bytes", BYTES);
    comm->out[RANKTAP_ONE_SIDED] = host->metric(channel, "onesided.sent", "bytes", COUNTED);
    comm->in[RANKTAP_ONE_SIDED] = host->metric(channel, "onesided.received", "bytes", BYTES);
    comm->out[RANKTAP_FILE_IO] = host->metric(channel, "file.written", "bytes", COUNTED);
    comm->in[RANKTAP_FILE_IO] = host->metric(channel, "file.read", "bytes", COUNTED);
    if (size)
        comm->size = host->metric(channel, "message.size", "bytes", SPREAD);
    if (stats) {
        comm->pending = host->metric(channel, "comm.irecv_gap", RANKTAP_TICKS, SPREAD);
        comm_visits_open(comm, channel);
    }
    comm_columns(host, channel);
    host->profile_mpi(channel, true);
    *state = comm;
    return true;
}

static void count_size(const struct comm *comm, struct ranktap_scope *scope,
                       const struct ranktap_message *message) {
    uint64_t bytes = message->kind == RANKTAP_RECEIVED ? message->bytes_in : message->bytes_out;
    /* As in Caliper, a barrier has no size, and a rank that only receives a broadcast has size 0.
     */
    if (message->kind < RANKTAP_COLLECTIVE ||
        (message->kind == RANKTAP_COLLECTIVE && (bytes || message->bytes_in)))
        comm->host->add(scope, comm->size, RANKTAP_NO_PEER, bytes);
}

static void comm_message(struct ranktap_scope *scope, const struct ranktap_message *message) {
    const struct comm *comm = scope->state;
    enum ranktap_message_kind kind = message->kind;
    /* Collective and one-sided operations are counted on the outgoing side, even with no bytes. */
    if (kind != RANKTAP_RECEIVED && (kind != RANKTAP_FILE_IO || message->bytes_out))
        comm->host->add(scope, comm->out[kind], message->peer, message->bytes_out);
    if (kind == RANKTAP_RECEIVED || message->bytes_in)
        comm->host->add(scope, comm->in[kind], message->peer, message->bytes_in);
    if (message->pending_ticks && comm->wants_stats)
        comm->host->add_to_region(scope, comm->pending, message->pending_ticks);
    if (UNLIKELY(comm->wants_size))
        count_size(comm, scope, message);
    if (scope->local)
        comm_visits_count(scope, message);
}

const struct ranktap_mode comm_mode = {.abi = RANKTAP_MODE_ABI,
                                       .name = "comm",
                                       .help = "What MPI calls move",
                                       .options = options,
                                       .open = comm_open,
                                       .thread_stop = comm_visits_stop,
                                       .enter = comm_visits_enter,
                                       .leave = comm_visits_leave,
                                       .message = comm_message,
                                       .close = free};

#include "modes/comm/job/comm.h"
#include "job/core/job_mode.h"
#include "job/core/thread.h"

#include <stdlib.h>

static bool comm_open(const struct ranktap_host *host, struct ranktap_channel *channel,
                      void **state) {
    bool stats = host->enabled(channel, "comm.stats");
    bool size = host->enabled(channel, "mpi.message.size");
    if (!stats && !size && !host->enabled(channel, "mpi.message.count"))
        return false;

    struct comm *comm = calloc(1, sizeof *comm);
    if (!comm)
        return false;

    *comm = (struct comm){.host = host, .wants_size = size, .wants_visits = stats};
    if (size)
        comm->size = host->metric(channel, "message.size", "bytes",
                                  RANKTAP_KEEP_MIN | RANKTAP_KEEP_MEAN | RANKTAP_KEEP_MAX);

    if (stats)
        comm_visits_open(comm, channel);

    comm_columns(host, channel);
    host->profile_mpi(channel, true);
    host->skip_envelopes(channel);

    *state = comm;
    return true;
}

static void comm_thread_start(struct ranktap_scope *scope) {
    const struct comm *comm = scope->state;
    comm->host->listen(scope, comm->wants_size);
}

static uint64_t size_of(const struct ranktap_message *message) {
    return message->kind == RANKTAP_RECEIVED ? message->bytes_in : message->bytes_out;
}

/* As in Caliper, a barrier has no size, and a rank that only receives a broadcast has 0. */
static bool has_size(const struct ranktap_message *message) {
    return message->kind < RANKTAP_COLLECTIVE ||
           (message->kind == RANKTAP_COLLECTIVE && (message->bytes_out || message->bytes_in));
}

static void comm_message(struct ranktap_scope *scope, const struct ranktap_message *message) {
    const struct comm *comm = scope->state;
    if (comm->wants_size && has_size(message))
        comm->host->add(scope, comm->size, RANKTAP_NO_PEER, size_of(message));
    if (scope->local)
        comm_visits_count(scope, message);
}

static void comm_failed(struct ranktap_scope *scope, const struct ranktap_failure *failure) {
    const struct comm *comm = scope->state;
    uint64_t bytes = size_of(&failure->message);

    if (comm->wants_size && has_size(&failure->message)) {
        uint64_t key = thread_value_key(comm->size, bytes);
        tree_take_back(tree_find(&scope->thread->tree, failure->place, key), 1, bytes);
    }
    if (scope->local)
        comm_visits_take_back(scope, failure);
}

void comm_mark_unknown(const struct comm *comm, uint32_t place, uint32_t metric) {
    comm->host->credit(
        &(struct ranktap_credit){.place = place, .metric = metric, .value = JOURNAL_ALL_UNKNOWN});
}

/* Only its own thread may change a tree, so what the message was added to becomes unknown. */
static void comm_failed_elsewhere(struct ranktap_scope *scope,
                                  const struct ranktap_failure *failure) {
    const struct comm *comm = scope->state;
    if (comm->wants_size && has_size(&failure->message))
        comm_mark_unknown(comm, failure->place, comm->size);
    if (comm->wants_visits)
        comm_visits_mark_unknown(scope, failure);
}

static const struct ranktap_mode comm_mode = {.abi = RANKTAP_MODE_ABI,
                                              .name = "comm",
                                              .open = comm_open,
                                              .thread_start = comm_thread_start,
                                              .thread_stop = comm_visits_stop,
                                              .enter = comm_visits_enter,
                                              .leave = comm_visits_leave,
                                              .message = comm_message,
                                              .close = free,
                                              .failed = comm_failed,
                                              .failed_elsewhere = comm_failed_elsewhere};

const struct job_mode comm_job = {.order = 20, .mode = &comm_mode};

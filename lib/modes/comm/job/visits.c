/* What each visit to a comm region moved, nested regions included. */
#include "modes/comm/job/comm.h"

#include "base/array.h"
#include "base/hash.h"

#include <stdlib.h>

struct visit {
    uint32_t depth;
    uint64_t first_message; /* The number of the first message that can belong to it. */
    uint64_t totals[VISIT_TOTALS];
};

struct visits {
    ARRAY(struct visit) open;
    uint64_t messages;
    /* For each peer and direction, the number of its latest message: a peer is new to every visit
     * that began after that. */
    struct map peer_index;
    ARRAY(uint64_t) latest;
};

void comm_visits_open(struct comm *comm, struct ranktap_channel *channel) {
    enum { EXTREMES = RANKTAP_KEEP_MIN | RANKTAP_KEEP_MAX };
    static const struct {
        const char *name, *unit;
        unsigned keep;
    } metrics[VISIT_TOTALS] = {
        [SENDS] = {"comm.sends", "count", EXTREMES | RANKTAP_KEEP_SUM},
        [RECVS] = {"comm.recvs", "count", EXTREMES | RANKTAP_KEEP_SUM},
        [BYTES_SENT] = {"comm.bytes_sent", "bytes", EXTREMES | RANKTAP_KEEP_SUM},
        [BYTES_RECEIVED] = {"comm.bytes_received", "bytes", EXTREMES | RANKTAP_KEEP_SUM},
        [DESTINATIONS] = {"comm.destinations", "count", EXTREMES | RANKTAP_KEEP_MEAN},
        [SOURCES] = {"comm.sources", "count", EXTREMES | RANKTAP_KEEP_MEAN},
        [COLLECTIVES] = {"comm.collectives", "count", RANKTAP_KEEP_MAX},
    };

    for (int i = 0; i < VISIT_TOTALS; i++)
        comm->per_visit[i] =
            comm->host->metric(channel, metrics[i].name, metrics[i].unit, metrics[i].keep);

    comm->gap =
        comm->host->metric(channel, "comm.irecv_gap", RANKTAP_TICKS, EXTREMES | RANKTAP_KEEP_MEAN);
    comm->host->watch(channel, RANKTAP_COMM_REGION);
}

/* Drops the open visits at `depth` and deeper. They ended while the channel was stopped. */
static void drop_from_depth(struct visits *visits, uint32_t depth) {
    while (visits->open.count && visits->open.items[visits->open.count - 1].depth >= depth)
        visits->open.count--;
}

void comm_visits_enter(struct ranktap_scope *scope, const struct ranktap_frame *frame) {
    if (!scope->local)
        scope->local = calloc(1, sizeof(struct visits));

    struct visits *visits = scope->local;
    if (!visits)
        return;

    drop_from_depth(visits, frame->depth);
    struct visit *visit = ARRAY_ADD(visits->open);
    if (visit) {
        visit->depth = frame->depth;
        visit->first_message = visits->messages + 1;
    }

    ((const struct comm *)scope->state)->host->listen(scope, true);
}

void comm_visits_leave(struct ranktap_scope *scope, const struct ranktap_frame *frame) {
    const struct comm *comm = scope->state;
    struct visits *visits = scope->local;
    if (!visits)
        return;

    drop_from_depth(visits, frame->depth + 1);
    if (!visits->open.count || visits->open.items[visits->open.count - 1].depth != frame->depth)
        return;

    const struct visit *visit = &visits->open.items[--visits->open.count];
    for (int i = 0; i < VISIT_TOTALS; i++)
        comm->host->add(scope, comm->per_visit[i], RANKTAP_NO_PEER, visit->totals[i]);

    if (!visits->open.count)
        comm->host->listen(scope, comm->wants_size);
}

/* Returns the number of the peer's previous message, or 0. */
static uint64_t note_peer(struct visits *visits, const struct ranktap_message *message) {
    uint64_t key = (uint64_t)message->peer * 2 + message->kind;
    uint32_t index = map_find(&visits->peer_index, key);
    if (index == MAP_NONE) {
        index = visits->latest.count;
        if (!ARRAY_ADD(visits->latest) || !map_add(&visits->peer_index, key, index))
            return 0;
    }

    uint64_t previous = visits->latest.items[index];
    visits->latest.items[index] = ++visits->messages;
    return previous;
}

void comm_visits_count(struct ranktap_scope *scope, const struct ranktap_message *message) {
    struct visits *visits = scope->local;
    if (!visits->open.count || message->kind > RANKTAP_COLLECTIVE)
        return;

    const struct comm *comm = scope->state;
    if (message->pending_ticks)
        comm->host->add_to_region(scope, comm->gap, message->pending_ticks);

    bool sent = message->kind == RANKTAP_SENT;
    uint64_t previous = message->peer == RANKTAP_NO_PEER ? UINT64_MAX : note_peer(visits, message);

    for (uint32_t i = 0; i < visits->open.count; i++) {
        struct visit *visit = &visits->open.items[i];
        if (message->kind == RANKTAP_COLLECTIVE) {
            visit->totals[COLLECTIVES]++;
            continue;
        }

        visit->totals[sent ? SENDS : RECVS]++;
        visit->totals[BYTES_SENT] += message->bytes_out;
        visit->totals[BYTES_RECEIVED] += message->bytes_in;
        visit->totals[sent ? DESTINATIONS : SOURCES] += previous < visit->first_message;
    }
}

void comm_visits_stop(struct ranktap_scope *scope) {
    struct visits *visits = scope->local;
    if (!visits)
        return;

    free(visits->open.items);
    free(visits->latest.items);
    map_free(&visits->peer_index);
    free(visits);
}

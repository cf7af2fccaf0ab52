/* What each visit to a comm region moved, nested regions included. */
#include "modes/comm/job/comm.h"

#include "base/array.h"
#include "base/hash.h"
#include "job/core/quick_hooks.h"

#include <stdlib.h>

struct visit {
    uint32_t depth;
    uint64_t first_message; /* The number of the first message that can belong to it. */
    uint64_t totals[VISIT_TOTALS];
};

/* Where the journal has a region's totals. */
struct known_region {
    const struct journal_node *node;
    struct journal_value *totals[VISIT_TOTALS];
};

/* Where a peer and direction are in `latest`. */
struct known_peer {
    uint32_t key_plus_one, index;
};

enum { KNOWN_REGIONS = 256, KNOWN_PEERS = 256 };

struct visits {
    /* These two spare look-ups. What they lack is found the long way. */
    struct known_region regions[KNOWN_REGIONS];
    struct known_peer peers[KNOWN_PEERS];

    ARRAY(struct visit) open;
    uint64_t messages;
    /* For each peer and direction, the number of its latest message: a peer is new to every visit
     * that began after that. */
    struct map peer_index;
    ARRAY(uint64_t) latest;
};

HOT_INLINE struct known_region *place_of(struct visits *visits, const struct journal_node *node) {
    return visits->regions + (uintptr_t)node / sizeof *visits->regions % KNOWN_REGIONS;
}

HOT_INLINE uint32_t key_of_peer(const struct ranktap_message *message) {
    return (uint32_t)message->peer * 2 + message->kind;
}

/* Neighbours in a grid are often a power of two apart. */
HOT_INLINE struct known_peer *place_of_peer(struct visits *visits, uint32_t key) {
    return &visits->peers[(key * HASH_MULTIPLIER >> 56) % KNOWN_PEERS];
}

/* Returns the number of the peer's previous message, or 0. */
HOT_INLINE uint64_t number_message(struct visits *visits, uint32_t peer_index) {
    uint64_t previous = visits->latest.items[peer_index];
    visits->latest.items[peer_index] = ++visits->messages;
    return previous;
}

HOT_INLINE void add_to_visits(struct visits *visits, const struct ranktap_message *message,
                              uint64_t previous) {
    struct visit *end = visits->open.items + visits->open.count;
    for (struct visit *visit = visits->open.items; visit < end; visit++) {
        if (message->kind == RANKTAP_SENT) {
            visit->totals[SENDS]++;
            visit->totals[BYTES_SENT] += message->bytes_out;
            visit->totals[DESTINATIONS] += previous < visit->first_message;
        } else if (message->kind == RANKTAP_RECEIVED) {
            visit->totals[RECVS]++;
            visit->totals[BYTES_RECEIVED] += message->bytes_in;
            visit->totals[SOURCES] += previous < visit->first_message;
        } else {
            visit->totals[COLLECTIVES]++;
        }
    }
}

static bool enter_quickly(struct ranktap_scope *scope, const struct journal_node *node) {
    struct visits *visits = scope->local;
    if (UNLIKELY(!visits || visits->open.count == visits->open.room))
        return false;

    uint32_t count = visits->open.count, depth = node->depth;
    struct visit *visit = &visits->open.items[count];
    if (UNLIKELY(count ? visit[-1].depth >= depth : !quick_hooks_listen(scope, true)))
        return false;

    visit->depth = depth;
    visit->first_message = visits->messages + 1;
    memset(visit->totals, 0, sizeof visit->totals);
    visits->open.count = count + 1;
    return true;
}

static bool leave_quickly(struct ranktap_scope *scope, const struct journal_node *node) {
    const struct comm *comm = scope->state;
    struct visits *visits = scope->local;
    if (UNLIKELY(!visits || !visits->open.count))
        return false;

    uint32_t outer = visits->open.count - 1;
    const struct visit *visit = &visits->open.items[outer];
    const struct known_region *known = place_of(visits, node);
    if (UNLIKELY(known->node != node || visit->depth != node->depth))
        return false;
    if (!outer && !comm->wants_size && !quick_hooks_listen(scope, false))
        return false;

    visits->open.count = outer;

    _Static_assert(VISIT_TOTALS == 7,
                   "each is written out, since a loop would cost half as much again");
    tree_add_value(known->totals[SENDS], visit->totals[SENDS]);
    tree_add_value(known->totals[RECVS], visit->totals[RECVS]);
    tree_add_value(known->totals[BYTES_SENT], visit->totals[BYTES_SENT]);
    tree_add_value(known->totals[BYTES_RECEIVED], visit->totals[BYTES_RECEIVED]);
    tree_add_value(known->totals[DESTINATIONS], visit->totals[DESTINATIONS]);
    tree_add_value(known->totals[SOURCES], visit->totals[SOURCES]);
    tree_add_value(known->totals[COLLECTIVES], visit->totals[COLLECTIVES]);
    return true;
}

static bool count_quickly(struct ranktap_scope *scope, const struct ranktap_message *message) {
    const struct comm *comm = scope->state;
    struct visits *visits = scope->local;
    if (UNLIKELY(comm->wants_size || !visits || !visits->open.count ||
                 message->kind > RANKTAP_COLLECTIVE))
        return false;

    uint64_t previous = UINT64_MAX;
    if (message->peer != RANKTAP_NO_PEER) {
        uint32_t key = key_of_peer(message);
        const struct known_peer *known = place_of_peer(visits, key);
        if (UNLIKELY(known->key_plus_one != key + 1))
            return false;
        previous = number_message(visits, known->index);
    }

    add_to_visits(visits, message, previous);
    if (message->pending_ticks)
        comm->host->add_to_region(scope, comm->gap, message->pending_ticks);
    return true;
}

static const struct quick_hooks quick_hooks = {enter_quickly, leave_quickly, count_quickly};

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
    channel->being_opened->quick_hooks = &quick_hooks;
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

/* For the region that is being left, once it has its totals. */
static void remember_totals(const struct comm *comm, struct visits *visits, struct tree *tree) {
    struct known_region found = {.node = tree->current};
    for (int i = 0; i < VISIT_TOTALS; i++) {
        found.totals[i] =
            tree_find(tree, tree_offset(tree, found.node), thread_value_key(comm->per_visit[i], 0));
        if (!found.totals[i])
            return;
    }

    *place_of(visits, found.node) = found;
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

    struct tree *tree = &scope->thread->tree;
    if (place_of(visits, tree->current)->node != tree->current)
        remember_totals(comm, visits, tree);

    if (!visits->open.count)
        comm->host->listen(scope, comm->wants_size);
}

/* As number_message. */
static uint64_t note_peer(struct visits *visits, const struct ranktap_message *message) {
    uint32_t key = key_of_peer(message);
    uint32_t index = map_find(&visits->peer_index, key);
    if (index == MAP_NONE) {
        index = visits->latest.count;
        if (!ARRAY_ADD(visits->latest) || !map_add(&visits->peer_index, key, index))
            return 0;
    }

    *place_of_peer(visits, key) = (struct known_peer){key + 1, index};
    return number_message(visits, index);
}

void comm_visits_count(struct ranktap_scope *scope, const struct ranktap_message *message) {
    struct visits *visits = scope->local;
    if (!visits->open.count || message->kind > RANKTAP_COLLECTIVE)
        return;

    const struct comm *comm = scope->state;
    if (message->pending_ticks)
        comm->host->add_to_region(scope, comm->gap, message->pending_ticks);

    add_to_visits(visits, message,
                  message->peer == RANKTAP_NO_PEER ? UINT64_MAX : note_peer(visits, message));
}

/* NULL if the visit to `region` that was open at `ticks` has ended. */
static struct visit *find_open_visit(struct visits *visits, const struct journal_node *region,
                                     uint64_t ticks) {
    if (!region->entered_ticks || region->entered_ticks > ticks)
        return NULL;

    for (uint32_t i = 0; i < visits->open.count; i++) {
        if (visits->open.items[i].depth == region->depth)
            return &visits->open.items[i];
    }
    return NULL;
}

static void take_from_visit(struct visit *visit, const uint64_t *amounts) {
    for (int i = 0; i < VISIT_TOTALS; i++)
        visit->totals[i] -= amounts[i] <= visit->totals[i] ? amounts[i] : 0;
}

static void take_from_region(const struct comm *comm, const struct tree *tree, uint32_t region,
                             const uint64_t *amounts) {
    for (int i = 0; i < VISIT_TOTALS; i++) {
        struct journal_value *total =
            tree_find(tree, region, thread_value_key(comm->per_visit[i], 0));
        if (amounts[i] && total && total->sum >= amounts[i])
            tree_take_back(total, 0, amounts[i]);
    }
}

/* The innermost comm region at or above `place`, or 0. */
static uint32_t comm_region_around(const struct tree *tree, uint32_t place) {
    const struct journal_node *node = tree_node(tree, place);
    while (node->depth && node->record.type != JOURNAL_COMM_REGION)
        node = tree_node(tree, node->record.parent);

    return node->depth ? tree_offset(tree, node) : 0;
}

static uint32_t next_comm_region(const struct tree *tree, uint32_t region) {
    return comm_region_around(tree, tree_node(tree, region)->record.parent);
}

void comm_visits_take_back(struct ranktap_scope *scope, const struct ranktap_failure *failure) {
    const struct comm *comm = scope->state;
    const struct ranktap_message *message = &failure->message;
    const struct tree *tree = &scope->thread->tree;
    uint64_t amounts[VISIT_TOTALS] = {
        [SENDS] = message->kind == RANKTAP_SENT,
        [BYTES_SENT] = message->kind == RANKTAP_SENT ? message->bytes_out : 0,
        [COLLECTIVES] = message->kind == RANKTAP_COLLECTIVE,
    };

    for (uint32_t region = comm_region_around(tree, failure->place); region;
         region = next_comm_region(tree, region)) {
        struct visit *visit =
            find_open_visit(scope->local, tree_node(tree, region), failure->posted_ticks);
        if (visit)
            take_from_visit(visit, amounts);
        else
            take_from_region(comm, tree, region, amounts);

        /* A visit does not know whether it has sent anything else to that peer. */
        if (message->kind == RANKTAP_SENT)
            comm_mark_unknown(comm, region, comm->per_visit[DESTINATIONS]);
    }
}

void comm_visits_mark_unknown(struct ranktap_scope *scope, const struct ranktap_failure *failure) {
    const struct comm *comm = scope->state;
    const struct tree *tree = &scope->thread->tree;

    for (uint32_t region = comm_region_around(tree, failure->place); region;
         region = next_comm_region(tree, region)) {
        if (failure->message.kind == RANKTAP_SENT) {
            comm_mark_unknown(comm, region, comm->per_visit[SENDS]);
            comm_mark_unknown(comm, region, comm->per_visit[BYTES_SENT]);
            comm_mark_unknown(comm, region, comm->per_visit[DESTINATIONS]);
        } else if (failure->message.kind == RANKTAP_COLLECTIVE) {
            comm_mark_unknown(comm, region, comm->per_visit[COLLECTIVES]);
        }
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

#include "modes/hangs/wait_graph.h"

#include "base/clock.h"
#include "modes/hangs/shortage.h"

#include <stdlib.h>

#define SECONDS(count) ((uint64_t)((count) * (double)NS_PER_SECOND))

enum { STEP_LIMIT = 50000000 };

/* A call is blocked once it has spun this long, or has lasted that long asleep. */
#define SPINNING_NS SECONDS(0.5)
#define SPINNING_CPU_NS SECONDS(0.02)
#define ASLEEP_NS SECONDS(4)

#define PATIENCE_NS SECONDS(4)
#define LONG_PATIENCE_NS SECONDS(300)

/* It is at least `ns`, and grows with the run so far. */
static uint64_t choose_patience(const struct waits *waits, uint64_t ns) {
    uint64_t of_run = waits->run_ns / 4;
    if (of_run > LONG_PATIENCE_NS)
        of_run = LONG_PATIENCE_NS;

    if (ns < of_run)
        ns = of_run;
    if (ns / 4 < waits->longest_stall_ns)
        ns = 4 * waits->longest_stall_ns;

    /* Each rank notices its own stall a little after the time-out's clock has started. */
    if (waits->timeout_ns && ns > waits->timeout_ns / 2)
        ns = waits->timeout_ns / 2;
    return ns;
}

static bool may_give_up(const struct waits *waits, const struct seen_thread *poller) {
    return poller->may_go_on || waits->ranks.items[poller->rank].has_clock;
}

bool wait_graph_is_blocked(const struct wait_graph *graph, const struct seen_thread *thread) {
    if (thread->activity == THREAD_FINALIZING)
        return true;
    if (thread->activity == THREAD_OUTSIDE)
        return false;
    if (thread->activity == THREAD_POLLING && may_give_up(graph->waits, thread))
        return thread->ns >= graph->long_patience_ns;
    if (thread->ns >= graph->patience_ns)
        return true;

    bool spins = thread->ns >= SPINNING_NS && thread->cpu_ns >= SPINNING_CPU_NS;
    return thread->activity == THREAD_IN_CALL && (spins || thread->ns >= ASLEEP_NS);
}

/* It waits for any one of the nodes that it is given; with none, it never goes on. */
static uint32_t add_node(struct wait_graph *graph) {
    struct wait_node *node = ARRAY_ADD(graph->nodes);
    graph->failed |= !node;
    if (!node)
        return 0;

    *node = (struct wait_node){1, WAITS_NONE, WAITS_NONE};
    return graph->nodes.count - 1;
}

static void add_edge(struct wait_graph *graph, uint32_t waiter, uint32_t awaited) {
    struct wait_edge *edge = graph->failed ? NULL : ARRAY_ADD(graph->edges);
    graph->failed |= !edge;
    if (!edge)
        return;

    struct wait_node *nodes = graph->nodes.items;
    *edge = (struct wait_edge){waiter, awaited, nodes[waiter].first_awaited,
                               nodes[awaited].first_waiter};
    nodes[waiter].first_awaited = nodes[awaited].first_waiter = graph->edges.count - 1;
}

/* Makes the node wait for all that it has been given. */
static void need_all(struct wait_graph *graph, uint32_t node) {
    uint32_t count = 0;
    if (graph->failed)
        return;

    for (uint32_t edge = graph->nodes.items[node].first_awaited; edge != WAITS_NONE;
         edge = graph->edges.items[edge].next_awaited)
        count++;
    graph->nodes.items[node].needs = count;
}

static bool take_steps(struct wait_graph *graph, uint64_t count) {
    if (graph->steps_left < count)
        return false;

    graph->steps_left -= count;
    return true;
}

static bool counts_messages(const struct waits *waits, uint32_t rank) {
    return rank != WAITS_NONE && !(waits->ranks.items[rank].lost & WATCH_LOST_FLOWS);
}

/* The most of the backlog's pending messages that can have the tag. */
static uint64_t most_with_tag(const struct backlog *backlog, int32_t tag) {
    int32_t only;
    if (!backlog || !backlog->pending)
        return 0;
    if (backlog->pending < 0) /* Some send was not seen, so others may not have been. */
        return UINT32_MAX;

    if (tag != WAITS_ANY_TAG && (backlog->tag_class != (uint32_t)tag % WATCH_TAG_CLASSES ||
                                 (backlog_has_one_tag(backlog, &only) && only != tag)))
        return 0;
    return backlog->pending < UINT32_MAX ? (uint64_t)backlog->pending : UINT32_MAX;
}

/* The most messages for a receive that have been sent, and not yet counted as received. */
static uint64_t count_supply(struct wait_graph *graph, uint32_t rank,
                             const struct operation *receive) {
    const struct waits *waits = graph->waits;
    uint64_t count = 0;

    if (!PLACE_IS_ANY(receive->peer)) {
        for (uint32_t tag_class = 0; tag_class < WATCH_TAG_CLASSES; tag_class++) {
            if (receive->tag == WAITS_ANY_TAG ||
                tag_class == (uint32_t)receive->tag % WATCH_TAG_CLASSES)
                count += most_with_tag(waits_backlog(waits, receive->communicator, receive->peer,
                                                     receive->own_place, tag_class),
                                       receive->tag);
        }
        return count;
    }

    for (uint32_t at = waits->ranks.items[rank].first_backlog; at != WAITS_NONE;
         at = waits->backlogs.items[at].next) {
        if (!take_steps(graph, 1))
            return UINT32_MAX;
        if (waits->backlogs.items[at].communicator == receive->communicator)
            count += most_with_tag(&waits->backlogs.items[at], receive->tag);
    }
    return count;
}

static uint32_t remember(struct wait_graph *graph, uint64_t key, uint32_t node) {
    graph->failed |= !map_add(&graph->shared, key, node);
    return node;
}

static uint32_t any_sender(struct wait_graph *graph, uint32_t number, uint32_t side) {
    const struct waits *waits = graph->waits;
    const struct seen_communicator *communicator = &waits->communicators.items[number];
    uint64_t key = hash_combine(number, side);
    uint32_t node = map_find(&graph->shared, key);
    if (node != MAP_NONE)
        return node;
    if (communicator->present[side] != communicator->sizes[side])
        return graph->free_node;

    node = add_node(graph);
    for (uint32_t at = communicator->first_member; at != WAITS_NONE;
         at = waits->members.items[at].next) {
        const struct member *member = &waits->members.items[at];
        if (PLACE_SIDE(member->place) == side)
            add_edge(graph, node,
                     counts_messages(waits, member->rank) ? member->rank : graph->free_node);
    }

    return remember(graph, key, node);
}

/* `wanted` is how many messages it takes to end the wait. */
static uint32_t node_of_receive(struct wait_graph *graph, uint32_t rank,
                                const struct operation *receive, uint32_t wanted) {
    const struct waits *waits = graph->waits;
    if (!counts_messages(waits, rank) ||
        (!receive->lacks_message && count_supply(graph, rank, receive) >= wanted))
        return graph->free_node;
    if (PLACE_IS_ANY(receive->peer))
        return any_sender(graph, receive->communicator, PLACE_SIDE(receive->peer));

    uint32_t sender = waits_rank_at(waits, receive->communicator, receive->peer);
    return counts_messages(waits, sender) ? sender : graph->free_node;
}

static uint32_t node_of_send(const struct wait_graph *graph, uint32_t rank,
                             const struct operation *send) {
    const struct waits *waits = graph->waits;
    uint32_t receiver = waits_rank_at(waits, send->communicator, send->peer);
    if (!counts_messages(waits, rank) || !counts_messages(waits, receiver) ||
        waits->ranks.items[receiver].lost & WATCH_LOST_RECEIVES ||
        waits_has_receive_for(waits, send))
        return graph->free_node;

    const struct backlog *backlog =
        waits_backlog(waits, send->communicator, send->own_place, send->peer,
                      (uint32_t)send->tag % WATCH_TAG_CLASSES);
    bool is_pending = backlog && backlog->pending > 0 && most_with_tag(backlog, send->tag);
    return is_pending ? receiver : graph->free_node;
}

/* Most collectives let some ranks leave early, so any absent member may be the one that is needed.
 */
static uint32_t node_of_collective(struct wait_graph *graph, const struct operation *collective) {
    const struct waits *waits = graph->waits;
    const struct seen_communicator *communicator =
        &waits->communicators.items[collective->communicator];
    uint64_t key = hash_combine(hash_combine(collective->communicator, 2 + collective->needs_all),
                                collective->number);
    uint32_t node = map_find(&graph->shared, key), absent = 0;
    if (node != MAP_NONE)
        return node;

    uint32_t present = communicator->present[0] + communicator->present[1];
    if (!take_steps(graph, 8 * (uint64_t)present))
        return graph->free_node;

    node = add_node(graph);
    if (present != communicator->sizes[0] + communicator->sizes[1])
        add_edge(graph, node, graph->free_node);

    for (uint32_t at = communicator->first_member; at != WAITS_NONE;
         at = waits->members.items[at].next) {
        const struct member *member = &waits->members.items[at];
        if (!member->counts_collectives) {
            add_edge(graph, node, graph->free_node);
        } else if (member->collectives <= collective->number) {
            add_edge(graph, node, member->rank);
            absent++;
        }
    }

    if (collective->needs_all)
        need_all(graph, node);
    return remember(graph, key, absent ? node : graph->free_node);
}

static uint64_t shortest_wait_ns(const struct waits *waits, const struct seen_rank *rank) {
    uint64_t ns = UINT64_MAX;
    for (uint32_t i = 0; i < rank->thread_count; i++) {
        if (waits->threads.items[rank->first_thread + i].ns < ns)
            ns = waits->threads.items[rank->first_thread + i].ns;
    }
    return ns;
}

/* Unlike counts, locks come and go, so the two must have been seen at the same time. */
static bool stood_still_together(const struct waits *waits, uint32_t one, uint32_t other) {
    const struct seen_rank *a = &waits->ranks.items[one], *b = &waits->ranks.items[other];
    if (a->observed_wall_ns > b->observed_wall_ns)
        return a->observed_wall_ns - b->observed_wall_ns < shortest_wait_ns(waits, a);
    return b->observed_wall_ns - a->observed_wall_ns < shortest_wait_ns(waits, b);
}

const struct held_lock *wait_graph_find_holder(struct wait_graph *graph, uint32_t rank,
                                               const struct operation *operation) {
    const struct waits *waits = graph->waits;
    for (uint32_t i = 0; i < waits->locks.count && take_steps(graph, 1); i++) {
        const struct held_lock *lock = &waits->locks.items[i];
        bool same_target = lock->target == operation->peer || PLACE_IS_ANY(lock->target) ||
                           PLACE_IS_ANY(operation->peer);
        bool conflicts = lock->is_exclusive || operation->tag & WATCH_EXCLUSIVE;

        if (lock->communicator == operation->communicator && lock->rank != rank && same_target &&
            conflicts && stood_still_together(waits, rank, lock->rank))
            return lock;
    }

    return NULL;
}

/* MPI may take a lock as late as the unlock. Such a call may as well be moving data. */
static uint32_t node_of_lock(struct wait_graph *graph, const struct seen_thread *thread,
                             const struct operation *operation) {
    const struct held_lock *held = wait_graph_find_holder(graph, thread->rank, operation);
    if (!held)
        return graph->free_node;
    if (operation->tag & WATCH_ACQUIRING)
        return held->rank;

    uint32_t target = waits_rank_at(graph->waits, operation->communicator, operation->peer);
    if (thread->ns < graph->patience_ns || target == WAITS_NONE)
        return graph->free_node;

    uint32_t node = add_node(graph);
    add_edge(graph, node, target);
    add_edge(graph, node, held->rank);
    return node;
}

/* The members of its group are not known. MPI_Win_complete may be moving data. */
static uint32_t node_of_epoch(struct wait_graph *graph, const struct seen_thread *thread,
                              const struct operation *epoch) {
    uint64_t least_ns =
        epoch->tag == WATCH_COMPLETES ? graph->long_patience_ns : graph->patience_ns;
    return thread->ns < least_ns ? graph->free_node : any_sender(graph, epoch->communicator, 0);
}

static uint32_t node_of_partitions(const struct wait_graph *graph, const struct seen_thread *thread,
                                   const struct operation *operation) {
    uint32_t peer = waits_rank_at(graph->waits, operation->communicator, operation->peer);
    return thread->ns < graph->long_patience_ns || peer == WAITS_NONE ? graph->free_node : peer;
}

static uint32_t node_of_operation(struct wait_graph *graph, const struct seen_thread *thread,
                                  const struct operation *operation) {
    uint32_t wanted = thread->needs_all_operations ? operation->copies : 1;
    switch (operation->kind) {
    case WATCH_RECEIVE:
        return node_of_receive(graph, thread->rank, operation, wanted);
    case WATCH_PROBE:
        return node_of_receive(graph, thread->rank, operation, 1);
    case WATCH_SEND:
        return node_of_send(graph, thread->rank, operation);
    case WATCH_COLLECTIVE:
        return node_of_collective(graph, operation);
    case WATCH_LOCK:
        return node_of_lock(graph, thread, operation);
    case WATCH_EPOCH:
        return node_of_epoch(graph, thread, operation);
    case WATCH_PARTITIONS:
        return node_of_partitions(graph, thread, operation);
    default:
        return graph->free_node;
    }
}

/* A message that has been matched may still need its other end to call MPI. */
static void add_matched_peers(struct wait_graph *graph, uint32_t node,
                              const struct seen_thread *thread) {
    const struct operation *operations = &graph->waits->operations.items[thread->first_operation];
    for (const struct operation *at = operations; at < operations + thread->operation_count; at++) {
        if (at->node != graph->free_node || at->kind == WATCH_UNKNOWN ||
            at->kind == WATCH_COLLECTIVE)
            continue;

        uint32_t peer = waits_rank_at(graph->waits, at->communicator, at->peer);
        add_edge(graph, node, peer == WAITS_NONE ? graph->free_node : peer);
    }
}

/* A receive that has no message certainly holds up a wait for all. A send that has no receive may
 * have been buffered, and a collective may have let this rank go: of those, only one need hold it
 * up, and none while something else may be under way. */
static uint32_t node_of_wait_for_all(struct wait_graph *graph, const struct seen_thread *thread) {
    const struct operation *operations = &graph->waits->operations.items[thread->first_operation];
    uint32_t node = add_node(graph), doubtful = add_node(graph);
    uint32_t certain_count = 0, doubtful_count = 0, free_count = 0;

    add_matched_peers(graph, doubtful, thread);
    for (const struct operation *at = operations; at < operations + thread->operation_count; at++) {
        bool is_doubtful = at->kind == WATCH_SEND || at->kind == WATCH_PARTITIONS ||
                           (at->kind == WATCH_COLLECTIVE && !at->needs_all);
        if (at->node == graph->free_node) {
            free_count++;
        } else if (is_doubtful) {
            add_edge(graph, doubtful, at->node);
            doubtful_count++;
        } else {
            add_edge(graph, node, at->node);
            certain_count++;
        }
    }

    if (doubtful_count && !certain_count && (!free_count || thread->ns >= graph->patience_ns))
        add_edge(graph, node, doubtful);
    need_all(graph, node);
    return node;
}

static uint32_t node_of_thread(struct wait_graph *graph, const struct seen_thread *thread) {
    if (thread->activity == THREAD_FINALIZING) /* It will never act again. */
        return add_node(graph);
    if (!thread->operation_count)
        return graph->free_node;

    struct operation *operations = &graph->waits->operations.items[thread->first_operation];
    if (thread->needs_all_operations)
        shortage_mark(graph->waits, operations, thread->operation_count);
    for (uint32_t i = 0; i < thread->operation_count; i++)
        operations[i].node = node_of_operation(graph, thread, &operations[i]);
    if (thread->needs_all_operations)
        return node_of_wait_for_all(graph, thread);

    uint32_t node = add_node(graph);
    for (uint32_t i = 0; i < thread->operation_count; i++)
        add_edge(graph, node, operations[i].node);
    return node;
}

/* A thread outside MPI counts among the rank's others, unless none is inside. */
static void add_rank(struct wait_graph *graph, uint32_t number) {
    const struct seen_rank *rank = &graph->waits->ranks.items[number];
    bool may_act = rank->has_ended || rank->other_threads_may_act, any_waits = false;

    for (uint32_t i = 0; i < rank->thread_count; i++) {
        struct seen_thread *thread = &graph->waits->threads.items[rank->first_thread + i];
        thread->node = node_of_thread(graph, thread);
        if (thread->activity == THREAD_OUTSIDE)
            continue;

        add_edge(graph, number, thread->node);
        may_act |= !wait_graph_is_blocked(graph, thread);
        any_waits = true;
    }

    if (may_act || !any_waits)
        add_edge(graph, number, graph->free_node);
}

static void release_waiters(struct wait_graph *graph) {
    struct wait_node *nodes = graph->nodes.items;
    uint32_t *ready = calloc(graph->nodes.count, sizeof *ready), count = 0;
    graph->failed |= !ready;

    for (uint32_t node = 0; ready && node < graph->nodes.count; node++) {
        if (!nodes[node].needs)
            ready[count++] = node;
    }

    while (count) {
        for (uint32_t edge = nodes[ready[--count]].first_waiter; edge != WAITS_NONE;
             edge = graph->edges.items[edge].next_waiter) {
            uint32_t waiter = graph->edges.items[edge].waiter;
            if (nodes[waiter].needs && !--nodes[waiter].needs)
                ready[count++] = waiter;
        }
    }

    free(ready);
}

struct wait_graph wait_graph_build(struct waits *waits) {
    struct wait_graph graph = {.waits = waits,
                               .steps_left = STEP_LIMIT,
                               .patience_ns = choose_patience(waits, PATIENCE_NS),
                               .long_patience_ns = choose_patience(waits, LONG_PATIENCE_NS)};
    for (uint32_t i = 0; i < waits->ranks.count; i++)
        add_node(&graph);

    graph.free_node = add_node(&graph);
    need_all(&graph, graph.free_node);

    for (uint32_t i = 0; i < waits->ranks.count && !graph.failed; i++)
        add_rank(&graph, i);
    if (!graph.failed)
        release_waiters(&graph);

    graph.steps_left = STEP_LIMIT; /* For those who describe it. */
    return graph;
}

void wait_graph_free(struct wait_graph *graph) {
    free(graph->nodes.items);
    free(graph->edges.items);
    map_free(&graph->shared);
}

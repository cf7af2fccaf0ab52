/* Who waits for whom. A node *goes on* once one, or all, of the nodes that it waits for do, and a
 * rank that can act goes on by itself. What is left can never go on.
 *
 * Whatever is not known for certain goes on, so that no correct program is called deadlocked. */
#pragma once

#include "modes/hangs/waits.h"

/* The first nodes are the ranks, in the order of `struct waits`. */
struct wait_node {
    uint32_t needs;                       /* How many more must go on. 0: it does. */
    uint32_t first_awaited, first_waiter; /* Edges. */
};

struct wait_edge {
    uint32_t waiter, awaited;
    uint32_t next_awaited, next_waiter;
};

struct wait_graph {
    struct waits *waits;
    ARRAY(struct wait_node) nodes;
    ARRAY(struct wait_edge) edges;
    struct map shared;         /* Nodes that stand for many members of a communicator. */
    uint32_t free_node;        /* It goes on, and stands for an operation that needs nobody. */
    uint64_t steps_left;       /* For searches. Once spent, what needs one is taken to end. */
    uint64_t patience_ns;      /* What cannot be proved is believed after this long. */
    uint64_t long_patience_ns; /* And after this, even against signs that it may be under way. */
    bool failed;
};

/* Also sets the nodes of the threads and operations. Free it even if it has failed. */
struct wait_graph wait_graph_build(struct waits *waits);
void wait_graph_free(struct wait_graph *graph);

static inline bool wait_graph_goes_on(const struct wait_graph *graph, uint32_t node) {
    return graph->nodes.items[node].needs == 0;
}

/* Whether it has waited for so long that it is not merely slow, or held up by the scheduler. */
bool wait_graph_is_blocked(const struct wait_graph *graph, const struct seen_thread *thread);
/* A lock that keeps that operation of the rank waiting, or NULL. */
const struct held_lock *wait_graph_find_holder(struct wait_graph *graph, uint32_t rank,
                                               const struct operation *operation);

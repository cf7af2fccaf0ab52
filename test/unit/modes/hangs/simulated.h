/* Journals of ranks that never ran, written as job/mpi/watch.h would have. */
#pragma once

#include "base/clock.h"
#include "journal/tree.h"
#include "journal/watch_format.h"
#include "profile/model.h"

#include <stdio.h>
#include <stdlib.h>

enum { SIMULATED_ANY_SOURCE = -2, SIMULATED_ANY_TAG = -1, SIMULATED_NO_PROCESS = -3 };
enum { SIMULATED_WORLD = 1, SIMULATED_FLOW_LIMIT = 256, SIMULATED_STALL_SECONDS = 30 };

enum simulated_call { SIMULATED_SEND, SIMULATED_RECV, SIMULATED_BCAST, SIMULATED_FINALIZE };

struct simulated {
    struct journal journal;
    struct tree tree;
    uint32_t channel, sites[SIMULATED_FINALIZE + 1];
    struct watch_process *process;
    struct watch_thread *thread;
    struct watch_communicator *world;
    struct watch_flow *flows[SIMULATED_FLOW_LIMIT];
    uint32_t flow_count;
};

static inline void simulated_check(bool condition) {
    if (!condition)
        abort();
}

static inline void simulated_add_sites(struct simulated *rank,
                                       const struct journal_channel *channel) {
    static const char *const names[] = {"MPI_Send", "MPI_Recv", "MPI_Bcast", "MPI_Finalize"};
    char text[64];
    snprintf(text, sizeof text, "%u", rank->channel);
    struct journal_node *root =
        tree_child(&rank->tree, 0, 1, &(struct tree_label){text, "", JOURNAL_ROOT_IN_RUN, 0});
    root->entered_ticks = rank->journal.header->start_ticks;

    simulated_check(journal_add_note(&rank->journal, NULL, "script 1 step solver.py Python"));
    for (uint32_t i = 0; i < COUNT_OF(names); i++) {
        struct tree_label label = {names[i], ATTRIBUTE_MPI, JOURNAL_MPI_CALL, 0};
        uint64_t key = JOURNAL_SITE_KEY + i;
        rank->sites[i] = tree_offset(
            &rank->tree, tree_child(&rank->tree, tree_offset(&rank->tree, root), key, &label));

        snprintf(text, sizeof text, "site %llu 1 %llu", (unsigned long long)key,
                 (unsigned long long)JOURNAL_SCRIPT_CODE(1, 10 + i));
        simulated_check(journal_add_note(&rank->journal, channel, text));
    }
}

/* `output` is an absolute path with no spaces. */
static inline void simulated_open(struct simulated *rank, uint32_t number, uint32_t size,
                                  const char *output) {
    struct error warning;
    char rows[PATH_MAX + 64];
    *rank = (struct simulated){0};
    simulated_check(journal_open(&rank->journal, NULL, 1 << 20, &warning));

    struct journal_header *header = rank->journal.header;
    header->rank = number;
    header->size = size;
    header->run_id = header->lead_thread = 1;
    header->pid = 0;

    struct journal_channel *channel = journal_add_channel(&rank->journal);
    rank->channel = journal_offset(&rank->journal, channel);
    snprintf(rows, sizeof rows, "output %s;view mpi true", output);
    simulated_check(journal_add_note(&rank->journal, channel, rows));
    simulated_check(tree_init(&rank->tree, &rank->journal, 1));
    simulated_add_sites(rank, channel);

    rank->process = journal_add_data(&rank->journal, WATCH_PROCESS, sizeof *rank->process);
    *rank->process = (struct watch_process){.any_source = SIMULATED_ANY_SOURCE,
                                            .any_tag = SIMULATED_ANY_TAG,
                                            .no_process = SIMULATED_NO_PROCESS};

    rank->world = journal_add_data(&rank->journal, WATCH_COMMUNICATOR, sizeof *rank->world);
    *rank->world = (struct watch_communicator){.serial = SIMULATED_WORLD,
                                               .id = WATCH_WORLD_ID,
                                               .rank = (int32_t)number,
                                               .size = (int32_t)size,
                                               .ring[WATCH_RING - 1].hash = WATCH_WORLD_ID,
                                               .name = "MPI_COMM_WORLD"};

    rank->thread = journal_add_data(&rank->journal, WATCH_THREAD, sizeof *rank->thread);
    rank->thread->position = UINT64_C(1) << WATCH_THREAD_SHIFT;
    rank->thread->id = 1;
}

static inline void simulated_close(struct simulated *rank) {
    tree_free(&rank->tree);
    journal_close(&rank->journal);
}

static inline struct watch_flow *simulated_count(struct simulated *rank, int peer, int tag,
                                                 uint32_t direction) {
    uint64_t key = WATCH_FLOW_KEY(SIMULATED_WORLD, peer, tag, direction);
    uint32_t place = 0;
    while (place < rank->flow_count && rank->flows[place]->key != key)
        place++;

    if (place == rank->flow_count) {
        simulated_check(rank->flow_count++ < SIMULATED_FLOW_LIMIT);
        rank->flows[place] = place % WATCH_BATCH
                                 ? rank->flows[place - 1] + 1
                                 : journal_add_data(&rank->journal, WATCH_FLOWS,
                                                    WATCH_BATCH * sizeof(struct watch_flow));
    }

    struct watch_flow *flow = rank->flows[place];
    flow->key = key;
    flow->count++;
    flow->tag_sum += watch_tag_term(tag);
    return flow;
}

/* The thread is then seen to stand still there. */
static inline void simulated_enter(struct simulated *rank, enum simulated_call call,
                                   enum watch_state state, struct watch_operation operation) {
    struct watch_thread *thread = rank->thread;
    uint64_t ns = SIMULATED_STALL_SECONDS * (uint64_t)NS_PER_SECOND;

    operation.communicator = SIMULATED_WORLD;
    thread->position += state;
    thread->site = rank->sites[call];
    thread->own[0] = operation;
    thread->stall = (struct watch_stall){.position = thread->position, .ns = ns, .cpu_ns = ns};
}

static inline void simulated_leave(struct simulated *rank) {
    rank->thread->position = (rank->thread->position | WATCH_STATE_MASK) + 1;
}

static inline void simulated_send(struct simulated *rank, int peer, int tag) {
    simulated_enter(rank, SIMULATED_SEND, WATCH_IN_MESSAGE,
                    (struct watch_operation){.kind = WATCH_SEND, .peer = peer, .tag = tag});

    struct watch_flow *flow = simulated_count(rank, peer, tag, 0);
    flow->tag = tag;
    flow->site = rank->sites[SIMULATED_SEND];
}

static inline void simulated_receive(struct simulated *rank, int peer, int tag) {
    simulated_enter(rank, SIMULATED_RECV, WATCH_IN_MESSAGE,
                    (struct watch_operation){.kind = WATCH_RECEIVE, .peer = peer, .tag = tag});
}

static inline void simulated_broadcast(struct simulated *rank, int root) {
    struct watch_communicator *world = rank->world;
    uint64_t number = world->collectives++, what = WATCH_WHAT(1, 0, root);
    uint64_t hash = watch_next_hash(world->ring[(number - 1) % WATCH_RING].hash, number,
                                    watch_call_term(what, 8));

    world->ring[number % WATCH_RING] = (struct watch_collective){
        .what = what, .bytes = 8, .hash = hash, .site = rank->sites[SIMULATED_BCAST]};
    simulated_enter(rank, SIMULATED_BCAST, WATCH_IN_COLLECTIVE,
                    (struct watch_operation){.kind = WATCH_COLLECTIVE, .number = number});
}

static inline void simulated_finalize(struct simulated *rank) {
    rank->process->finalize_site = rank->sites[SIMULATED_FINALIZE];
}

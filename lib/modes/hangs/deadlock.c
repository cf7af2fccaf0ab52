#include "modes/hangs/deadlock.h"

#include "modes/hangs/wait_words.h"
#include "table/units.h"

#include <stdlib.h>

enum { SHOWN_STEPS = 6 };

static bool is_deadlocked(const struct wait_graph *graph, const struct seen_thread *thread) {
    return !wait_graph_goes_on(graph, thread->rank) &&
           (thread->activity == THREAD_IN_CALL || thread->activity == THREAD_POLLING);
}

/* NULL if there is none. */
static const struct seen_thread *first_deadlocked(const struct wait_graph *graph) {
    for (uint32_t i = 0; i < graph->waits->threads.count; i++) {
        if (is_deadlocked(graph, &graph->waits->threads.items[i]))
            return &graph->waits->threads.items[i];
    }
    return NULL;
}

bool deadlock_exists(const struct wait_graph *graph) { return first_deadlocked(graph) != NULL; }

bool deadlock_is_in_collectives(const struct wait_graph *graph) {
    for (uint32_t i = 0; i < graph->waits->threads.count; i++) {
        const struct seen_thread *thread = &graph->waits->threads.items[i];
        const struct operation *operation = wait_words_main_operation(graph, thread);
        if (is_deadlocked(graph, thread) && operation && operation->kind != WATCH_COLLECTIVE)
            return false;
    }
    return true;
}

void deadlock_mark_communicators(const struct wait_graph *graph) {
    struct waits *waits = graph->waits;
    for (uint32_t i = 0; i < waits->threads.count; i++) {
        const struct seen_thread *thread = &waits->threads.items[i];
        const struct operation *operation = wait_words_main_operation(graph, thread);
        if (!is_deadlocked(graph, thread) || !operation || operation->kind != WATCH_COLLECTIVE)
            continue;

        uint64_t id = waits->communicators.items[operation->communicator].id;
        if (map_find(&waits->histories.deadlocked, id) == MAP_NONE)
            waits->histories.failed |= !map_add(&waits->histories.deadlocked, id, 0);
    }
}

/* A rank that this one waits for, and that cannot go on either; itself only if there is no other.
 * WAITS_NONE for one in MPI_Finalize. Edges are listed newest first, so the last has the lowest. */
static uint32_t awaited_rank(const struct wait_graph *graph, uint32_t rank) {
    uint32_t node = rank;
    do {
        uint32_t chosen = WAITS_NONE;
        for (uint32_t edge = graph->nodes.items[node].first_awaited; edge != WAITS_NONE;
             edge = graph->edges.items[edge].next_awaited) {
            uint32_t awaited = graph->edges.items[edge].awaited;
            if (wait_graph_goes_on(graph, awaited))
                continue;

            chosen = awaited;
            if (awaited != rank)
                break;
        }
        node = chosen;
    } while (node != WAITS_NONE && node >= graph->waits->ranks.count);

    return node;
}

/* The ranks that hold each other up, each waiting for the next. */
struct chain {
    ARRAY(uint32_t) ranks;
    uint32_t start; /* Those before it only lead to the cause. */
    bool is_cycle;  /* Else the last is in MPI_Finalize. */
};

static bool follow(struct chain *chain, const struct wait_graph *graph) {
    struct map seen = {0};
    uint32_t rank = first_deadlocked(graph)->rank, *slot;

    while (rank != WAITS_NONE && map_find(&seen, rank) == MAP_NONE) {
        if (!(slot = ARRAY_ADD(chain->ranks)) || !map_add(&seen, rank, chain->ranks.count - 1)) {
            map_free(&seen);
            return false;
        }

        *slot = rank;
        rank = awaited_rank(graph, rank);
    }

    chain->is_cycle = rank != WAITS_NONE;
    if (chain->is_cycle)
        chain->start = map_find(&seen, rank);
    else if (chain->ranks.count > SHOWN_STEPS)
        chain->start = chain->ranks.count - SHOWN_STEPS;

    map_free(&seen);
    return chain->ranks.items != NULL;
}

static void add_chain(struct text *text, const struct waits *waits, const struct chain *chain) {
    const uint32_t *ranks = chain->ranks.items + chain->start;
    uint32_t count = chain->ranks.count - chain->start;

    text_printf(text, "Rank %u waits for ", waits->ranks.items[ranks[0]].world_rank);
    for (uint32_t i = 1; i < count && i < SHOWN_STEPS; i++)
        text_printf(text, "%srank %u", i > 1 ? ", which waits for " : "",
                    waits->ranks.items[ranks[i]].world_rank);

    if (!chain->is_cycle) {
        text_add(text, ", which has already called MPI_Finalize.");
    } else if (count == 1) {
        text_add(text, "itself.");
    } else if (count <= SHOWN_STEPS) {
        text_printf(text, ", which waits for rank %u.", waits->ranks.items[ranks[0]].world_rank);
    } else {
        text_add(text, ", and so on around a cycle of ");
        units_add_counted(text, count, "rank");
        text_add_char(text, '.');
    }
}

/* Marks the threads of the chain, and returns a set of the kinds of operation that they wait for.
 */
static unsigned mark_chain(bool *marks, const struct wait_graph *graph, const struct chain *chain) {
    const struct waits *waits = graph->waits;
    unsigned kinds = 0;

    for (uint32_t i = chain->start; i < chain->ranks.count; i++) {
        const struct seen_rank *rank = &waits->ranks.items[chain->ranks.items[i]];
        for (uint32_t at = rank->first_thread; at < rank->first_thread + rank->thread_count; at++) {
            const struct operation *operation =
                wait_words_main_operation(graph, &waits->threads.items[at]);
            marks[at] = true;
            kinds |= operation ? 1u << operation->kind : 0;
        }
    }

    return kinds;
}

static const char *choose_advice(unsigned kinds, bool is_cycle, bool has_miss) {
    if (has_miss)
        return "If the message that was sent is the one that is waited for, give the send and the "
               "receive the same tag and communicator";
    if (kinds & 1u << WATCH_LOCK)
        return "Take locks in the same order on all ranks, and unlock before waiting for a rank "
               "that needs the lock";
    if (kinds & 1u << WATCH_EPOCH)
        return "Call MPI_Win_post before MPI_Win_start, and MPI_Win_complete before MPI_Win_wait, "
               "with groups that name each other";
    if (kinds & 1u << WATCH_PARTITIONS)
        return "Start both requests, and mark every partition with MPI_Pready before waiting";
    if (!is_cycle)
        return "Make that rank do its part before MPI_Finalize; look for a loop that it leaves "
               "early, or a wrong peer";
    if (kinds == 1u << WATCH_COLLECTIVE)
        return "Make all ranks call collectives in the same order, also across communicators";
    if (kinds & 1u << WATCH_COLLECTIVE)
        return "Make the ranks agree on whether the message or the collective comes first";
    if (kinds == 1u << WATCH_SEND)
        return "A send may wait for its receive, as large ones do. Post the receives first with "
               "MPI_Irecv, or use MPI_Sendrecv";
    return "Let one of these ranks send before it waits, or use MPI_Sendrecv, or MPI_Irecv and "
           "MPI_Isend before one MPI_Waitall";
}

/* The user's own line, if the call was made inside a library. */
static void set_code(struct verdict *verdict, struct wait_graph *graph, uint32_t rank) {
    struct waits *waits = graph->waits;
    const struct seen_thread *thread = &waits->threads.items[waits->ranks.items[rank].first_thread];
    while (thread->activity == THREAD_OUTSIDE)
        thread++;

    const struct named_stack *stack = stack_store_name(&waits->stacks, thread->stack);
    stack_set_code(stack, verdict);
    if (!verdict->function.length)
        call_sites_set_code(verdict, &waits->sites, thread->site);
}

static void add_count(struct verdict *verdict, const struct profile *profile,
                      const struct waits *waits, uint32_t in_chain) {
    if (verdict->ranks.count > in_chain) {
        text_add(&verdict->evidence, " In all, ");
        units_add_counted(&verdict->evidence, verdict->ranks.count, "rank");
        text_add(&verdict->evidence, " cannot go on.");
    }

    if (waits->ranks.count < profile->size)
        text_add(&verdict->evidence, " This holds whatever the ranks that left no record do.");
}

/* Nothing shows from outside whether a loop has another way out. */
static void add_doubt(struct text *text, const struct waits *waits, const bool *in_chain) {
    for (uint32_t i = 0; i < waits->threads.count; i++) {
        if (in_chain[i] && waits->threads.items[i].activity == THREAD_POLLING) {
            text_add(text, " The job goes on only if a loop of polls gives up by itself.");
            return;
        }
    }
}

void deadlock_add_verdict(struct profile *profile, struct wait_graph *graph) {
    struct waits *waits = graph->waits;
    struct verdict verdict = {.kind = VERDICT_DEADLOCK};
    struct chain chain = {0};
    bool *is_shown = calloc(2 * (size_t)waits->threads.count, sizeof *is_shown);
    if (!is_shown || !follow(&chain, graph)) {
        profile->failed = true;
        free(is_shown);
        free(chain.ranks.items);
        return;
    }

    bool *in_chain = is_shown + waits->threads.count;
    unsigned kinds = mark_chain(in_chain, graph, &chain);
    for (uint32_t i = 0; i < waits->threads.count; i++) {
        const struct seen_thread *thread = &waits->threads.items[i];
        uint32_t world_rank = waits->ranks.items[thread->rank].world_rank;
        is_shown[i] =
            is_deadlocked(graph, thread) || (in_chain[i] && thread->activity == THREAD_FINALIZING);
        if (is_shown[i])
            rank_set_add(&verdict.ranks, world_rank, world_rank);
    }

    add_chain(&verdict.evidence, waits, &chain);
    add_count(&verdict, profile, waits, chain.ranks.count - chain.start);
    add_doubt(&verdict.evidence, waits, in_chain);
    bool has_miss = wait_words_add_groups(&verdict.details, graph, is_shown, in_chain);
    text_add(&verdict.advice, choose_advice(kinds, chain.is_cycle, has_miss));

    /* Of a chain, the last that waits is nearest to the cause. */
    uint32_t last_waiter = chain.ranks.count > 1 ? chain.ranks.count - 2 : 0;
    set_code(&verdict, graph, chain.ranks.items[chain.is_cycle ? chain.start : last_waiter]);

    verdict_add(profile, &verdict);
    free(is_shown);
    free(chain.ranks.items);
}

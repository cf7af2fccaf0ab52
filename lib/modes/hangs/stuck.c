#include "modes/hangs/stuck.h"

#include "base/clock.h"
#include "modes/hangs/misses.h"
#include "modes/hangs/wait_words.h"
#include "table/units.h"

#include <stdlib.h>

enum { SHOWN_GROUPS = 3 };

#define NOTED_WAIT_NS ((uint64_t)NS_PER_SECOND)

static const struct seen_thread *first_thread(const struct waits *waits, uint32_t rank) {
    return &waits->threads.items[waits->ranks.items[rank].first_thread];
}

static bool is_outside(const struct waits *waits, uint32_t number) {
    const struct seen_rank *rank = &waits->ranks.items[number];
    for (uint32_t i = 0; i < rank->thread_count; i++) {
        if (waits->threads.items[rank->first_thread + i].activity != THREAD_OUTSIDE)
            return false;
    }
    return rank->thread_count && !rank->has_ended;
}

/* While any rank gets on, the job is only unbalanced. */
static bool all_stand_still(const struct wait_graph *graph) {
    const struct waits *waits = graph->waits;
    for (uint32_t i = 0; i < waits->threads.count; i++) {
        const struct seen_thread *thread = &waits->threads.items[i];
        bool is_at_work = thread->activity == THREAD_OUTSIDE && thread->may_go_on;
        if (thread->ns < (is_at_work ? graph->long_patience_ns : graph->patience_ns))
            return false;
    }
    return true;
}

/* By node, whether something waits for it; NULL if memory runs out. MPI_Finalize waits for all. */
static bool *find_awaited(const struct wait_graph *graph) {
    const struct waits *waits = graph->waits;
    bool *is_awaited = calloc(graph->nodes.count, sizeof *is_awaited), any_finalizes = false;
    if (!is_awaited)
        return NULL;

    for (uint32_t i = 0; i < graph->edges.count; i++)
        is_awaited[graph->edges.items[i].awaited] = true;

    for (uint32_t i = 0; i < waits->threads.count; i++)
        any_finalizes |= waits->threads.items[i].activity == THREAD_FINALIZING;
    for (uint32_t rank = 0; any_finalizes && rank < waits->ranks.count; rank++)
        is_awaited[rank] = true;
    return is_awaited;
}

/* MPI may move a message only while both ranks are inside it, so a peer outside holds up even one
 * that has been matched. */
static void add_peers(bool *is_awaited, const struct waits *waits) {
    for (uint32_t i = 0; i < waits->operations.count; i++) {
        const struct operation *operation = &waits->operations.items[i];
        bool has_peer = operation->kind == WATCH_SEND || operation->kind == WATCH_RECEIVE ||
                        operation->kind == WATCH_LOCK;
        uint32_t peer =
            has_peer ? waits_rank_at(waits, operation->communicator, operation->peer) : WAITS_NONE;
        if (peer != WAITS_NONE)
            is_awaited[peer] = true;
    }
}

/* The groups' examples are ranks. */
static void group_awaited(struct rank_groups *groups, struct waits *waits, const bool *is_awaited) {
    struct text place = {0};
    for (uint32_t rank = 0; rank < waits->ranks.count; rank++) {
        if (!is_awaited[rank] || !is_outside(waits, rank))
            continue;

        const struct seen_thread *thread = first_thread(waits, rank);
        text_truncate(&place, 0);
        wait_words_add_place(&place, waits, thread);
        rank_groups_add(groups, rank_groups_find(groups, text_string(&place), rank),
                        waits->ranks.items[rank].world_rank, thread->ns);
    }

    rank_groups_finish(groups);
    text_free(&place);
}

static struct rank_groups find_awaited_outside(struct wait_graph *graph) {
    struct rank_groups groups = {0};
    bool *is_awaited = find_awaited(graph);
    if (!is_awaited)
        return groups;

    group_awaited(&groups, graph->waits, is_awaited);
    if (!groups.all.count) {
        add_peers(is_awaited, graph->waits);
        group_awaited(&groups, graph->waits, is_awaited);
    }

    free(is_awaited);
    return groups;
}

static void add_stacks(struct text *lines, struct waits *waits, const struct rank_groups *groups) {
    for (uint32_t i = 0; i < groups->all.count && i < SHOWN_GROUPS; i++) {
        rank_group_add_line(lines, &groups->all.items[i]);
        text_add_char(lines, '\n');
        if (i > 0)
            continue;

        uint32_t rank = groups->all.items[i].example;
        stack_add_lines(lines, stack_store_name(&waits->stacks, first_thread(waits, rank)->stack));

        const struct named_stack *worker =
            stack_store_name(&waits->stacks, waits->ranks.items[rank].worker_stack);
        if (stack_has_user_code(worker)) {
            text_add(lines, "  and another of its threads is busy in ");
            stack_add_place(lines, worker);
            text_add_char(lines, '\n');
        }
    }

    rank_groups_add_rest(lines, groups, SHOWN_GROUPS);
}

static void add_waiters(struct text *lines, struct wait_graph *graph) {
    const struct waits *waits = graph->waits;
    bool *is_shown = calloc(waits->threads.count, sizeof *is_shown);
    lines->failed |= !is_shown;
    if (!is_shown)
        return;

    for (uint32_t i = 0; i < waits->threads.count; i++)
        is_shown[i] = waits->threads.items[i].activity != THREAD_OUTSIDE;
    wait_words_add_groups(lines, graph, is_shown, NULL);
    free(is_shown);
}

static void add_verdict(struct profile *profile, struct wait_graph *graph,
                        const struct rank_groups *groups) {
    struct waits *waits = graph->waits;
    const struct rank_group *smallest = groups->all.items;
    struct verdict verdict = {.kind = VERDICT_STUCK};
    for (uint32_t i = 0; i < groups->members.count; i++)
        rank_set_add(&verdict.ranks, groups->members.items[i].rank, groups->members.items[i].rank);

    text_add(&verdict.evidence, "The others wait for ");
    units_add_rank_words(&verdict.evidence, &verdict.ranks, false);
    text_printf(&verdict.evidence, ", which %s been outside MPI for ",
                verdict.ranks.count == 1 ? "has" : "have");
    units_add_time(&verdict.evidence, smallest->longest_ns);
    if (first_thread(waits, smallest->example)->may_go_on)
        text_add(&verdict.evidence, ". That code is still at work, and may only be slow.");
    else
        text_add(&verdict.evidence, ". No sign of progress was seen in that code.");
    text_add(&verdict.evidence, " The job goes on if it ever ends.");

    add_stacks(&verdict.details, waits, groups);
    add_waiters(&verdict.details, graph);
    stack_set_code(stack_store_name(&waits->stacks, first_thread(waits, smallest->example)->stack),
                   &verdict);
    text_add(&verdict.advice, "Look there for a loop that never ends, or a wait for something "
                              "outside MPI. If the code is only slow, give the job more time");
    verdict_add(profile, &verdict);
}

bool stuck_judge(struct profile *profile, struct wait_graph *graph) {
    if (!all_stand_still(graph))
        return false;

    struct rank_groups groups = find_awaited_outside(graph);
    bool is_stuck = groups.all.count && !groups.failed;
    if (is_stuck)
        add_verdict(profile, graph, &groups);

    rank_groups_free(&groups);
    return is_stuck;
}

/* A wait that is long enough to be part of a deadlock is always worth a note. */
static bool is_worth_a_note(const struct wait_graph *graph, const struct seen_thread *thread) {
    if (thread->activity == THREAD_IN_CALL && wait_graph_is_blocked(graph, thread))
        return true;
    return thread->activity != THREAD_OUTSIDE && thread->ns >= NOTED_WAIT_NS;
}

/* NULL if none has waited long enough to speak of. One that knows what it waits for says more. */
static const struct seen_thread *longest_waiter(const struct wait_graph *graph) {
    const struct waits *waits = graph->waits;
    const struct seen_thread *best = NULL;
    for (uint32_t i = 0; i < waits->threads.count; i++) {
        const struct seen_thread *thread = &waits->threads.items[i];
        if (!is_worth_a_note(graph, thread))
            continue;

        bool knows = thread->operation_count > 0;
        if (!best || knows > (best->operation_count > 0) ||
            (knows == (best->operation_count > 0) && thread->ns > best->ns + NOTED_WAIT_NS))
            best = thread;
    }

    return best;
}

static void add_first_miss(struct text *text, struct waits *waits, uint32_t rank,
                           const struct operation *operation) {
    struct text lines = {0};
    bool is_receive = operation->kind == WATCH_RECEIVE || operation->kind == WATCH_PROBE;

    if (is_receive && misses_add_lines(&lines, waits, rank, operation)) {
        const char *first = text_string(&lines) + strspn(text_string(&lines), " ");
        text_printf(text, ", %.*s", (int)strcspn(first, "\n"), first);
    }
    text_free(&lines);
}

static void add_waiter_sentence(struct text *text, struct wait_graph *graph,
                                const struct seen_thread *thread) {
    const struct operation *operation = wait_words_main_operation(graph, thread);
    text_printf(text, "Rank %u has waited ", graph->waits->ranks.items[thread->rank].world_rank);
    units_add_time(text, thread->ns);
    text_add(text, " in ");
    wait_words_add_place(text, graph->waits, thread);

    if (operation) {
        text_add(text, ", for ");
        wait_words_add_operation(text, graph, thread, operation);
    }
    if (operation && thread->activity == THREAD_POLLING)
        add_first_miss(text, graph->waits, thread->rank, operation);
    text_add_char(text, '.');
}

/* Why that is no finding. */
static void add_doubt(struct text *text, const struct profile *profile, struct wait_graph *graph) {
    const struct waits *waits = graph->waits;
    struct rank_groups groups = find_awaited_outside(graph);
    bool threads_may_act = false, some_poll = false;

    for (uint32_t i = 0; i < waits->threads.count; i++) {
        const struct seen_thread *thread = &waits->threads.items[i];
        threads_may_act |= thread->activity != THREAD_OUTSIDE &&
                           waits->ranks.items[thread->rank].other_threads_may_act;
        some_poll |= thread->activity == THREAD_POLLING && !wait_graph_is_blocked(graph, thread);
    }

    if (groups.all.count && !groups.failed) {
        text_add_char(text, ' ');
        rank_group_add_line(text, groups.all.items);
        text_add(text, ". That may only be slow.");
        if (first_thread(waits, groups.all.items->example)->may_go_on)
            text_add(text, " It shows signs of work, as an endless loop that counts also would.");
    } else if (waits->ranks.count < profile->size) {
        text_add(text, " The ranks that left a record are in no deadlock among themselves, so look "
                       "at the others.");
    } else if (some_poll) {
        text_add(text, " A loop of polls may give up, so it is too early to call this a deadlock.");
    } else if (threads_may_act) {
        text_add(text, " Other threads may still act, so this may be no deadlock.");
    } else {
        text_add(text, " Nothing shows that this wait cannot end.");
    }

    rank_groups_free(&groups);
}

void stuck_add_note(struct profile *profile, struct wait_graph *graph) {
    const struct seen_thread *thread = longest_waiter(graph);
    if (!thread)
        return;

    struct verdict verdict = {.kind = VERDICT_NOTE};
    add_waiter_sentence(&verdict.evidence, graph, thread);
    add_doubt(&verdict.evidence, profile, graph);
    verdict_add(profile, &verdict);
}

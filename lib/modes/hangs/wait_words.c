#include "modes/hangs/wait_words.h"

#include "modes/hangs/message_words.h"
#include "modes/hangs/misses.h"
#include "table/units.h"

#include <stdlib.h>

enum { SHOWN_GROUPS = 5, SHOWN_WAITERS = 6, SHOWN_OPERATIONS = 2 };

static void add_outside(struct text *text, struct waits *waits, const struct seen_thread *thread) {
    const struct named_stack *stack = stack_store_name(&waits->stacks, thread->stack);
    text_add(text, stack->frames.count ? "outside MPI, in " : "outside MPI");
    stack_add_place(text, stack);
}

void wait_words_add_place(struct text *text, struct waits *waits,
                          const struct seen_thread *thread) {
    if (thread->activity == THREAD_OUTSIDE) {
        add_outside(text, waits, thread);
        return;
    }

    text_add(text, thread->activity == THREAD_POLLING ? "a loop of " : "");
    text_add_printable(text, call_sites_name(&waits->sites, thread->site)->call);

    const struct named_stack *stack = stack_store_name(&waits->stacks, thread->stack);
    if (stack_has_user_code(stack)) {
        text_add(text, " in ");
        stack_add_place(text, stack);
    } else {
        call_sites_add_place(text, &waits->sites, thread->site);
    }

    text_add(text, thread->is_lead ? "" : ", on another thread");
}

static void add_absent_members(struct text *text, const struct waits *waits,
                               const struct operation *collective) {
    const struct seen_communicator *communicator =
        &waits->communicators.items[collective->communicator];
    struct rank_groups absent = {0};
    uint32_t group = rank_groups_find(&absent, "", 0);

    for (uint32_t at = communicator->first_member; at != WAITS_NONE;
         at = waits->members.items[at].next) {
        const struct member *member = &waits->members.items[at];
        if (member->counts_collectives && member->collectives <= collective->number)
            rank_groups_add(&absent, group, waits->ranks.items[member->rank].world_rank, 0);
    }

    rank_groups_finish(&absent);
    if (absent.members.count && !absent.failed)
        units_add_rank_words(text, &absent.all.items[0].ranks, false);
    else
        text_add(text, "the others");
    rank_groups_free(&absent);
}

static void add_lock(struct text *text, struct wait_graph *graph, const struct seen_thread *thread,
                     const struct operation *operation) {
    struct waits *waits = graph->waits;
    text_add(text, "the lock of ");
    if (PLACE_IS_ANY(operation->peer))
        text_add(text, "every rank");
    else
        message_words_add_peer(text, waits, operation->communicator, operation->peer);
    message_words_add_communicator(text, waits, operation->communicator);

    const struct held_lock *held = wait_graph_find_holder(graph, thread->rank, operation);
    if (held) {
        text_printf(text, ", which rank %u holds since ",
                    waits->ranks.items[held->rank].world_rank);
        call_sites_add_text(text, &waits->sites, held->site);
    }
}

void wait_words_add_operation(struct text *text, struct wait_graph *graph,
                              const struct seen_thread *thread, const struct operation *operation) {
    struct waits *waits = graph->waits;
    if (operation->kind == WATCH_LOCK) {
        add_lock(text, graph, thread, operation);
        return;
    }

    if (operation->kind == WATCH_COLLECTIVE) {
        add_absent_members(text, waits, operation);
        text_add(text, " to join collective call ");
        units_add_count(text, operation->number + 1);
    } else if (operation->kind == WATCH_EPOCH) {
        text_add(text, operation->tag == WATCH_AWAITS_END ? "an origin to call MPI_Win_complete"
                                                          : "a target to call MPI_Win_post");
    } else if (operation->kind == WATCH_PARTITIONS) {
        text_add(text, "a partitioned transfer with ");
        message_words_add_peer(text, waits, operation->communicator, operation->peer);
        message_words_add_tag(text, operation->tag);
    } else if (operation->kind == WATCH_SEND) {
        message_words_add_peer(text, waits, operation->communicator, operation->peer);
        text_add(text, " to receive ");
        message_words_add_messages(text, operation->copies);
        message_words_add_tag(text, operation->tag);
    } else {
        message_words_add_messages(text, operation->copies);
        text_add(text, " from ");
        message_words_add_peer(text, waits, operation->communicator, operation->peer);
        message_words_add_tag(text, operation->tag);
    }

    message_words_add_communicator(text, waits, operation->communicator);
    if (operation->site != thread->site) {
        text_add(text, ", by ");
        call_sites_add_text(text, &waits->sites, operation->site);
    }
}

/* Higher for an operation that is surer to be what holds the thread up; 0 if it says nothing. */
static int weight_of(const struct wait_graph *graph, const struct operation *operation) {
    if (operation->kind == WATCH_UNKNOWN)
        return 0;
    if (operation->node == graph->free_node)
        return 1;
    return 2 + (operation->kind != WATCH_SEND) + 2 * !wait_graph_goes_on(graph, operation->node);
}

const struct operation *wait_words_main_operation(const struct wait_graph *graph,
                                                  const struct seen_thread *thread) {
    const struct operation *best = NULL;
    for (uint32_t i = 0; i < thread->operation_count; i++) {
        const struct operation *at = &graph->waits->operations.items[thread->first_operation + i];
        if (weight_of(graph, at) > (best ? weight_of(graph, best) : 0))
            best = at;
    }

    return best;
}

/* Returns whether a missed message was shown. */
static bool add_waiter(struct text *lines, struct wait_graph *graph,
                       const struct seen_thread *thread) {
    struct waits *waits = graph->waits;
    const struct operation *principal = wait_words_main_operation(graph, thread), *receive = NULL;
    uint32_t count = 0;

    for (uint32_t i = 0; principal && i < thread->operation_count; i++) {
        const struct operation *at = &waits->operations.items[thread->first_operation + i];
        bool is_as_sure = weight_of(graph, at) == weight_of(graph, principal);
        if (!(is_as_sure || (!thread->needs_all_operations && weight_of(graph, at))) ||
            ++count > SHOWN_OPERATIONS)
            continue;

        if (count == 1)
            text_printf(lines, "  rank %u waits for ", waits->ranks.items[thread->rank].world_rank);
        else
            text_add(lines, thread->needs_all_operations ? "; and for " : "; or for ");

        wait_words_add_operation(lines, graph, thread, at);
        if (!receive && (at->kind == WATCH_RECEIVE || at->kind == WATCH_PROBE))
            receive = at;
    }

    if (count > SHOWN_OPERATIONS)
        text_printf(lines, "; and %u more", count - SHOWN_OPERATIONS);
    text_add(lines, count ? "\n" : "");

    return receive && !wait_graph_goes_on(graph, receive->node) &&
           misses_add_lines(lines, waits, thread->rank, receive);
}

/* Threads with the same key have the same place, so only one of them is put into words. */
static uint64_t place_key(const struct seen_thread *thread) {
    return hash_combine((uint64_t)thread->site << 32 | thread->stack,
                        2u * thread->activity + thread->is_lead);
}

/* Fills in each thread's `example`: the first thread of its group. */
static void group_threads(struct rank_groups *groups, struct waits *waits, const bool *is_shown,
                          uint32_t *examples) {
    struct map by_key = {0};
    struct text place = {0};

    for (uint32_t i = 0; i < waits->threads.count && !groups->failed; i++) {
        const struct seen_thread *thread = &waits->threads.items[i];
        examples[i] = WAITS_NONE;
        if (!is_shown[i])
            continue;

        uint32_t group = map_find(&by_key, place_key(thread));
        if (group == MAP_NONE) {
            text_truncate(&place, 0);
            wait_words_add_place(&place, waits, thread);
            group = rank_groups_find(groups, text_string(&place), i);
            groups->failed |= !map_add(&by_key, place_key(thread), group);
        }

        rank_groups_add(groups, group, waits->ranks.items[thread->rank].world_rank, thread->ns);
        if (group != MAP_NONE)
            examples[i] = groups->all.items[group].example;
    }

    rank_groups_finish(groups);
    text_free(&place);
    map_free(&by_key);
}

static bool is_in_same_collective(const struct wait_graph *graph, const struct seen_thread *one,
                                  const struct seen_thread *other) {
    const struct operation *a = wait_words_main_operation(graph, one);
    const struct operation *b = wait_words_main_operation(graph, other);
    return a && b && a->kind == WATCH_COLLECTIVE && b->kind == WATCH_COLLECTIVE &&
           a->communicator == b->communicator && a->number == b->number;
}

/* A collective is one wait for all that are in it, so one of them speaks for the rest. */
static bool add_waiters(struct text *lines, struct wait_graph *graph, const uint32_t *examples,
                        uint32_t example, const bool *comes_first, uint32_t most) {
    const struct waits *waits = graph->waits;
    const struct seen_thread *previous = NULL;
    bool has_miss = false;

    for (int round = comes_first ? 0 : 1; round < 2; round++) {
        for (uint32_t i = 0; i < waits->threads.count && most; i++) {
            const struct seen_thread *thread = &waits->threads.items[i];
            bool is_first = comes_first && comes_first[i];
            if (examples[i] != example || is_first != (round == 0) ||
                (previous && is_in_same_collective(graph, previous, thread)))
                continue;

            has_miss |= add_waiter(lines, graph, thread);
            previous = thread;
            most--;
        }
    }

    return has_miss;
}

bool wait_words_add_groups(struct text *lines, struct wait_graph *graph, const bool *is_shown,
                           const bool *comes_first) {
    struct rank_groups groups = {0};
    uint32_t *examples = calloc(graph->waits->threads.count + 1, sizeof *examples);
    bool has_miss = false;
    if (examples)
        group_threads(&groups, graph->waits, is_shown, examples);

    uint32_t shown = groups.all.count < SHOWN_GROUPS ? groups.all.count : SHOWN_GROUPS;
    for (uint32_t i = 0; i < shown && !groups.failed; i++) {
        const struct rank_group *group = &groups.all.items[i];
        uint32_t most = SHOWN_WAITERS / shown;

        rank_group_add_line(lines, group);
        text_add_char(lines, '\n');
        has_miss |= add_waiters(lines, graph, examples, group->example, comes_first,
                                group->ranks.count > most && most > 2 ? 2 : most);
    }

    rank_groups_add_rest(lines, &groups, shown);
    lines->failed |= !examples || groups.failed;
    rank_groups_free(&groups);
    free(examples);
    return has_miss;
}

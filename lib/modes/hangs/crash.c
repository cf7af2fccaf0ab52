#include "modes/hangs/crash.h"

#include "modes/hangs/crash_cause.h"
#include "modes/hangs/crash_words.h"
#include "os/signal_kinds.h"
#include "profile/user_code.h"
#include "table/units.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>

enum { SHOWN_GROUPS = 5 };

/* Ranks of which the same is said. */
struct group {
    struct text words;
    struct rank_set ranks;
};

struct groups {
    ARRAY(struct group) all;
    struct map by_words, by_state;
    bool failed;
};

static void add_place(struct text *text, const char *lead_in, const struct named_stack *stack) {
    if (!stack->frames.count)
        return;

    text_add(text, lead_in);
    stack_add_place(text, stack);
}

static void add_whereabouts(struct text *text, struct ended_ranks *ranks,
                            const struct ended_rank *rank) {
    const struct named_stack *stack = stack_store_name(&ranks->stacks, rank->stack);
    if (!rank->call) {
        text_add(text, "outside MPI");
        add_place(text, ", last seen in ", stack);
        return;
    }

    text_add(text, "in ");
    text_add_printable(text, rank->call);
    add_place(text, " at ", stack);
}

static void describe_victim(struct text *text, struct ended_ranks *ranks,
                            const struct ended_rank *rank) {
    if (!cause_is_failure(rank)) {
        text_add(text, rank->is_running ? "still " : "");
        add_whereabouts(text, ranks, rank);
        return;
    }

    text_add(text, "then ");
    words_add_ending(text, ranks, rank);

    const struct named_stack *stack = stack_store_name(&ranks->stacks, rank->ending.stack);
    if (stack_has_user_code(stack))
        add_place(text, ", in ", stack);
}

/* Equal for ranks that describe_victim need not be asked about twice. */
static uint64_t state_of(const struct ended_rank *rank) {
    const struct rank_ending *ending = &rank->ending;
    uint64_t state =
        hash_string(2 * (uint64_t)rank->stack + rank->is_running, rank->call ? rank->call : "");
    if (!cause_is_failure(rank))
        return state;

    const uint64_t parts[] = {ending->kind, (uint32_t)ending->number, ending->flags, ending->stack,
                              ending->thrown_type};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        state = (state ^ state >> 29 ^ parts[i]) * HASH_MULTIPLIER;
    return hash_string(state, ending->text);
}

static uint32_t find_group(struct groups *groups, struct ended_ranks *ranks,
                           const struct ended_rank *rank) {
    uint32_t number = map_find(&groups->by_state, state_of(rank));
    if (number != MAP_NONE)
        return number;

    struct text words = {0};
    describe_victim(&words, ranks, rank);
    uint64_t key = hash_string(0, text_string(&words));
    number = map_find(&groups->by_words, key);

    struct group *fresh = number == MAP_NONE ? ARRAY_ADD(groups->all) : NULL;
    if (fresh) {
        fresh->words = words;
        number = groups->all.count - 1;
        groups->failed |= words.failed || !map_add(&groups->by_words, key, number);
    } else {
        text_free(&words);
    }

    groups->failed |= number == MAP_NONE || !map_add(&groups->by_state, state_of(rank), number);
    return number;
}

static int compare_groups(const void *left_item, const void *right_item) {
    const struct rank_set *left = &((const struct group *)left_item)->ranks;
    const struct rank_set *right = &((const struct group *)right_item)->ranks;
    if (left->count != right->count)
        return COMPARE(left->count, right->count);
    return COMPARE(left->ranges.items[0].first, right->ranges.items[0].first);
}

static void add_group_lines(struct text *details, const struct groups *groups) {
    uint64_t hidden_ranks = 0;

    for (uint32_t i = 0; i < groups->all.count; i++) {
        const struct group *group = &groups->all.items[i];
        if (i >= SHOWN_GROUPS - 1 && i + 1 < groups->all.count) { /* The largest is shown too. */
            hidden_ranks += group->ranks.count;
            continue;
        }

        if (hidden_ranks)
            text_printf(details, "  %" PRIu64 " more ranks, in other places\n", hidden_ranks);
        text_add(details, "  ");
        units_add_rank_words(details, &group->ranks, true);
        text_printf(details, ": %s\n", text_string(&group->words));
    }
}

static void add_victims(struct text *details, struct ended_ranks *ranks,
                        const struct ended_rank *culprit) {
    struct groups groups = {0};
    bool others_failed = false;

    for (uint32_t i = 0; i < ranks->all.count && !groups.failed; i++) {
        const struct ended_rank *rank = &ranks->all.items[i];
        uint32_t number = rank == culprit ? MAP_NONE : find_group(&groups, ranks, rank);
        if (number >= groups.all.count)
            continue;

        others_failed |= cause_is_failure(rank);
        rank_set_add(&groups.all.items[number].ranks, rank->rank, rank->rank);
        groups.failed |= groups.all.items[number].ranks.failed;
    }

    if (groups.all.count && !groups.failed) {
        ARRAY_SORT(groups.all, compare_groups);
        text_add(details, others_failed ? "The other ranks:\n" : "Its victims:\n");
        add_group_lines(details, &groups);
    }

    for (uint32_t i = 0; i < groups.all.count; i++) {
        text_free(&groups.all.items[i].words);
        rank_set_free(&groups.all.items[i].ranks);
    }

    details->failed |= groups.failed;
    free(groups.all.items);
    map_free(&groups.by_words);
    map_free(&groups.by_state);
}

static void add_stack(struct verdict *verdict, const char *heading,
                      const struct named_stack *stack) {
    stack_set_code(stack, verdict);
    if (!stack->frames.count)
        return;

    text_printf(&verdict->details, "%s:\n", heading);
    stack_add_lines(&verdict->details, stack);
}

static void add_opening(struct text *evidence, const struct ended_rank *rank) {
    text_add(evidence, "After ");
    units_add_time(evidence, rank->lived_ns);
    text_printf(evidence, ", rank %u ", rank->rank);
}

static void describe_failure(struct verdict *verdict, struct ended_ranks *ranks,
                             const struct ended_rank *rank) {
    const struct rank_ending *ending = &rank->ending;
    const struct named_stack *stack = stack_store_name(&ranks->stacks, ending->stack);
    struct text *evidence = &verdict->evidence;

    add_opening(evidence, rank);
    text_add(&verdict->advice, words_add_ending(evidence, ranks, rank));
    if (ending->flags & NOTED_ON_WORKER)
        text_add(evidence, ", on a worker thread");
    else if (ending->flags & NOTED_ON_MPI_THREAD)
        text_add(evidence, ", on one of MPI's own threads");
    text_add_char(evidence, '.');

    bool has_address = ending->number == SIGSEGV || ending->number == SIGBUS;
    if (ending->kind == NOTED_SIGNAL && has_address && ending->flags & NOTED_AT_ADDRESS &&
        !(ending->flags & NOTED_OVERFLOW))
        text_printf(evidence, " The address was 0x%" PRIx64 ".", ending->address);

    bool is_short = cause_memory_was_short(&rank->vitals);
    if (is_short || (ending->kind == NOTED_SIGNAL && ending->number == SIGKILL))
        words_add_memory(evidence, &rank->vitals);
    if (is_short)
        text_add(evidence, " So an allocation may have failed.");

    if (rank->may_have_lost_peer && ranks->all.count > 1)
        text_add(evidence, " If MPI speaks of a lost connection, another rank was killed first.");

    /* The stack of a return from main has only libc in it. */
    if (ending->kind != NOTED_EXIT || stack_has_user_code(stack))
        add_stack(verdict, "Its stack", stack);
}

static void describe_kill(struct verdict *verdict, struct ended_ranks *ranks, struct cause cause) {
    const struct ended_rank *rank = cause.rank;
    struct text *evidence = &verdict->evidence;

    add_opening(evidence, rank);
    text_add(evidence, "died without a word, as from SIGKILL");
    if (rank->call) {
        text_add(evidence, ", inside ");
        text_add_printable(evidence, rank->call);
    }

    text_add_char(evidence, '.');
    words_add_memory(evidence, &rank->vitals);

    if (cause.kind == CAUSE_NO_MEMORY) {
        text_add(evidence, " That points to running out of memory, for which the kernel kills the "
                           "largest process.");
        text_add(&verdict->advice, ADVICE_FOR_MEMORY);
    } else {
        if (rank->vitals.pool_limit_bytes)
            text_add(evidence, " So memory was not short.");
        text_add(&verdict->advice, "Look in the job's log and the node's for who killed it");
    }

    add_stack(verdict, "Its last stack", stack_store_name(&ranks->stacks, rank->stack));
}

/* MPICH's launcher kills all ranks the moment that one dies, just as a cancellation does. */
static void describe_all_killed(struct verdict *verdict, struct ended_ranks *ranks,
                                const struct ended_rank *largest) {
    struct text *evidence = &verdict->evidence;
    text_add(evidence, "The job ended without a word, as from SIGKILL, and no rank is known to "
                       "have failed. That is a cancellation, or one rank was killed and the "
                       "launcher killed the rest at once, as MPICH's does. ");
    text_printf(evidence, "The largest was rank %u, ", largest->rank);
    add_whereabouts(evidence, ranks, largest);
    text_add_char(evidence, '.');
    words_add_memory(evidence, &largest->vitals);
}

/* For an ending that a cancellation can also bring about. */
static void describe_doubt(struct verdict *verdict, struct ended_ranks *ranks, struct cause cause) {
    const struct ended_rank *rank = cause.rank;
    struct text *evidence = &verdict->evidence;
    add_opening(evidence, rank);
    words_add_ending(evidence, ranks, rank);
    add_place(evidence, " at ", stack_store_name(&ranks->stacks, rank->ending.stack));

    if (cause.kind == CAUSE_LOST_PEER)
        text_add(evidence, ". That also happens when a rank on another host is killed, so read "
                           "MPI's message in the job's log.");
    else
        text_add(evidence, ". It had blocked a signal that stops jobs, as for sigwait or signalfd, "
                           "so that may be its answer to being cancelled.");
}

static void conclude(void *state, struct profile *profile) {
    struct ended_ranks *ranks = state;
    struct cause cause = cause_find(ranks, profile->size);
    if (cause.kind == CAUSE_NONE || verdicts_include(profile, VERDICT_CRASH))
        return;

    bool is_in_doubt = cause.kind == CAUSE_LOST_PEER || cause.kind == CAUSE_UNSEEN_STOP;
    bool is_certain = cause.kind != CAUSE_ALL_KILLED && !is_in_doubt;
    struct verdict verdict = {.kind = is_certain ? VERDICT_CRASH : VERDICT_NOTE};
    if (cause.kind == CAUSE_ALL_KILLED)
        describe_all_killed(&verdict, ranks, cause.rank);
    else if (is_in_doubt)
        describe_doubt(&verdict, ranks, cause);
    else if (cause.kind == CAUSE_FAILURE)
        describe_failure(&verdict, ranks, cause.rank);
    else
        describe_kill(&verdict, ranks, cause);

    if (is_certain) {
        rank_set_add(&verdict.ranks, cause.rank->rank, cause.rank->rank);
        add_victims(&verdict.details, ranks, cause.rank);
    }

    verdict_add(profile, &verdict);
    profile->failed |= ranks->failed || ranks->stacks.failed;
}

static void take(void *state, const struct examined_journal *journal) {
    struct ended_ranks *ranks = state;
    uint32_t count = ranks->all.count;
    ended_ranks_add(ranks, journal);
    if (ranks->all.count == count)
        return;

    /* The journal's own state does not tell a fault from SIGKILL. */
    const struct rank_ending *ending = &ranks->all.items[count].ending;
    bool has_crashed = ending->kind == NOTED_SIGNAL && signal_is_fault(ending->number);
    for (uint32_t i = 0; has_crashed && i < journal->profile->positions.count; i++)
        journal->profile->positions.items[i].state = profile_string(journal->profile, "crashed");
}

static void clear(void *state) { ended_ranks_free(state); }

const struct examiner crash_examiner = {sizeof(struct ended_ranks), take, conclude, clear};

void crash_judge_finished(struct profile *profile) {
    struct verdict verdict = {.kind = VERDICT_CRASH};
    const char *first = NULL;

    for (uint32_t i = 0; i < profile->ranks.count; i++) {
        uint32_t rank = profile->ranks.items[i].rank;
        const char *fact = profile_rank_fact(profile, rank, FACT_EXCEPTION);
        if (fact && (!first || fact == first)) { /* Equal strings share one address. */
            first = fact;
            rank_set_add(&verdict.ranks, rank, rank);
        }
    }

    if (!first)
        return;

    int length = (int)strcspn(first, "\n");
    units_add_rank_words(&verdict.evidence, &verdict.ranks, true);
    text_printf(&verdict.evidence,
                " did not catch the Python exception %.*s. MPI then ended normally.", length,
                first);
    text_add(&verdict.advice, ADVICE_FOR_EXCEPTION);

    struct named_stack stack = {0};
    stack_add_frames(&stack, skip_prefix(first + length, "\n"), MODULE_PYTHON);
    add_stack(&verdict, "The stack", &stack);
    profile->failed |= stack.failed;

    stack_free(&stack);
    verdict_add(profile, &verdict);
}

#include "modes/hangs/examine.h"

#include "modes/hangs/deadlock.h"
#include "modes/hangs/mismatch.h"
#include "modes/hangs/stuck.h"
#include "modes/hangs/wait_words.h"
#include "modes/hangs/waits_take.h"

#include <stdlib.h>

static void take(void *state, const struct examined_journal *journal) {
    waits_take(state, journal);
}

/* A mismatch may show as a hang only calls later, so its verdict also says where that is. */
static void describe_hang(struct text *lines, struct wait_graph *graph) {
    const struct waits *waits = graph->waits;
    bool *is_blocked = calloc(waits->threads.count + 1, sizeof *is_blocked), any_is = false;

    for (uint32_t i = 0; is_blocked && i < waits->threads.count; i++) {
        const struct seen_thread *thread = &waits->threads.items[i];
        is_blocked[i] = wait_graph_is_blocked(graph, thread);
        any_is |= is_blocked[i] && thread->activity != THREAD_FINALIZING;
    }

    if (any_is) {
        text_add(lines, "Since then:\n");
        wait_words_add_groups(lines, graph, is_blocked, NULL);
    }
    free(is_blocked);
}

static void judge_waits(struct profile *profile, struct wait_graph *graph) {
    struct waits *waits = graph->waits;
    bool is_deadlocked = deadlock_exists(graph);
    bool deadlock_says_more = is_deadlocked && !deadlock_is_in_collectives(graph);
    deadlock_mark_communicators(graph);

    struct verdict mismatch = {.kind = VERDICT_MISMATCH};
    bool has_mismatch = mismatch_find(&mismatch, profile, &waits->histories, &waits->sites);
    if (has_mismatch && !deadlock_says_more)
        describe_hang(&mismatch.details, graph);
    if (has_mismatch)
        verdict_add(profile, &mismatch);

    if (deadlock_says_more || (is_deadlocked && !has_mismatch))
        deadlock_add_verdict(profile, graph);
    else if (!has_mismatch && !stuck_judge(profile, graph))
        stuck_add_note(profile, graph);
}

/* After a crash the others are its victims, but a mismatch may be what caused it. */
static void conclude(void *state, struct profile *profile) {
    struct waits *waits = state;
    waits_finish(waits);
    if (waits->failed)
        return;

    if (profile->complete || !waits->ranks.count || verdicts_include(profile, VERDICT_CRASH)) {
        mismatch_judge(profile, &waits->histories, &waits->sites);
        return;
    }

    struct wait_graph graph = wait_graph_build(waits);
    if (!graph.failed)
        judge_waits(profile, &graph);
    wait_graph_free(&graph);
}

static void clear(void *state) { waits_free(state); }

const struct examiner waits_examiner = {sizeof(struct waits), take, conclude, clear};

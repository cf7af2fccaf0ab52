/* Records Global Arrays calls. Each is a frame, and under it each array is a row, so that one
 * addition serves both the tree and the table of arrays. */
#include "modes/ga/job/record.h"

#include "base/clock.h"
#include "job/core/frames.h"
#include "modes/ga/ga.h"
#include "modes/ga/names.h"
#include "modes/trace/job/tracing.h"

static const char *const call_names[GA_CALLS] = {
    [GA_CALL_GET] = "GA_Get",
    [GA_CALL_PUT] = "GA_Put",
    [GA_CALL_ACC] = "GA_Acc",
    [GA_CALL_NBGET] = "GA_NbGet",
    [GA_CALL_NBPUT] = "GA_NbPut",
    [GA_CALL_NBACC] = "GA_NbAcc",
    [GA_CALL_STRIDED_GET] = "GA_Strided_get",
    [GA_CALL_STRIDED_PUT] = "GA_Strided_put",
    [GA_CALL_STRIDED_ACC] = "GA_Strided_acc",
    [GA_CALL_GATHER] = "GA_Gather",
    [GA_CALL_SCATTER] = "GA_Scatter",
    [GA_CALL_SCATTER_ACC] = "GA_Scatter_acc",
    [GA_CALL_READ_INC] = "GA_Read_inc",
    [GA_CALL_NBWAIT] = "GA_NbWait",
    [GA_CALL_NBTEST] = "GA_NbTest",
    [GA_CALL_BRDCST] = "GA_Brdcst",
    [GA_CALL_PGROUP_BRDCST] = "GA_Pgroup_brdcst",
    [GA_CALL_GOP] = "GA_Gop",
    [GA_CALL_PGROUP_GOP] = "GA_Pgroup_gop",
    [GA_CALL_SYNC] = "GA_Sync",
    [GA_CALL_PGROUP_SYNC] = "GA_Pgroup_sync",
    [GA_CALL_CREATE] = "GA_Create",
    [GA_CALL_DESTROY] = "GA_Destroy",
    [GA_CALL_ZERO] = "GA_Zero",
    [GA_CALL_TERMINATE] = "GA_Terminate",
    [GA_CALL_INITIALIZE] = "GA_Initialize",
};

/* Our calls are numbered after MPI's functions, and share their table of recent places. */
_Static_assert((int)GA_CALLS <= (int)THREAD_OTHER_CALLS, "a thread has room for every call");
#define CALL_KEY(call) ((uint64_t)THREAD_FUNCTION_LIMIT - THREAD_OTHER_CALLS + (call))

static THREAD_LOCAL struct {
    uint64_t random, last_ticks;
    uint32_t to_skip;
} sampler;

void ranktap_ga_linked(void) { ga_settings.linked = true; }

/* Gaps are even from 1 to 2N-1: their mean is N, and no loop keeps step with them. */
HOT_INLINE bool is_sampled(void) {
    uint64_t period = SHARED_LOAD(ga_settings.period);
    if (LIKELY(period <= 1))
        return true;

    if (sampler.to_skip) {
        sampler.to_skip--;
        return false;
    }

    sampler.random = sampler.random * UINT64_C(6364136223846793005) + 2 * runtime.rank + 1;
    sampler.to_skip = (uint32_t)((sampler.random >> 32) * (2 * period - 1) >> 32);
    return true;
}

HOT_INLINE enum ga_visit enter(struct tree *tree, struct journal_node *node, enum ga_call call,
                               bool by_counter) {
    if (LIKELY(call >= GA_FIRST_UNSAMPLED || is_sampled())) {
        tree_enter(tree, node, by_counter ? clock_counter() : clock_ticks());
        return GA_TIMED;
    }

    /* An open frame needs a time, in case the process dies in it: the latest that is known. */
    uint64_t outer = tree->current->entered_ticks;
    tree_enter(tree, node, outer > sampler.last_ticks ? outer : sampler.last_ticks);
    return GA_UNTIMED;
}

OUT_OF_LINE static enum ga_visit begin_slowly(enum ga_call call) {
    struct ranktap_thread *thread = thread_current();
    if (!thread || thread->tree.current->record.type == JOURNAL_MODE_FRAME)
        return GA_UNRECORDED;

    struct tree *tree = &thread->tree;
    struct tree_label label = {call_names[call], GA_FUNCTION, JOURNAL_MODE_FRAME, 0};
    if (tree->current->record.needs_slow_path || thread->stream) {
        frames_begin(&label);
        if (tree->current->record.type == JOURNAL_MODE_FRAME)
            return GA_TIMED;
        frames_end(NULL, GA_FUNCTION); /* It had no room, and has said so. */
        return GA_UNRECORDED;
    }

    int saved_errno = errno;
    struct journal_node *node =
        tree_child(tree, tree_offset(tree, tree->current), CALL_KEY(call), &label);
    if (!node)
        frames_out_of_room();

    errno = saved_errno;
    thread->recent[CALL_KEY(call)] = (struct recent_call){node ? tree->current : NULL, node};
    return node ? enter(tree, node, call, false) : GA_UNRECORDED;
}

enum ga_visit ranktap_ga_begin(enum ga_call call) {
    if (!ACQUIRE(ga_settings.instances))
        return GA_UNRECORDED;

    struct ranktap_thread *thread = thread_locals.thread;
    struct tree *tree = &thread->tree;
    const struct recent_call *recent = &thread->recent[CALL_KEY(call)];

    /* Only the slow path knows of traces, and of clocks that are called. */
    if (LIKELY(thread->epoch == SHARED_LOAD(runtime_epoch) && recent->parent == tree->current &&
               tree->current && !thread->stream && clock_uses_counter))
        return enter(tree, recent->node, call, true);

    return begin_slowly(call);
}

/* Returns the frame, or NULL if recording has ended inside it. */
HOT_INLINE struct journal_node *leave(struct ranktap_thread *thread, enum ga_visit visit,
                                      uint64_t *ticks) {
    struct journal_node *node = thread->tree.current;
    if (UNLIKELY(!node || node->record.type != JOURNAL_MODE_FRAME))
        return NULL;

    uint64_t now = LIKELY(visit == GA_TIMED) ? clock_ticks() : node->entered_ticks;
    *ticks = now - node->entered_ticks + node->carried_ticks;
    sampler.last_ticks = now;
    node->carried_ticks = 0;
    tree_leave(&thread->tree, node, now);

    if (UNLIKELY(thread->stream))
        tracing_leave(thread, now);
    return node;
}

OUT_OF_LINE static uint32_t add_row(struct tree *tree, uint32_t frame, uint64_t hash,
                                    const char *name) {
    int saved_errno = errno;
    struct journal_node *row = tree_row(tree, frame, hash, GA_ARRAY, name);
    errno = saved_errno;
    return row ? tree_offset(tree, row) : frame;
}

/* Without room for a row, values still count for the frame. */
HOT_INLINE uint32_t row_of(struct tree *tree, uint32_t frame, uint64_t hash, const char *name) {
    struct journal_node *row = tree_find(tree, frame, TREE_ROW_KEY(hash));
    return LIKELY(row) ? tree_offset(tree, row) : add_row(tree, frame, hash, name);
}

HOT_INLINE void add(struct ranktap_thread *thread, uint32_t node, uint32_t metric, int peer,
                    uint64_t value) {
    thread_add_to(thread, node, metric & METRIC_NUMBER, 0, peer, value);
}

HOT_INLINE void add_bytes(struct ranktap_thread *thread, uint32_t row, struct ga_share share) {
    if (UNLIKELY(runtime.size > GA_OWNER_ROWS))
        share.owner -= share.owner % (int)GA_OWNER_BLOCK(runtime.size);
    add(thread, row, share.local ? ga_settings.local_bytes : ga_settings.remote_bytes, share.owner,
        share.bytes);
}

uint32_t ranktap_ga_end_transfer(enum ga_visit visit, const struct ga_name *array,
                                 struct ga_share share) {
    struct ranktap_thread *thread = thread_locals.thread;
    uint64_t ticks;
    const struct journal_node *frame = leave(thread, visit, &ticks);
    if (UNLIKELY(!frame))
        return 0;

    uint32_t row = tree_offset(&thread->tree, frame);
    if (LIKELY(array))
        row = row_of(&thread->tree, row, array->hash, array->text);
    add(thread, row, ga_settings.operations, RANKTAP_NO_PEER, 1);

    if (LIKELY(visit == GA_TIMED))
        add(thread, row, ga_settings.latency, RANKTAP_NO_PEER, ticks);
    if (LIKELY(share.bytes))
        add_bytes(thread, row, share);

    return row;
}

void ranktap_ga_end_wait(uint32_t posted) {
    struct ranktap_thread *thread = thread_locals.thread;
    uint64_t ticks;
    const struct journal_node *frame = leave(thread, GA_TIMED, &ticks);
    if (UNLIKELY(!frame))
        return;

    const struct journal_node *array = tree_node(&thread->tree, posted);
    uint32_t row = tree_offset(&thread->tree, frame);
    if (LIKELY(posted && array->record.type == JOURNAL_ROW))
        row = row_of(&thread->tree, row, array->record.key << 4,
                     array->name); /* TREE_ROW_KEY, undone. */

    add(thread, row, ga_settings.wait, RANKTAP_NO_PEER, ticks);
}

void ranktap_ga_end(uint64_t collective_bytes) {
    struct ranktap_thread *thread = thread_locals.thread;
    uint64_t ticks;
    const struct journal_node *frame = leave(thread, GA_TIMED, &ticks);
    if (frame && collective_bytes)
        add(thread, tree_offset(&thread->tree, frame), ga_settings.collective_bytes,
            RANKTAP_NO_PEER, collective_bytes);
}

void ranktap_ga_add_share(uint32_t row, struct ga_share share) {
    add_bytes(thread_locals.thread, row, share);
}

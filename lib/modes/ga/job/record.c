/* Records Global Arrays calls. Each is a frame, and under it each array is a row, so that one
 * addition serves both the tree and the table of arrays. */
#include "modes/ga/interface.h"

#include "base/clock.h"
#include "base/gaps.h"
#include "job/core/mode_frames.h"
#include "job/core/rows.h"
#include "job/core/thread_stream.h"
#include "modes/ga/job/ga.h"
#include "modes/ga/names.h"

/* For ga.period. */
static THREAD_LOCAL struct {
    uint64_t random;
    uint64_t last_ticks; /* The latest time that this thread has read. */
    uint32_t calls_to_skip;
} timing;

void ranktap_ga_linked(void) { ga_settings.linked = true; }

HOT_INLINE bool is_timed(enum ga_call call) {
    uint64_t period = SHARED_LOAD(ga_settings.period);
    if (LIKELY(period <= 1) || call >= GA_FIRST_UNSAMPLED)
        return true;

    if (timing.calls_to_skip) {
        timing.calls_to_skip--;
        return false;
    }

    if (!timing.random) /* Ranks should not all time the same calls. */
        timing.random = runtime.rank * HASH_MULTIPLIER;
    timing.calls_to_skip = gaps_draw(&timing.random, period);
    return true;
}

OUT_OF_LINE static enum ga_visit begin_slowly(enum ga_call call, uint32_t type) {
    if (!mode_frames_enter_slowly(type))
        return GA_UNRECORDED;

    const struct ranktap_thread *thread = thread_locals.thread;
    if (thread->tree.current->record.key != FRAME_TYPE_KEY(type)) {
        mode_frames_leave(type); /* It had no room, and has said so. */
        return GA_UNRECORDED;
    }
    return thread->stream || is_timed(call) ? GA_TIMED : GA_UNTIMED;
}

enum ga_visit ranktap_ga_begin(enum ga_call call) {
    if (!ACQUIRE(ga_settings.instances))
        return GA_UNRECORDED;

    struct ranktap_thread *thread = thread_locals.thread;
    uint32_t type = ga_settings.types[call] % FRAME_TYPE_LIMIT; /* So it is known to be no phase. */
    struct journal_node *node = mode_frames_guess(thread, type);
    if (UNLIKELY(!node))
        return begin_slowly(call, type);

    if (LIKELY(is_timed(call))) {
        tree_enter(&thread->tree, node, clock_counter());
        return GA_TIMED;
    }

    /* An open frame needs a time, in case the process dies in it: the latest that is known. */
    uint64_t outer = thread->tree.current->entered_ticks;
    tree_enter(&thread->tree, node, outer > timing.last_ticks ? outer : timing.last_ticks);
    return GA_UNTIMED;
}

/* Returns the frame, or NULL if recording has ended inside it. */
HOT_INLINE struct journal_node *leave(struct ranktap_thread *thread, enum ga_visit visit,
                                      uint64_t *ticks) {
    struct journal_node *node = thread->tree.current;
    if (UNLIKELY(!node || node->record.type != JOURNAL_MODE_FRAME))
        return NULL;

    uint64_t now = LIKELY(visit == GA_TIMED) ? clock_ticks() : node->entered_ticks;
    *ticks = now - node->entered_ticks + node->carried_ticks;
    timing.last_ticks = now;
    node->carried_ticks = 0;
    tree_leave(&thread->tree, node, now);

    if (UNLIKELY(thread->stream))
        thread_stream_leave(thread, now);
    return node;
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
    uint64_t ticks = 0;
    const struct journal_node *frame = leave(thread, visit, &ticks);
    if (UNLIKELY(!frame))
        return 0;

    uint32_t row = tree_offset(&thread->tree, frame);
    if (LIKELY(array))
        row = rows_find(&thread->tree, row, array->hash, GA_ARRAY, array->text);
    add(thread, row, ga_settings.operations, RANKTAP_NO_PEER, 1);

    if (LIKELY(visit == GA_TIMED))
        add(thread, row, ga_settings.latency, RANKTAP_NO_PEER, ticks);
    if (LIKELY(share.bytes))
        add_bytes(thread, row, share);

    return row;
}

void ranktap_ga_end_wait(uint32_t posted) {
    struct ranktap_thread *thread = thread_locals.thread;
    uint64_t ticks = 0;
    const struct journal_node *frame = leave(thread, GA_TIMED, &ticks);
    if (UNLIKELY(!frame))
        return;

    const struct journal_node *array = tree_node(&thread->tree, posted);
    uint32_t row = tree_offset(&thread->tree, frame);
    if (LIKELY(posted && array->record.type == JOURNAL_ROW)) {
        uint64_t hash = array->record.key << 4; /* TREE_ROW_KEY, undone. */
        row = rows_find(&thread->tree, row, hash, GA_ARRAY, array->name);
    }

    add(thread, row, ga_settings.wait, RANKTAP_NO_PEER, ticks);
}

void ranktap_ga_end(uint64_t collective_bytes) {
    struct ranktap_thread *thread = thread_locals.thread;
    uint64_t ticks = 0;
    const struct journal_node *frame = leave(thread, GA_TIMED, &ticks);
    if (frame && collective_bytes)
        add(thread, tree_offset(&thread->tree, frame), ga_settings.collective_bytes,
            RANKTAP_NO_PEER, collective_bytes);
}

void ranktap_ga_add_share(uint32_t row, struct ga_share share) {
    add_bytes(thread_locals.thread, row, share);
}

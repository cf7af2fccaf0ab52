#include "job/core/marks.h"

#include "base/clock.h"
#include "job/core/deferred.h"
#include "job/core/early.h"
#include "job/core/open_frames.h"
#include "os/unwind.h"

/* Whether this call has interrupted our own work, or is in a handler and would need the lock. */
HOT_INLINE bool must_skip(void) {
    uint32_t epoch = SHARED_LOAD(runtime_epoch);
    return busy_now() || (UNLIKELY(thread_locals.thread->epoch != epoch) && epoch != EPOCH_IDLE &&
                          unwind_is_in_signal_handler());
}

struct ranktap_thread *marks_thread(void) {
    return must_skip() || deferred_is_needed() ? NULL : thread_current();
}

static void skip_begin(void) {
    struct journal_node *current = thread_locals.thread->tree.current;
    if (current)
        current->skipped++;
    else
        ranktap_idle.depth++;

    if (unwind_is_in_signal_handler())
        runtime_skipped_in_handler();
}

/* The region may have begun on the fast path, which is always safe. */
static void skip_end(const char *name, const char *attribute) {
    struct tree *tree = &thread_locals.thread->tree;
    if (!tree->current)
        ranktap_idle.depth--;
    else if (tree->current->skipped)
        tree->current->skipped--;
    else if (open_frames_match(tree->current, name, attribute))
        tree_leave(tree, tree->current, node_ticks(tree->current));
}

struct journal_node *marks_begin(const struct tree_label *given) {
    struct tree_label label = *given;
    if (must_skip()) {
        skip_begin();
        return NULL;
    }

    label.name = label.name ? label.name : "";
    if (deferred_is_needed()) {
        deferred_begin(&label);
        return NULL;
    }

    struct ranktap_thread *thread = thread_current();
    if (thread)
        return frames_begin(thread, &label, FRAMES_BY_NAME);

    if (!runtime.forked && ranktap_idle.depth++ <= ranktap_idle.watch)
        early_remember(&label, ranktap_idle.depth - 1);
    return NULL;
}

void marks_end(const char *name, const char *attribute) {
    if (must_skip()) {
        skip_end(name, attribute);
        return;
    }
    if (deferred_is_needed()) {
        deferred_end(name, attribute);
        return;
    }

    struct ranktap_thread *thread = thread_current();
    if (thread)
        frames_end(thread, name, attribute);
    else
        ranktap_idle.depth--;
}

void marks_iteration(int64_t number, bool begins) {
    struct ranktap_thread *thread = marks_thread();
    if (thread)
        frames_iteration(thread, number, begins);
}

void marks_leave_call(struct ranktap_thread *thread) {
    if (thread_current() == thread)
        frames_leave_call(thread);
}

uint32_t marks_place(void) {
    struct ranktap_thread *thread = thread_current();
    if (!thread)
        return 0;

    frames_follow_lead(&thread->tree);
    return tree_offset(&thread->tree, thread->tree.current);
}

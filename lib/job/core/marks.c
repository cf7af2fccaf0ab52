#include "job/core/marks.h"

#include "base/clock.h"
#include "job/core/deferred.h"
#include "job/core/early.h"
#include "job/core/open_frames.h"
#include "job/core/thread_stream.h"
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

HOT_INLINE bool is_plain_region(const struct journal_node *node) {
    return node->record.type == JOURNAL_REGION && !node->record.needs_slow_path;
}

/* NULL if the region needs more than thread_stream_enter_quickly. */
static struct journal_node *begin_traced(struct ranktap_thread *thread,
                                         const struct tree_label *label) {
    if (label->type != JOURNAL_REGION || !label->name ||
        thread->tree.current->record.needs_slow_path)
        return NULL;

    struct journal_node *node = tree_guess(&thread->tree, label->name);
    bool is_found = node && is_plain_region(node) && node->level == label->level &&
                    strcmp(tree_label_of(node).attribute, label->attribute) == 0;
    return is_found && thread_stream_enter_quickly(thread, node) ? node : NULL;
}

static bool end_traced(struct ranktap_thread *thread, const char *name, const char *attribute) {
    struct journal_node *node = thread->tree.current;
    return is_plain_region(node) && open_frames_match(node, name, attribute) &&
           thread_stream_leave_quickly(thread, node);
}

struct journal_node *marks_begin(const struct tree_label *given) {
    if (thread_stream_is_quick(thread_locals.thread)) {
        struct journal_node *node = begin_traced(thread_locals.thread, given);
        if (node)
            return node;
    }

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
    if (thread_stream_is_quick(thread_locals.thread) &&
        end_traced(thread_locals.thread, name, attribute))
        return;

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
    /* A callback may have left a region open, or forked. */
    struct journal_node *node = thread->tree.current;
    if (thread_stream_is_quick(thread) && node && node->record.type == JOURNAL_MPI_CALL &&
        thread_stream_leave_quickly(thread, node))
        return;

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

/* cali.h: regions, phases, loops and comm regions, and the fast path for one seen before. */
#include "base/clock.h"
#include "job/core/early.h"
#include "job/core/marks.h"
#include "job/core/quick_hooks.h"

#include <caliper/cali.h>

/* Only these four kinds are stored as guesses, so a guessed node's type and level identify its
 * attribute, and no strings need be compared. */
static const struct tree_label plain = {NULL, ATTRIBUTE_REGION, JOURNAL_REGION, 0},
                               phase = {NULL, "phase", JOURNAL_REGION, 4},
                               loop = {NULL, ATTRIBUTE_LOOP, JOURNAL_LOOP, 0},
                               comm = {NULL, "comm.region", JOURNAL_COMM_REGION, 1};

OUT_OF_LINE static void begin_slowly(const char *name, const struct tree_label *kind) {
    struct journal_node *node =
        marks_begin(&(struct tree_label){name, kind->attribute, kind->type, kind->level});
    if (node)
        tree_guess_next(&thread_locals.thread->tree, name, node);
}

/* region_epoch is current only while no mode watches JOURNAL_REGION, so that needs no test. */
HOT_INLINE bool is_watched(const struct ranktap_thread *thread, const struct tree_label *kind) {
    return kind->type != JOURNAL_REGION && thread->watched & kind->type;
}

HOT_INLINE void begin_recording(const char *name, uint32_t epoch, const struct tree_label *kind) {
    struct ranktap_thread *thread = thread_locals.thread;
    struct journal_node *node = NULL;
    if (LIKELY(thread->region_epoch == epoch && name)) {
        if (UNLIKELY(thread->tree.current->record.needs_slow_path))
            frames_follow_lead(&thread->tree);
        node = tree_guess(&thread->tree, name);
    }

    if (UNLIKELY(!node || node->record.type != kind->type || node->level != kind->level))
        begin_slowly(name, kind);
    else if (is_watched(thread, kind))
        quick_hooks_enter(thread, node);
    else
        tree_enter(&thread->tree, node, node_counter(node));
}

/* With no name, it ends the innermost of its kind. */
HOT_INLINE void end_recording(const char *name, uint32_t epoch, const struct tree_label *kind) {
    struct ranktap_thread *thread = thread_locals.thread;
    struct journal_node *node = thread->tree.current;
    if (UNLIKELY(thread->region_epoch != epoch || node->record.type != kind->type ||
                 node->skipped | node->carried_ticks ||
                 (name ? strcmp(node->name, name)
                       : strcmp(tree_label_of(node).attribute, kind->attribute)) != 0))
        marks_end(name, kind->attribute);
    else if (is_watched(thread, kind))
        quick_hooks_leave(thread, node);
    else
        tree_leave(&thread->tree, node, node_counter(node));
}

/* Each kind gets functions of its own, in which the kind is a constant. They are out of line so
 * that the idle paths need no stack frame. */
#define DEFINE_RECORDERS(kind)                                               \
    OUT_OF_LINE static void begin_##kind(const char *name, uint32_t epoch) { \
        begin_recording(name, epoch, &(kind));                               \
    }                                                                        \
    OUT_OF_LINE static void end_##kind(const char *name, uint32_t epoch) {   \
        end_recording(name, epoch, &(kind));                                 \
    }
DEFINE_RECORDERS(plain)
DEFINE_RECORDERS(phase)
DEFINE_RECORDERS(loop)
DEFINE_RECORDERS(comm)

typedef void recorder(const char *name, uint32_t epoch);

HOT_INLINE void begin(const char *name, recorder *record, const struct tree_label *kind) {
    uint32_t epoch = SHARED_LOAD(runtime_epoch);
    if (UNLIKELY(epoch != EPOCH_IDLE))
        record(name, epoch);
    else if (LIKELY(ranktap_idle.depth > ranktap_idle.watch))
        ranktap_idle.depth++;
    else
        begin_slowly(name, kind);
}

HOT_INLINE void end(const char *name, recorder *record) {
    uint32_t epoch = SHARED_LOAD(runtime_epoch);
    if (UNLIKELY(epoch != EPOCH_IDLE))
        record(name, epoch);
    else
        ranktap_idle.depth--;
}

void cali_begin_region(const char *name) { begin(name, begin_plain, &plain); }

void cali_end_region(const char *name) { end(name ? name : "", end_plain); }

void ranktap_end_scope(void) { end(NULL, end_plain); }

void cali_begin_comm_region(const char *name) { begin(name, begin_comm, &comm); }

void cali_end_comm_region(const char *name) { end(name ? name : "", end_comm); }

void cali_begin_phase(const char *name) { begin(name, begin_phase, &phase); }

void cali_end_phase(const char *name) { end(name ? name : "", end_phase); }

void ranktap_begin_loop(const char *name) { begin(name, begin_loop, &loop); }

void ranktap_end_loop(void) { end(NULL, end_loop); }

void ranktap_begin_iteration(int64_t number) {
    if (SHARED_LOAD(runtime_epoch) != EPOCH_IDLE)
        marks_iteration(number, true);
}

void ranktap_end_iteration(void) {
    if (SHARED_LOAD(runtime_epoch) != EPOCH_IDLE)
        marks_iteration(0, false);
}

/* cali.h: regions. Plain ones have a fast path. */
#include "base/clock.h"
#include "runtime/early.h"
#include "runtime/frames.h"

#include <caliper/cali.h>

OUT_OF_LINE static void begin_slowly(const char *name) {
    frames_begin(&(struct tree_label){name, ATTRIBUTE_REGION, JOURNAL_REGION, 0});
}

/* Apart, so that the idle path needs no stack frame. */
OUT_OF_LINE static void begin_recording(const char *name, uint32_t epoch) {
    struct ranktap_thread *thread = thread_locals.thread;
    struct journal_node *node;
    if (LIKELY(thread->region_epoch == epoch && name && (node = tree_guess(&thread->tree, name))))
        tree_enter(&thread->tree, node, clock_counter());
    else
        begin_slowly(name);
}

OUT_OF_LINE static void end_recording(const char *name, uint32_t epoch) {
    struct ranktap_thread *thread = thread_locals.thread;
    struct journal_node *node = thread->tree.current;
    if (LIKELY(thread->region_epoch == epoch && name && node->record.type == JOURNAL_REGION &&
               !(node->skipped | node->carried_ticks) && strcmp(node->name, name) == 0))
        tree_leave(&thread->tree, node, clock_counter());
    else
        frames_end(name ? name : "", ATTRIBUTE_REGION);
}

OUT_OF_LINE static void end_scope_recording(uint32_t epoch) {
    struct ranktap_thread *thread = thread_locals.thread;
    struct journal_node *node = thread->tree.current;
    if (LIKELY(thread->region_epoch == epoch && node->record.type == JOURNAL_REGION &&
               !(node->skipped | node->carried_ticks) &&
               strcmp(tree_label_of(node).attribute, ATTRIBUTE_REGION) == 0))
        tree_leave(&thread->tree, node, clock_counter());
    else
        frames_end(NULL, ATTRIBUTE_REGION);
}

void cali_begin_region(const char *name) {
    uint32_t epoch = SHARED_LOAD(runtime_epoch);
    if (UNLIKELY(epoch != EPOCH_IDLE))
        begin_recording(name, epoch);
    else if (LIKELY(ranktap_idle.depth > ranktap_idle.watch))
        ranktap_idle.depth++;
    else
        begin_slowly(name);
}

void cali_end_region(const char *name) {
    uint32_t epoch = SHARED_LOAD(runtime_epoch);
    if (UNLIKELY(epoch != EPOCH_IDLE))
        end_recording(name, epoch);
    else
        ranktap_idle.depth--;
}

void ranktap_end_scope(void) {
    uint32_t epoch = SHARED_LOAD(runtime_epoch);
    if (UNLIKELY(epoch != EPOCH_IDLE))
        end_scope_recording(epoch);
    else
        ranktap_idle.depth--;
}

/* The other kinds are as cheap as plain regions while idle. */
HOT_INLINE void begin_kind(const char *name, const char *attribute, uint8_t type, uint8_t level) {
    if (LIKELY(SHARED_LOAD(runtime_epoch) == EPOCH_IDLE && ranktap_idle.depth > ranktap_idle.watch))
        ranktap_idle.depth++;
    else
        frames_begin(&(struct tree_label){name, attribute, type, level});
}

HOT_INLINE void end_kind(const char *name, const char *attribute) {
    if (LIKELY(SHARED_LOAD(runtime_epoch) == EPOCH_IDLE))
        ranktap_idle.depth--;
    else
        frames_end(name, attribute);
}

void cali_begin_comm_region(const char *name) {
    begin_kind(name, "comm.region", JOURNAL_COMM_REGION, 1);
}

void cali_end_comm_region(const char *name) { end_kind(name ? name : "", "comm.region"); }

void cali_begin_phase(const char *name) { begin_kind(name, "phase", JOURNAL_REGION, 4); }

void cali_end_phase(const char *name) { end_kind(name ? name : "", "phase"); }

void ranktap_begin_loop(const char *name) { begin_kind(name, ATTRIBUTE_LOOP, JOURNAL_LOOP, 0); }

void ranktap_end_loop(void) { end_kind(NULL, ATTRIBUTE_LOOP); }

void ranktap_begin_iteration(int64_t number) {
    if (SHARED_LOAD(runtime_epoch) != EPOCH_IDLE)
        frames_iteration(number, true);
}

void ranktap_end_iteration(void) {
    if (SHARED_LOAD(runtime_epoch) != EPOCH_IDLE)
        frames_iteration(0, false);
}

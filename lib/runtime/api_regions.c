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

void cali_begin_region(const char *name) {
    uint32_t epoch = SHARED_LOAD(runtime_epoch);
    if (UNLIKELY(epoch != EPOCH_IDLE))
        begin_recording(name, epoch);
    else if (LIKELY(thread_locals.idle_depth > thread_locals.idle_watch))
        thread_locals.idle_depth++;
    else
        begin_slowly(name);
}

void cali_end_region(const char *name) {
    uint32_t epoch = SHARED_LOAD(runtime_epoch);
    if (UNLIKELY(epoch != EPOCH_IDLE))
        end_recording(name, epoch);
    else
        thread_locals.idle_depth--;
}

void cali_begin_comm_region(const char *name) {
    frames_begin(&(struct tree_label){name, "comm.region", JOURNAL_COMM_REGION, 1});
}

void cali_end_comm_region(const char *name) { frames_end(name ? name : "", "comm.region"); }

void cali_begin_phase(const char *name) {
    frames_begin(&(struct tree_label){name, "phase", JOURNAL_REGION, 4});
}

void cali_end_phase(const char *name) { frames_end(name ? name : "", "phase"); }

void ranktap_begin_loop(const char *name) {
    frames_begin(&(struct tree_label){name, ATTRIBUTE_LOOP, JOURNAL_LOOP, 0});
}

void ranktap_end_loop(void) { frames_end(NULL, ATTRIBUTE_LOOP); }

void ranktap_begin_iteration(int64_t number) {
    if (SHARED_LOAD(runtime_epoch) != EPOCH_IDLE)
        frames_iteration(number, true);
}

void ranktap_end_iteration(void) {
    if (SHARED_LOAD(runtime_epoch) != EPOCH_IDLE)
        frames_iteration(0, false);
}

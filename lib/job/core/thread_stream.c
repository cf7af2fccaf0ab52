#include "job/core/thread_stream.h"

#include <stdlib.h>

_Static_assert((int)JOURNAL_MODE_FRAME == (int)TRACER_LIBRARY_CALL, "kinds of frame are passed on");

static void enter_open_frames(struct ranktap_thread *thread) {
    ARRAY(const struct journal_node *) open = {0};
    const struct journal_node *node = thread->tree.current, **slot;
    for (; node && node_is_frame(node) && (slot = ARRAY_ADD(open));
         node = tree_node(&thread->tree, node->record.parent))
        *slot = node;

    while (open.count)
        thread_stream_enter(thread, open.items[--open.count], runtime.changed_ticks);
    free(open.items);
}

/* Two channels may read the same counters, from different starts. */
static void choose_counters(const struct ranktap_thread *thread) {
    struct mode_slot *const *slots = thread->slots.items;
    for (uint32_t i = 0; i < thread->slots.count; i++) {
        slots[i]->traced = slots[i]->active && slots[i]->instance->counter_names;
        for (uint32_t j = 0; j < i; j++)
            slots[i]->traced &= !slots[j]->traced || slots[j]->mode != slots[i]->mode;
    }
}

static const struct mode_slot *find_tracer(const struct ranktap_thread *thread) {
    for (uint32_t i = 0; i < thread->slots.count; i++) {
        const struct mode_slot *slot = thread->slots.items[i];
        if (slot->active && slot->instance->tracer)
            return slot;
    }
    return NULL;
}

void thread_stream_catch_up(struct ranktap_thread *thread) {
    const struct mode_slot *tracer = find_tracer(thread);
    struct stream *stream = tracer ? tracer->scope.local : NULL;
    choose_counters(thread);
    if (stream == thread->stream)
        return;

    if (thread->stream)
        thread->tracer->set_recording(thread->stream, false, runtime.changed_ticks);
    thread->stream = NULL;
    if (!stream)
        return;

    thread->tracer = tracer->instance->tracer;
    thread->stream = stream;
    thread->tracer->set_recording(stream, true, runtime.changed_ticks);
    enter_open_frames(thread);
}

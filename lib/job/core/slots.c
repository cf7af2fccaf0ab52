#include "job/core/slots.h"

#include <stdlib.h>

void slots_release_instance(struct mode_instance *instance) {
    if (--instance->users)
        return;

    if (instance->mode->close)
        instance->mode->close(instance->state);
    free(instance);
}

void slots_read_counters(struct mode_slot *slot, const struct journal_node *node) {
    const struct mode_instance *instance = slot->instance;
    struct ranktap_thread *thread = slot->scope.thread;
    uint64_t now[INSTANCE_COUNTER_LIMIT];
    if (!instance->counter_count)
        return;

    bool entering = node && node != thread->tree.current;
    while (node && node->record.type <= JOURNAL_MPI_CALL && !(slot->watched & node->record.type))
        node = tree_node(&thread->tree, node->record.parent);

    /* Making the node's totals takes page faults, which the frame being entered must not count. */
    uint64_t first_key = JOURNAL_VALUE_KEY(instance->counters[0], 0, RANKTAP_NO_PEER);
    if (entering && !tree_find(&thread->tree, tree_offset(&thread->tree, node), first_key)) {
        for (uint32_t i = 0; i < instance->counter_count; i++)
            thread_add_value(thread, tree_offset(&thread->tree, node), instance->counters[i],
                             RANKTAP_NO_PEER, 0);
    }

    /* A mode that fails to read leaves them as they were. */
    memcpy(now, slot->counters, instance->counter_count * sizeof *now);
    slot->mode->read(&slot->scope, now);

    for (uint32_t i = 0; i < instance->counter_count; i++) {
        if (node)
            thread_add_value(thread, tree_offset(&thread->tree, node), instance->counters[i],
                             RANKTAP_NO_PEER,
                             now[i] > slot->counters[i] ? now[i] - slot->counters[i] : 0);
        slot->counters[i] = now[i];
    }

    if (thread->stream && slot->traced)
        thread->tracer->reading(thread->stream, instance->counter_names, now);
}

void slots_read_all_counters(struct ranktap_thread *thread) {
    for (uint32_t i = 0; i < thread->slots.count; i++) {
        if (thread->slots.items[i]->active)
            slots_read_counters(thread->slots.items[i], thread->tree.current);
    }
}

void slots_stop(struct ranktap_thread *thread, bool all) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < thread->slots.count; i++) {
        struct mode_slot *slot = thread->slots.items[i];
        slot->active = false;
        if (!all && !slot->instance->ended) {
            thread->slots.items[kept++] = slot;
            continue;
        }

        if (slot->instance->tracer && thread->stream == slot->scope.local)
            thread->stream = NULL;
        if (slot->mode->thread_stop)
            slot->mode->thread_stop(&slot->scope);
        slots_release_instance(slot->instance);
        free(slot);
    }

    thread->slots.count = kept;
    thread->listeners.count = 0;
    thread->watched = thread->quick_kinds = 0;
    thread->quick_slot = NULL;
}

static struct mode_slot *slot_for(struct ranktap_thread *thread, struct mode_instance *instance) {
    for (uint32_t i = 0; i < thread->slots.count; i++) {
        if (thread->slots.items[i]->instance == instance)
            return thread->slots.items[i];
    }

    struct mode_slot *slot =
        calloc(1, sizeof *slot + instance->counter_count * sizeof *slot->counters);
    struct mode_slot **place = slot ? ARRAY_ADD(thread->slots) : NULL;
    if (!place) {
        free(slot);
        return NULL;
    }

    *place = slot;
    *slot = (struct mode_slot){.scope = {instance->state, NULL, thread},
                               .mode = instance->mode,
                               .instance = instance,
                               .watched = instance->watched};
    instance->users++;

    if (slot->mode->thread_start)
        slot->mode->thread_start(&slot->scope);
    return slot;
}

void slots_activate(struct ranktap_thread *thread, const struct ranktap_channel *channel) {
    for (uint32_t i = 0; i < channel->instances.count; i++) {
        struct mode_slot *slot = slot_for(thread, channel->instances.items[i]);
        if (!slot)
            continue;

        slot->active = true;
        thread->watched |= slot->watched;
        slots_read_counters(slot, NULL);
    }
}

/* The kinds of frame that `slot` watches, and no other active one does. */
static unsigned watched_alone(const struct ranktap_thread *thread, const struct mode_slot *slot) {
    unsigned kinds = slot->watched;
    for (uint32_t i = 0; i < thread->slots.count; i++) {
        const struct mode_slot *other = thread->slots.items[i];
        if (other != slot && other->active)
            kinds &= ~other->watched;
    }

    return kinds;
}

void slots_open_quick_paths(struct ranktap_thread *thread) {
    for (uint32_t i = 0; i < thread->slots.count; i++) {
        struct mode_slot *slot = thread->slots.items[i];
        unsigned kinds = slot->active ? watched_alone(thread, slot) : 0;

        if (kinds && slot->instance->quick_hooks) {
            thread->quick_slot = slot;
            thread->quick_hooks = *slot->instance->quick_hooks;
            thread->quick_kinds = kinds;
        }

        if (kinds & RANKTAP_MPI_CALL && kinds & RANKTAP_REGION && slot->instance->tracer &&
            thread->stream)
            SHARED_STORE(thread->stream_epoch, thread->epoch);
    }
}

#include "job/core/thread.h"

#include "base/clock.h"
#include "job/core/channel.h"
#include "job/core/early.h"
#include "job/core/frames.h"
#include "job/process/signal_stacks.h"
#include "job/session/lifecycle.h"
#include "modes/trace/job/tracing.h"

#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct ranktap_thread unattached = {.region_epoch = THREAD_NEVER_FAST,
                                           .mpi_epoch = THREAD_NEVER_FAST};
THREAD_LOCAL struct thread_locals thread_locals = {&unattached};

struct ranktap_thread *thread_lead;
/* The trees of ended threads serve new ones, so short-lived threads take no more room. */
static struct ranktap_thread *spares, *newest;
static uint32_t thread_count, latest_root;
static pthread_key_t exit_key;

uint32_t thread_latest_root(void) { return ACQUIRE(latest_root); }

const struct ranktap_thread *thread_with_id(pid_t id) {
    const struct ranktap_thread *thread = ACQUIRE(newest);
    while (thread && SHARED_LOAD(thread->id) != id)
        thread = thread->older;
    return thread;
}

void thread_add_slowly(struct ranktap_thread *thread, uint32_t node, uint64_t key, uint64_t value) {
    struct journal_value *total = tree_find(&thread->tree, node, key);
    if (total) {
        *tree_value_guess(&thread->tree, node, JOURNAL_KEY_METRIC(key), JOURNAL_KEY_SIZE_CLASS(key),
                          (int)JOURNAL_KEY_PEER_PLUS_ONE(key) - 1) =
            journal_offset(thread->tree.journal, total);
        tree_add_value(total, value);
        return;
    }

    int saved_errno = errno;
    uintptr_t outer_work = busy_begin();
    total = tree_new_value(&thread->tree, node, key);
    busy_end(outer_work);

    if (total)
        tree_add_value(total, value);
    else
        frames_out_of_room();

    errno = saved_errno;
}

void thread_read_counters(struct mode_slot *slot, const struct journal_node *node) {
    const struct mode_instance *instance = slot->instance;
    struct ranktap_thread *thread = slot->scope.thread;
    uint64_t now[THREAD_COUNTER_LIMIT];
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
        tracing_plugin->reading(thread->stream, instance->named, now);
}

void thread_settle_counters(struct ranktap_thread *thread) {
    for (uint32_t i = 0; i < thread->slots.count; i++) {
        if (thread->slots.items[i]->active)
            thread_read_counters(thread->slots.items[i], thread->tree.current);
    }
}

void thread_report_message(struct ranktap_thread *thread, const struct ranktap_message *message) {
    int saved_errno = errno;
    uintptr_t outer_work = busy_begin();
    for (uint32_t i = 0; i < thread->listeners.count; i++) {
        struct mode_slot *slot = thread->listeners.items[i];
        slot->mode->message(&slot->scope, message);
    }

    busy_end(outer_work);
    errno = saved_errno;
}

void thread_list_listeners(struct ranktap_thread *thread) {
    thread->listeners.count = 0;
    for (uint32_t i = 0; i < thread->slots.count; i++) {
        struct mode_slot *slot = thread->slots.items[i], **listener;
        if (slot->active && !slot->ignores_messages && slot->mode->message &&
            (listener = ARRAY_ADD(thread->listeners)))
            *listener = slot;
    }
}

static void stop_slots(struct ranktap_thread *thread, bool all) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < thread->slots.count; i++) {
        struct mode_slot *slot = thread->slots.items[i];
        slot->active = false;
        if (!all && !slot->instance->ended) {
            thread->slots.items[kept++] = slot;
            continue;
        }

        if (slot->mode->thread_stop)
            slot->mode->thread_stop(&slot->scope);
        mode_instance_release(slot->instance);
        free(slot);
    }

    thread->slots.count = kept;
    thread->listeners.count = 0;
    thread->watched = 0;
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

static void activate_modes(struct ranktap_thread *thread, const struct ranktap_channel *channel) {
    for (uint32_t i = 0; i < channel->instances.count; i++) {
        struct mode_slot *slot = slot_for(thread, channel->instances.items[i]);
        if (!slot)
            continue;
        slot->active = true;
        thread->watched |= slot->watched;

        thread_read_counters(slot, NULL);
    }
}

/* Starts the recording channels' modes, and returns the root that names those channels. */
static struct journal_node *choose_root(struct ranktap_thread *thread) {
    struct text name = {0};
    stop_slots(thread, false);

    for (uint32_t i = 0; i < runtime.channels.count; i++) {
        const struct ranktap_channel *channel = runtime.channels.items[i];
        if (!channel_is_recording(channel))
            continue;
        text_printf(&name, "%s%u", name.length ? "," : "",
                    journal_offset(&runtime.journal, channel->record));
        activate_modes(thread, channel);
    }

    thread_list_listeners(thread);
    struct tree_label label = {text_string(&name), "",
                               runtime.in_run ? JOURNAL_ROOT_IN_RUN : JOURNAL_ROOT, 0};
    struct journal_node *root =
        name.failed ? NULL : tree_named_child(&thread->tree, 0, &label, true);
    if (root)
        root->record.needs_slow_path =
            thread != thread_lead; /* A worker's regions need an anchor. */

    text_free(&name);
    return root;
}

/* Closes `from` and opens its twin below the current node. The visit goes on, so it is not
 * counted again. Without room for the twin, the frame's end is skipped. */
static void carry_over(struct tree *tree, struct journal_node *from, struct journal_node *to,
                       uint64_t now) {
    uint64_t open_ticks = from->entered_ticks ? now - from->entered_ticks : 0;
    uint64_t carried = from->carried_ticks + open_ticks;
    uint32_t skipped = from->skipped;

    from->ticks += open_ticks;
    from->entered_ticks = from->carried_ticks = from->skipped = 0;
    if (!to) {
        tree->current->skipped +=
            skipped + (from->record.type < JOURNAL_ROOT && from->record.type != JOURNAL_MPI_CALL);
        return;
    }

    to->entered_ticks = to->record.type == JOURNAL_ANCHOR ? 0 : now;
    to->carried_ticks = carried;
    to->skipped = skipped;
    to->record.needs_slow_path |=
        from->record.needs_slow_path & (NODE_MADE_IN_HANDLER | NODE_VISIT_IS_UNTOLD);
    SHARED_STORE(tree->current, to);
}

/* Moves the open frames under another root, as of the time that the channels changed. */
static bool move_frames(struct tree *tree, struct journal_node *root, uint64_t now) {
    ARRAY(struct journal_node *) open = {0};
    for (struct journal_node *node = tree->current; node;
         node = node->record.parent ? tree_node(tree, node->record.parent) : NULL) {
        struct journal_node **slot = ARRAY_ADD(open);
        if (!slot) {
            free(open.items);
            return false;
        }
        *slot = node;
        now = node->entered_ticks > now ? node->entered_ticks : now;
    }

    for (uint32_t i = open.count; i-- > 0;) {
        struct journal_node *node = open.items[i], *twin = root;
        struct tree_label label = tree_label_of(node);
        if (node->record.parent && node->record.key >> 63)
            twin = tree_named_child(tree, tree_offset(tree, tree->current), &label, true);
        else if (node->record.parent)
            twin = tree_child(tree, tree_offset(tree, tree->current), node->record.key, &label);
        carry_over(tree, node, twin, now);
    }

    if (!open.count)
        tree_enter(tree, root, thread_locals.thread == thread_lead ? now : clock_ticks());
    free(open.items);
    return true;
}

static void catch_up(struct ranktap_thread *thread) {
    if (thread->tree.current)
        thread_settle_counters(thread);

    struct journal_node *root = choose_root(thread);
    if (!root || !move_frames(&thread->tree, root, runtime.changed_ticks))
        frames_out_of_room();
    else
        PUBLISH(latest_root, tree_offset(&thread->tree, root));

    tracing_catch_up(thread);
    thread->epoch = runtime_epoch;

    bool fast = clock_uses_counter && thread->tree.current;
    thread->region_epoch =
        fast && !(thread->watched & RANKTAP_REGION) ? thread->epoch : THREAD_NEVER_FAST;
    thread->mpi_epoch =
        fast && !(thread->watched & RANKTAP_MPI_CALL) ? thread->epoch : THREAD_NEVER_FAST;
}

static void detach(void *argument) {
    struct ranktap_thread *thread = argument;
    struct guard guard;
    if (!runtime_enter(&guard))
        return;
    bool records = thread_current();
    SHARED_STORE(thread->region_epoch, THREAD_NEVER_FAST);
    SHARED_STORE(thread->mpi_epoch, THREAD_NEVER_FAST);
    if (records) {
        frames_warn_of_open(thread, "its thread ended");
        frames_leave_all(thread);
    }

    stop_slots(thread, true);
    SHARED_STORE(thread->id, 0);
    thread->epoch = EPOCH_IDLE;
    thread_locals.thread = &unattached;
    if (thread != thread_lead) {
        thread->next_spare = spares;
        spares = thread;
    }
    runtime_leave(&guard);
}

static void set_lead(struct ranktap_thread *thread) {
    PUBLISH(thread_lead, thread);
    runtime.journal.header->lead_thread = thread->tree.thread;
}

static struct ranktap_thread *attach(void) {
    struct ranktap_thread *thread = spares;
    if (!thread_count && pthread_key_create(&exit_key, detach) != 0)
        return NULL;
    if (thread) {
        spares = thread->next_spare;
    } else {

        thread = calloc(1, sizeof *thread);
        if (!thread)
            return NULL;
        thread->region_epoch = thread->mpi_epoch = THREAD_NEVER_FAST;
        if (!tree_init(&thread->tree, &runtime.journal, ++thread_count)) {
            free(thread);
            return NULL;
        }
        thread->older = newest;
        PUBLISH(newest, thread);
    }

    SHARED_STORE(thread->id, (pid_t)syscall(SYS_gettid));
    thread_locals.thread = thread;
    signal_stacks_want();
    pthread_setspecific(exit_key, thread);
    if (!thread_lead && thread->id == getpid())
        set_lead(thread);
    return thread;
}

struct ranktap_thread *thread_current(void) {
    struct ranktap_thread *thread = thread_locals.thread;
    struct guard guard;
    uint32_t epoch = SHARED_LOAD(runtime_epoch);
    if (epoch != EPOCH_IDLE && thread->epoch != epoch && runtime_enter_soon(&guard)) {
        lifecycle_configure();
        bool fresh = thread_locals.thread == &unattached;
        thread = runtime_epoch == EPOCH_IDLE ? NULL : fresh ? attach() : thread_locals.thread;

        if (thread && thread->epoch != runtime_epoch)
            catch_up(thread);
        if (thread && fresh && thread->tree.current)
            early_adopt(thread);

        runtime_leave(&guard);
    }

    return thread && thread->tree.current ? thread : NULL;
}

void thread_become_lead(void) {
    struct ranktap_thread *thread = thread_current();
    if (thread && thread != thread_lead) {
        set_lead(thread);
        runtime_changed();
    }
}

void thread_forget(void) {
    /* A wrapper that fork was called from still holds the old state, and will find it changed. */
    if (thread_locals.thread != &unattached)
        thread_locals.thread->tree.current = NULL;
    thread_locals.thread = &unattached;
}

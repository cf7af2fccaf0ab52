#include "job/core/epoch.h"

#include "base/clock.h"
#include "job/core/deferred.h"
#include "job/core/early.h"
#include "job/core/frames.h"
#include "job/core/job.h"
#include "job/core/slots.h"
#include "job/core/thread_stream.h"
#include "job/core/trouble.h"
#include "job/process/signal_stacks.h"

#include <stdlib.h>

static uint32_t latest_root;

uint32_t epoch_latest_root(void) { return ACQUIRE(latest_root); }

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
        from->record.needs_slow_path & (NODE_MADE_IN_HANDLER | NODE_VISIT_SKIPS_MODES);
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

/* Starts the recording channels' modes, and returns the root that names those channels. */
static struct journal_node *choose_root(struct ranktap_thread *thread) {
    struct text name = {0};
    slots_stop(thread, false);

    for (uint32_t i = 0; i < runtime.channels.count; i++) {
        const struct ranktap_channel *channel = runtime.channels.items[i];
        if (!channel_is_recording(channel))
            continue;
        text_printf(&name, "%s%u", name.length ? "," : "",
                    journal_offset(&runtime.journal, channel->record));
        slots_activate(thread, channel);
    }

    thread_list_listeners(thread);
    struct tree_label label = {text_string(&name), "",
                               runtime.in_run ? JOURNAL_ROOT_IN_RUN : JOURNAL_ROOT, 0};
    struct journal_node *root =
        name.failed ? NULL : tree_named_child(&thread->tree, 0, &label, true);
    if (root) /* A worker's regions need an anchor. */
        root->record.needs_slow_path = thread != thread_lead;

    text_free(&name);
    return root;
}

static void catch_up(struct ranktap_thread *thread) {
    if (thread->tree.current)
        slots_read_all_counters(thread);

    struct journal_node *root = choose_root(thread);
    if (!root || !move_frames(&thread->tree, root, runtime.changed_ticks))
        trouble_out_of_room();
    else
        PUBLISH(latest_root, tree_offset(&thread->tree, root));

    thread_stream_catch_up(thread);
    thread->epoch = runtime_epoch;

    thread_close_fast_paths(thread);
    if (!clock_uses_counter || !thread->tree.current)
        return;

    if (!(thread->watched & RANKTAP_REGION))
        SHARED_STORE(thread->region_epoch, thread->epoch);
    if (!(thread->watched & RANKTAP_MPI_CALL))
        SHARED_STORE(thread->mpi_epoch, thread->epoch);
    if (!thread->stream)
        SHARED_STORE(thread->frame_epoch, thread->epoch);
    slots_open_quick_paths(thread);
}

static void at_thread_exit(void *argument) {
    struct ranktap_thread *thread = argument;
    struct guard guard;
    if (!runtime_enter(&guard))
        return;

    bool records = thread_current();
    thread_close_fast_paths(thread);
    if (records) {
        frames_warn_of_open(thread, "its thread ended");
        frames_leave_all(thread);
    }

    slots_stop(thread, true);
    thread_detach(thread);
    runtime_leave(&guard);
}

static struct ranktap_thread *attach(void) {
    static pthread_key_t exit_key;
    static bool has_key;
    if (!has_key && pthread_key_create(&exit_key, at_thread_exit) != 0)
        return NULL;
    has_key = true;

    struct ranktap_thread *thread = thread_attach();
    if (thread) {
        signal_stacks_want();
        pthread_setspecific(exit_key, thread);
    }
    return thread;
}

/* Needs the lock. */
static struct ranktap_thread *join_epoch(void) {
    job_ops.configure();
    if (runtime_epoch == EPOCH_IDLE)
        return NULL;

    bool is_new = !thread_is_attached();
    struct ranktap_thread *thread = is_new ? attach() : thread_locals.thread;
    if (thread && thread->epoch != runtime_epoch)
        catch_up(thread);
    if (thread && is_new && thread->tree.current)
        early_adopt(thread);
    if (thread && thread->tree.current && !runtime.config_is_starting)
        deferred_adopt(thread);
    return thread;
}

struct ranktap_thread *thread_current(void) {
    struct ranktap_thread *thread = thread_locals.thread;
    uint32_t epoch = SHARED_LOAD(runtime_epoch);
    struct guard guard;

    if (epoch != EPOCH_IDLE && thread->epoch != epoch && runtime_enter_soon(&guard)) {
        thread = join_epoch();
        runtime_leave(&guard);
    }
    return thread && thread->tree.current ? thread : NULL;
}

static void tell_modes(struct ranktap_channel *channel) {
    if (channel->modes_know_started == channel->started)
        return;

    channel->modes_know_started = channel->started;
    for (uint32_t i = 0; i < channel->instances.count; i++) {
        const struct mode_instance *instance = channel->instances.items[i];
        if (instance->mode->recording)
            instance->mode->recording(instance->state, channel->started);
    }
}

void epoch_raise(void) {
    static uint32_t latest = EPOCH_UNCONFIGURED;
    if (!runtime.has_journal)
        return;

    latest = latest + 1 == THREAD_SEEKS_WAIT ? EPOCH_UNCONFIGURED + 1 : latest + 1;
    runtime_warn_of_skipped();
    runtime.changed_ticks = clock_ticks();

    for (uint32_t i = 0; i < runtime.channels.count; i++) {
        struct ranktap_channel *channel = runtime.channels.items[i];
        if (channel_is_recording(channel))
            channel->record->stopped_ticks = 0;
        else if (!channel->record->stopped_ticks)
            channel->record->stopped_ticks = runtime.changed_ticks;
    }

    SHARED_STORE(runtime_epoch, latest);
    thread_current();

    for (uint32_t i = 0; i < runtime.channels.count; i++)
        tell_modes(runtime.channels.items[i]);
}

void epoch_become_lead(void) {
    struct ranktap_thread *thread = thread_current();
    if (thread && thread != thread_lead) {
        thread_set_lead(thread);
        epoch_raise();
    }
}

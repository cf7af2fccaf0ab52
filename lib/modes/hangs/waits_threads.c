#include "modes/hangs/waits_threads.h"

#include "base/clock.h"
#include "journal/view_estimates.h"

static void add_operation(struct waits *waits, struct operation operation) {
    struct operation *slot = operation.kind == WATCH_NOTHING ? NULL : ARRAY_ADD(waits->operations);
    waits->failed |= !slot && operation.kind != WATCH_NOTHING;
    if (slot)
        *slot = operation;
}

static void add_if_stamped(struct reading *reading, const struct watch_operation *operations,
                           size_t count, uint64_t position) {
    for (const struct watch_operation *at = operations; at < operations + count; at++) {
        if (at->stamp == position)
            add_operation(reading->waits, reading_operation(reading, at, at->site));
    }
}

static void add_stamped(struct reading *reading, const struct watch_thread *thread) {
    struct batch_cursor cursor = {0};
    bool has_unknown = thread->unknown == thread->position;

    for (const struct watch_operation *request;
         (request = reading_next_item(reading, WATCH_REQUESTS, sizeof *request, &cursor));) {
        if (request->is_active == WATCH_CANCELLED)
            has_unknown |= request->stamp == thread->position;
        else if (request->is_active)
            add_if_stamped(reading, request, 1, thread->position);
    }

    add_if_stamped(reading, thread->probes, COUNT_OF(thread->probes), thread->position);
    add_if_stamped(reading, thread->posts, COUNT_OF(thread->posts), thread->position);
    if (has_unknown)
        add_operation(reading->waits, (struct operation){.kind = WATCH_UNKNOWN, .copies = 1});
}

/* A call that needs a lock has the flags of the one that its thread asked for. */
static struct operation read_lock_wait(struct reading *reading, const struct watch_thread *thread) {
    const struct watch_operation *call = &thread->own[0];
    for (const struct watch_operation *at = thread->locks; at < thread->locks + WATCH_LOCKS; at++) {
        int32_t all = reading->process->any_source;
        if (at->kind != WATCH_LOCK || at->communicator != call->communicator ||
            (at->peer != call->peer && at->peer != all && call->peer != all))
            continue;

        struct watch_operation asked = *at;
        asked.peer = call->peer == all ? at->peer : call->peer;
        asked.tag = at->tag | call->tag;
        return reading_operation(reading, &asked, thread->site);
    }

    return (struct operation){.kind = WATCH_UNKNOWN, .copies = 1};
}

static void add_own(struct reading *reading, const struct watch_thread *thread) {
    if (thread->own[0].kind == WATCH_LOCK) {
        add_operation(reading->waits, read_lock_wait(reading, thread));
        return;
    }

    size_t count = (thread->position & WATCH_STATE_MASK) == WATCH_IN_MESSAGE ? 2 : 1;
    for (size_t i = 0; i < count; i++) {
        struct operation operation = reading_operation(reading, &thread->own[i], thread->site);
        waits_note_posted(reading->waits, &operation);
        add_operation(reading->waits, operation);
    }
}

static void take_locks(struct reading *reading, const struct watch_thread *thread) {
    const struct watch_operation *call = &thread->own[0];
    bool is_in_lock_call =
        (thread->position & WATCH_STATE_MASK) == WATCH_IN_CALL && call->kind == WATCH_LOCK;

    for (const struct watch_operation *at = thread->locks; at < thread->locks + WATCH_LOCKS; at++) {
        bool is_calls = at->peer == call->peer || at->peer == reading->process->any_source ||
                        call->peer == reading->process->any_source;
        if (at->kind != WATCH_LOCK ||
            (is_in_lock_call && at->communicator == call->communicator && is_calls))
            continue;

        struct operation read = reading_operation(reading, at, at->site);
        struct held_lock *lock = read.kind == WATCH_LOCK ? ARRAY_ADD(reading->waits->locks) : NULL;
        if (lock)
            *lock = (struct held_lock){read.communicator, read.peer, reading->rank, read.site,
                                       read.tag & WATCH_EXCLUSIVE};
    }
}

static int compare_operations(const void *left_item, const void *right_item) {
    const struct operation *left = left_item, *right = right_item;
    if (left->kind != right->kind)
        return COMPARE(left->kind, right->kind);
    if (left->communicator != right->communicator)
        return COMPARE(left->communicator, right->communicator);
    if (left->peer != right->peer)
        return COMPARE(left->peer, right->peer);
    return left->tag != right->tag ? COMPARE(left->tag, right->tag)
                                   : COMPARE(left->number, right->number);
}

/* Returns how many are left from `first` on. */
static uint32_t join_equal_operations(struct waits *waits, uint32_t first) {
    uint32_t count = waits->operations.count - first, kept = 0;
    if (count < 2)
        return count;

    struct operation *operations = waits->operations.items + first;
    array_sort(operations, count, sizeof *operations, compare_operations);
    for (uint32_t i = 0; i < count; i++) {
        if (kept && compare_operations(&operations[kept - 1], &operations[i]) == 0)
            operations[kept - 1].copies++;
        else
            operations[kept++] = operations[i];
    }

    waits->operations.count = first + kept;
    return kept;
}

static bool is_later(uint64_t stamp, uint64_t position) {
    return stamp > position && stamp >> WATCH_THREAD_SHIFT == position >> WATCH_THREAD_SHIFT;
}

/* Whether the thread went on while its journal was read, so that its counts are ahead of it. */
static bool moved_meanwhile(const struct reading *reading, uint64_t position) {
    struct batch_cursor flows = {0}, requests = {0};
    for (const struct watch_flow *flow;
         (flow = reading_next_item(reading, WATCH_FLOWS, sizeof *flow, &flows));) {
        if (flow->key & WATCH_FLOW_RECEIVED && is_later(flow->position, position))
            return true;
    }

    for (const struct watch_operation *request;
         (request = reading_next_item(reading, WATCH_REQUESTS, sizeof *request, &requests));) {
        if (is_later(request->stamp, position))
            return true;
    }
    return false;
}

static void read_activity(struct reading *reading, struct seen_thread *seen,
                          const struct watch_thread *thread) {
    enum watch_state state = thread->position & WATCH_STATE_MASK;
    struct watch_stall stall = {0};
    if (thread->stall.position == thread->position && thread->stall.ns &&
        !moved_meanwhile(reading, thread->position))
        stall = thread->stall;

    seen->ns = stall.ns;
    seen->cpu_ns = stall.cpu_ns;
    seen->may_go_on = stall.busy_ns || stall.changing_ns;
    seen->needs_all_operations = state != WATCH_IN_WAIT_ANY;
    if (state == WATCH_OUTSIDE && !stall.polling_ns)
        return;

    seen->activity = THREAD_IN_CALL;
    seen->site = site_reader_find(&reading->sites, thread->site);
    if (state == WATCH_OUTSIDE) {
        seen->activity = THREAD_POLLING;
        seen->ns = stall.polling_ns;
        seen->needs_all_operations = thread->polls_for_all;
    }

    if (state == WATCH_OUTSIDE || state == WATCH_IN_WAIT_ALL || state == WATCH_IN_WAIT_ANY)
        add_stamped(reading, thread);
    else if (state < WATCH_IN_WAIT_ALL)
        add_own(reading, thread);
}

static void read_stack(struct reading *reading, struct seen_thread *seen, uint32_t site) {
    struct stack_store *stacks = &reading->waits->stacks;
    const struct journal_node *call = site_reader_node(&reading->sites, site);

    if (seen->activity == THREAD_OUTSIDE)
        seen->stack = stack_store_add(stacks, reading->contents, reading->sites.channel);
    else if (call && call->entered_ticks && seen->activity != THREAD_POLLING)
        seen->stack = stack_store_add_call(stacks, reading->contents, reading->sites.channel, call);
}

static struct seen_thread *add_thread(struct reading *reading, bool is_lead) {
    struct waits *waits = reading->waits;
    struct seen_thread *seen = ARRAY_ADD(waits->threads);
    waits->failed |= !seen;
    if (!seen)
        return NULL;

    *seen = (struct seen_thread){.is_lead = is_lead,
                                 .rank = reading->rank,
                                 .site = CALL_SITE_NONE,
                                 .stack = STACK_NONE,
                                 .first_operation = waits->operations.count};
    waits->ranks.items[reading->rank].thread_count++;
    return seen;
}

static void take_finalizing(struct reading *reading) {
    const struct journal_header *header = &reading->contents->header;
    uint32_t site = reading->process->finalize_site;
    const struct journal_node *call = site_reader_node(&reading->sites, site);
    struct seen_thread *seen = add_thread(reading, true);
    if (!seen)
        return;

    seen->activity = THREAD_FINALIZING;
    seen->site = site_reader_find(&reading->sites, site);
    if (call && call->entered_ticks)
        seen->ns =
            clock_ticks_to_ns(ticks_less(header->seen_ticks, call->entered_ticks), header->rate);
}

/* The first record is that of the thread that started MPI. */
static void take_each_thread(struct reading *reading) {
    const struct watch_process *process = reading->process;
    const struct watch_thread *thread;
    uint64_t marks = 0;
    bool is_lead = true, any_in_call = false;

    for (uint32_t cursor = 0;
         (thread = journal_next_data(reading->contents, WATCH_THREAD, sizeof *thread, &cursor));
         is_lead = false) {
        marks += watch_mark(thread->position, thread->stall.polling_ns);
        if (!(process->lost & WATCH_LOST_LOCKS))
            take_locks(reading, thread);

        struct seen_thread *seen = thread->id ? add_thread(reading, is_lead) : NULL;
        if (!seen)
            continue;

        read_activity(reading, seen, thread);
        seen->operation_count = join_equal_operations(reading->waits, seen->first_operation);
        any_in_call |= seen->activity == THREAD_IN_CALL;
        if (is_lead)
            read_stack(reading, seen, thread->site);
    }

    /* A loop of polls may be waiting for another thread's work, though that never calls MPI. */
    bool others_matter = process->threading == WATCH_MANY_CALLERS || !any_in_call;
    reading->waits->ranks.items[reading->rank].other_threads_may_act =
        others_matter && process->others_are_parked_at != marks;
}

void waits_take_threads(struct reading *reading) {
    if (reading->process->finalize_site)
        take_finalizing(reading);
    else
        take_each_thread(reading);
}

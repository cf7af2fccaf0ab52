/* Reads one rank's journal into the waits. Nothing in it is trusted. */
#include "modes/hangs/waits.h"

#include "base/clock.h"
#include "journal/view_estimates.h"

#include <stdlib.h>

/* One of the rank's own communicators. */
struct own_communicator {
    const struct watch_communicator *record;
    uint32_t number; /* In the waits. */
};

struct reading {
    struct waits *waits;
    const struct journal_contents *contents;
    const struct watch_process *process;
    struct site_reader sites;
    uint32_t rank;
    ARRAY(struct own_communicator) communicators;
    struct map by_serial;
};

/* The items of all records with a key, one by one. Start from {0}. */
struct batch_cursor {
    uint32_t record, left;
    const char *next;
};

static const void *next_item(const struct reading *reading, uint64_t key, size_t bytes,
                             struct batch_cursor *cursor) {
    if (!cursor->left) {
        cursor->next =
            journal_next_data(reading->contents, key, WATCH_BATCH * bytes, &cursor->record);
        if (!cursor->next)
            return NULL;
        cursor->left = WATCH_BATCH;
    }

    cursor->left--;
    cursor->next += bytes;
    return cursor->next - bytes;
}

static const struct own_communicator *find_own(const struct reading *reading, uint32_t serial) {
    uint32_t found = map_find(&reading->by_serial, serial);
    return found == MAP_NONE ? NULL : &reading->communicators.items[found];
}

static uint32_t own_place(const struct own_communicator *own) {
    return PLACE(own->record->side, own->record->rank);
}

static uint32_t peer_side(const struct own_communicator *own) {
    return own->record->remote_size ? !own->record->side : 0;
}

static bool is_sound(const struct watch_communicator *record) {
    return record->serial && record->rank >= 0 && record->rank < record->size &&
           record->size < PLACE_RANK_MASK && record->remote_size >= 0 &&
           record->remote_size < PLACE_RANK_MASK && record->side <= (record->remote_size > 0);
}

static uint32_t find_or_add_communicator(struct reading *reading,
                                         const struct watch_communicator *record) {
    struct waits *waits = reading->waits;
    uint32_t number = map_find(&waits->communicator_index, record->id);
    if (number != MAP_NONE)
        return number;

    struct seen_communicator *added = ARRAY_ADD(waits->communicators);
    if (!added || !map_add(&waits->communicator_index, record->id, waits->communicators.count - 1))
        return WAITS_NONE;

    added->id = record->id;
    added->label = communicator_label_of(record, &reading->sites);
    added->sizes[record->side] = (uint32_t)record->size;
    added->sizes[!record->side] = (uint32_t)record->remote_size;
    added->first_member = WAITS_NONE;
    return waits->communicators.count - 1;
}

static bool add_member(struct reading *reading, const struct own_communicator *own) {
    struct waits *waits = reading->waits;
    struct seen_communicator *communicator = &waits->communicators.items[own->number];
    uint32_t place = own_place(own);
    if (waits_rank_at(waits, own->number, place) != WAITS_NONE)
        return true;

    struct member *member = ARRAY_ADD(waits->members);
    if (!member)
        return false;

    *member = (struct member){.rank = reading->rank,
                              .place = place,
                              .next = communicator->first_member,
                              .counts_collectives = !own->record->is_unreliable,
                              .collectives = own->record->collectives};
    communicator->first_member = waits->members.count - 1;
    communicator->present[own->record->side]++;
    return map_add(&waits->member_index, (uint64_t)own->number << 32 | place, reading->rank);
}

static void take_history(struct reading *reading, const struct watch_communicator *record) {
    struct history *history =
        histories_take(&reading->waits->histories, record, reading->contents->header.rank,
                       reading->process->finalize_site, &reading->sites);
    if (!history || reading->process->lost & WATCH_LOST_TALLIES)
        return;

    struct batch_cursor cursor = {0};
    history->has_tallies = true;
    for (const struct watch_tally *tally;
         (tally = next_item(reading, WATCH_TALLIES, sizeof *tally, &cursor));) {
        if (WATCH_KEY_COMMUNICATOR(tally->key) == record->serial)
            history_add_tally(history, tally, &reading->sites);
    }
}

static void take_communicators(struct reading *reading) {
    const struct watch_communicator *record;
    for (uint32_t cursor = 0; (record = journal_next_data(reading->contents, WATCH_COMMUNICATOR,
                                                          sizeof *record, &cursor));) {
        if (!is_sound(record))
            continue;

        uint32_t number = find_or_add_communicator(reading, record);
        struct own_communicator *own =
            number == WAITS_NONE ? NULL : ARRAY_ADD(reading->communicators);
        if (own)
            *own = (struct own_communicator){record, number};

        reading->waits->failed |=
            !own || !add_member(reading, own) ||
            !map_add(&reading->by_serial, record->serial, reading->communicators.count - 1);
        if (record->size + record->remote_size > 1)
            take_history(reading, record);
    }
}

static struct channel *find_or_add_channel(struct waits *waits, struct channel wanted) {
    uint64_t key =
        waits_envelope_key(wanted.communicator, wanted.from, wanted.to, (int32_t)wanted.tag_class);
    uint32_t found = map_find(&waits->channel_index, key);
    if (found != MAP_NONE)
        return &waits->channels.items[found];

    struct channel *channel = ARRAY_ADD(waits->channels);
    waits->failed |= !channel || !map_add(&waits->channel_index, key, waits->channels.count - 1);
    if (channel)
        *channel = wanted;
    return channel;
}

static void take_flow(struct reading *reading, const struct watch_flow *flow) {
    const struct own_communicator *own = find_own(reading, WATCH_KEY_COMMUNICATOR(flow->key));
    if (!own)
        return;

    bool is_received = flow->key & WATCH_FLOW_RECEIVED;
    uint32_t peer = PLACE(peer_side(own), WATCH_FLOW_PEER(flow->key));
    struct channel *channel =
        find_or_add_channel(reading->waits, (struct channel){
                                                .communicator = own->number,
                                                .from = is_received ? peer : own_place(own),
                                                .to = is_received ? own_place(own) : peer,
                                                .tag_class = WATCH_FLOW_CLASS(flow->key),
                                                .last_site = CALL_SITE_NONE,
                                            });
    if (!channel)
        return;

    uint64_t sign = is_received ? UINT64_MAX : 1;
    channel->pending = (int64_t)((uint64_t)channel->pending + sign * flow->count);
    channel->tag_sum += sign * flow->tag_sum;
    if (!is_received) {
        channel->last_tag = flow->tag;
        channel->last_site = site_reader_find(&reading->sites, flow->site);
    }
}

/* Its kind is WATCH_UNKNOWN where nothing can be made of it. */
static struct operation read_operation(struct reading *reading, const struct watch_operation *given,
                                       uint32_t site) {
    const struct watch_process *process = reading->process;
    const struct own_communicator *own = find_own(reading, given->communicator);
    struct operation operation = {.kind = WATCH_UNKNOWN, .site = CALL_SITE_NONE, .copies = 1};

    bool has_no_peer = given->kind != WATCH_COLLECTIVE && given->peer == process->no_process;
    if (given->kind == WATCH_NOTHING || (has_no_peer && given->kind != WATCH_UNKNOWN))
        operation.kind = WATCH_NOTHING;
    if (operation.kind == WATCH_NOTHING || !own || given->kind > WATCH_LOCK)
        return operation;

    operation.communicator = own->number;
    operation.own_place = own_place(own);
    operation.site = site_reader_find(&reading->sites, site);

    if (given->kind == WATCH_COLLECTIVE) {
        bool is_in_ring = own->record->collectives - given->number < WATCH_RING;
        operation.kind = own->record->is_unreliable ? WATCH_UNKNOWN : WATCH_COLLECTIVE;
        operation.number = given->number;
        operation.needs_all =
            is_in_ring && own->record->ring[given->number % WATCH_RING].what & WATCH_NEEDS_ALL;
        return operation;
    }

    /* An invalid argument is no wait: its error handler may have jumped out of the call. */
    bool takes_wildcards = given->kind != WATCH_SEND;
    bool any_peer = takes_wildcards && given->peer == process->any_source;
    bool any_tag = takes_wildcards && given->tag == process->any_tag;
    int32_t peers = own->record->remote_size ? own->record->remote_size : own->record->size;
    if ((!any_peer && (given->peer < 0 || given->peer >= peers)) || (!any_tag && given->tag < 0))
        return operation;

    operation.kind = given->kind;
    operation.peer = any_peer ? PLACE_ANY(peer_side(own)) : PLACE(peer_side(own), given->peer);
    operation.tag = any_tag ? WAITS_ANY_TAG : given->tag;
    return operation;
}

static void note_posted(struct waits *waits, const struct operation *receive) {
    uint64_t key =
        waits_envelope_key(receive->communicator, receive->peer, receive->own_place, receive->tag);
    if (receive->kind == WATCH_RECEIVE && map_find(&waits->posted, key) == MAP_NONE)
        waits->failed |= !map_add(&waits->posted, key, 0);
}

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
            add_operation(reading->waits, read_operation(reading, at, at->site));
    }
}

static void add_stamped(struct reading *reading, const struct watch_thread *thread) {
    struct batch_cursor cursor = {0};
    for (const struct watch_operation *request;
         (request = next_item(reading, WATCH_REQUESTS, sizeof *request, &cursor));) {
        if (request->is_active)
            add_if_stamped(reading, request, 1, thread->position);
    }

    add_if_stamped(reading, thread->probes, COUNT_OF(thread->probes), thread->position);
    add_if_stamped(reading, thread->posts, COUNT_OF(thread->posts), thread->position);
    if (thread->unknown == thread->position)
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
        return read_operation(reading, &asked, thread->site);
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
        struct operation operation = read_operation(reading, &thread->own[i], thread->site);
        note_posted(reading->waits, &operation);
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

        struct operation read = read_operation(reading, at, at->site);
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
         (flow = next_item(reading, WATCH_FLOWS, sizeof *flow, &flows));) {
        if (flow->key & WATCH_FLOW_RECEIVED && is_later(flow->position, position))
            return true;
    }

    for (const struct watch_operation *request;
         (request = next_item(reading, WATCH_REQUESTS, sizeof *request, &requests));) {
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
    seen->is_busy_with_files = stall.busy_ns;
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
static void take_threads(struct reading *reading) {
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

static void take_messages(struct reading *reading) {
    struct batch_cursor flows = {0}, requests = {0};
    for (const struct watch_flow *flow;
         (flow = next_item(reading, WATCH_FLOWS, sizeof *flow, &flows));) {
        if (flow->key)
            take_flow(reading, flow);
    }

    for (const struct watch_operation *request;
         (request = next_item(reading, WATCH_REQUESTS, sizeof *request, &requests));) {
        if (request->is_active) {
            struct operation operation = read_operation(reading, request, 0);
            note_posted(reading->waits, &operation);
        }
    }
}

static void raise_to(uint64_t *most, uint64_t value) {
    if (value > *most)
        *most = value;
}

static bool add_rank(struct waits *waits, const struct examined_journal *journal,
                     const struct watch_process *process) {
    const struct journal_header *header = &journal->contents->header;
    struct seen_rank *rank = ARRAY_ADD(waits->ranks);
    waits->failed |= !rank;
    if (!rank)
        return false;

    *rank = (struct seen_rank){
        .world_rank = header->rank,
        .lost = process->lost,
        .has_ended = header->state == JOURNAL_ABORTED ||
                     (header->state == JOURNAL_EXITED && !process->finalize_site),
        .observed_wall_ns = process->observed_wall_ns,
        .first_thread = waits->threads.count,
        .worker_stack = stack_store_add_worker(&waits->stacks, journal->contents, journal->channel),
        .first_channel = WAITS_NONE};

    raise_to(&waits->longest_stall_ns, process->longest_stall_ns);
    raise_to(&waits->timeout_ns, process->timeout_ns);
    if (journal->profile->ranks.count)
        raise_to(&waits->run_ns, journal->profile->ranks.items[0].run_ns);
    return true;
}

void waits_take(struct waits *waits, const struct examined_journal *journal) {
    uint32_t cursor = 0;
    const struct watch_process *process =
        journal_next_data(journal->contents, WATCH_PROCESS, sizeof *process, &cursor);

    /* What a journal that was cut short lacks may be anything. */
    if (!process || process->lost & WATCH_LOST_CALLS || journal->contents->header.cut_short ||
        waits->failed || !add_rank(waits, journal, process))
        return;

    struct reading reading = {.waits = waits,
                              .contents = journal->contents,
                              .process = process,
                              .sites = {.sites = &waits->sites,
                                        .contents = journal->contents,
                                        .channel = journal->channel},
                              .rank = waits->ranks.count - 1};

    take_communicators(&reading);
    take_messages(&reading);
    if (process->finalize_site)
        take_finalizing(&reading);
    else
        take_threads(&reading);

    site_reader_free(&reading.sites);
    free(reading.communicators.items);
    map_free(&reading.by_serial);
}

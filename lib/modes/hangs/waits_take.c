#include "modes/hangs/waits_take.h"

#include "base/clock.h"
#include "modes/hangs/waits_threads.h"

#include <stdlib.h>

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

/* Whether a thread has only just entered the latest collective, which MPI may yet refuse. Errors on
 * files return by default. If the rank has died in the call, that may be what the call led to. */
static bool latest_call_may_fail(const struct reading *reading,
                                 const struct watch_communicator *record) {
    bool errors_return =
        reading->process->lost & WATCH_LOST_OUTCOMES || record->object == WATCH_OF_FILE;
    if (!errors_return || !reading->is_running || reading->process->timeout_ns ||
        !record->collectives)
        return false;

    const struct watch_thread *thread;
    for (uint32_t cursor = 0;
         (thread = journal_next_data(reading->contents, WATCH_THREAD, sizeof *thread, &cursor));) {
        enum watch_state state = thread->position & WATCH_STATE_MASK;
        bool is_in_call = (state == WATCH_IN_COLLECTIVE || state == WATCH_IN_CALL) &&
                          thread->own[0].kind == WATCH_COLLECTIVE &&
                          thread->own[0].communicator == record->serial;
        bool waits =
            thread->stall.position == thread->position && thread->stall.ns >= NS_PER_SECOND;
        if (is_in_call && !waits)
            return true;
    }

    return false;
}

static struct history *add_history(struct reading *reading,
                                   const struct watch_communicator *record) {
    return histories_take(&reading->waits->histories, record, reading->contents->header.rank,
                          reading->process->finalize_site, &reading->sites);
}

static void take_history(struct reading *reading, const struct watch_communicator *record) {
    if (latest_call_may_fail(reading, record)) {
        struct watch_communicator before = *record;
        before.collectives--;
        add_history(reading, &before); /* Without the tallies, which count that call. */
        return;
    }

    struct history *history = add_history(reading, record);
    if (!history || reading->process->lost & WATCH_LOST_TALLIES)
        return;

    struct batch_cursor cursor = {0};
    history->has_tallies = true;
    for (const struct watch_tally *tally;
         (tally = reading_next_item(reading, WATCH_TALLIES, sizeof *tally, &cursor));) {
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

static struct backlog *find_or_add_backlog(struct waits *waits, struct backlog wanted) {
    uint64_t key =
        waits_envelope_key(wanted.communicator, wanted.from, wanted.to, (int32_t)wanted.tag_class);
    uint32_t found = map_find(&waits->backlog_index, key);
    if (found != MAP_NONE)
        return &waits->backlogs.items[found];

    struct backlog *backlog = ARRAY_ADD(waits->backlogs);
    waits->failed |= !backlog || !map_add(&waits->backlog_index, key, waits->backlogs.count - 1);
    if (backlog)
        *backlog = wanted;
    return backlog;
}

static void take_flow(struct reading *reading, const struct watch_flow *flow) {
    const struct own_communicator *own =
        reading_find_own(reading, WATCH_KEY_COMMUNICATOR(flow->key));
    bool is_received = flow->key & WATCH_FLOW_RECEIVED;
    if (!own) {
        reading->waits->ranks.items[reading->rank].has_unlisted_sends |= !is_received;
        return;
    }

    uint32_t peer = PLACE(peer_side(own), WATCH_FLOW_PEER(flow->key));
    struct backlog wanted = {.communicator = own->number,
                             .from = own_place(own),
                             .to = peer,
                             .tag_class = WATCH_FLOW_CLASS(flow->key),
                             .last_site = CALL_SITE_NONE};
    if (is_received) {
        wanted.to = wanted.from;
        wanted.from = peer;
    }

    struct backlog *backlog = find_or_add_backlog(reading->waits, wanted);
    if (!backlog)
        return;

    uint64_t sign = is_received ? UINT64_MAX : 1;
    backlog->pending = (int64_t)((uint64_t)backlog->pending + sign * flow->count);
    backlog->tag_sum += sign * flow->tag_sum;
    if (!is_received) {
        backlog->last_tag = flow->tag;
        backlog->last_site = site_reader_find(&reading->sites, flow->site);
    }
}

static void take_messages(struct reading *reading) {
    struct batch_cursor flows = {0}, requests = {0};
    for (const struct watch_flow *flow;
         (flow = reading_next_item(reading, WATCH_FLOWS, sizeof *flow, &flows));) {
        if (flow->key)
            take_flow(reading, flow);
    }

    for (const struct watch_operation *request;
         (request = reading_next_item(reading, WATCH_REQUESTS, sizeof *request, &requests));) {
        if (request->is_active) {
            struct operation operation = reading_operation(reading, request, 0);
            waits_note_posted(reading->waits, &operation);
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
        .has_clock = process->has_clock,
        .observed_wall_ns = process->observed_wall_ns,
        .first_thread = waits->threads.count,
        .worker_stack = stack_store_add_worker(&waits->stacks, journal->contents, journal->channel),
        .first_backlog = WAITS_NONE,
        .first_sent = WAITS_NONE};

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
                              .is_running = journal->is_running,
                              .sites = {.sites = &waits->sites,
                                        .contents = journal->contents,
                                        .channel = journal->channel},
                              .rank = waits->ranks.count - 1};

    take_communicators(&reading);
    take_messages(&reading);
    waits_take_threads(&reading);

    site_reader_free(&reading.sites);
    free(reading.communicators.items);
    map_free(&reading.by_serial);
}

#include "modes/hangs/history.h"

#include <stdlib.h>

struct communicator_label communicator_label_of(const struct watch_communicator *record,
                                                struct site_reader *reader) {
    struct communicator_label label = {.site = site_reader_find(reader, record->site),
                                       .object = record->object};
    memcpy(label.name, record->name, sizeof label.name - 1);
    return label;
}

void communicator_label_add(struct text *text, const struct communicator_label *label,
                            struct call_sites *sites) {
    if (*label->name) {
        const char *quote = has_prefix(label->name, "MPI_COMM_") ? "" : "\"";
        text_add(text, quote);
        text_add_printable(text, label->name);
        text_add(text, quote);
        return;
    }

    if (label->object == WATCH_OF_WINDOW)
        text_add(text, "the window from ");
    else if (label->object == WATCH_OF_FILE)
        text_add(text, "the file from ");
    else
        text_add(text, "the communicator from ");
    call_sites_add_text(text, sites, label->site);
}

const struct history_call *history_call_at(const struct history *history, uint64_t number) {
    uint64_t first = history_first_known(history);
    return number >= first && number < history->count ? &history->calls[number - first] : NULL;
}

uint64_t history_hash_before(const struct history *history, uint64_t number) {
    uint64_t hash = history->hash_before, first = history_first_known(history);
    for (uint64_t at = first; at < number; at++) {
        const struct history_call *call = &history->calls[at - first];
        hash = watch_next_hash(hash, at, watch_call_term(call->what, call->bytes));
    }

    return hash;
}

static uint64_t key_of(uint64_t id, uint64_t count, uint32_t known, enum history_end end,
                       uint64_t last_hash) {
    return hash_combine(hash_combine(hash_combine(id, count), last_hash), known * 4u + end);
}

uint32_t histories_add(struct histories *histories, struct history *history) {
    uint64_t key = key_of(history->id, history->count, history->known, history->end,
                          history_hash_before(history, history->count));
    uint32_t number = map_find(&histories->index, key);
    struct history *slot = number == MAP_NONE ? ARRAY_ADD(histories->all) : NULL;
    if (!slot) {
        histories->failed |= number == MAP_NONE;
        free(history->tallies.items);
        return number;
    }

    *slot = *history;
    histories->failed |= !map_add(&histories->index, key, histories->all.count - 1);
    return histories->all.count - 1;
}

void histories_add_holder(struct histories *histories, uint32_t history, uint32_t rank) {
    struct history_holder *holder = history == MAP_NONE ? NULL : ARRAY_ADD(histories->holders);
    histories->failed |= !holder;
    if (holder)
        *holder = (struct history_holder){history, rank};
}

static uint64_t ring_hash_before(const struct watch_communicator *record, uint64_t number) {
    return number ? record->ring[(number - 1) % WATCH_RING].hash : record->id;
}

/* How many of the latest calls fit their hashes. A running rank may be writing over the others. */
static uint32_t count_whole_calls(const struct watch_communicator *record) {
    uint32_t known = 0;
    for (; known < WATCH_RING - 1 && known < record->collectives; known++) {
        uint64_t number = record->collectives - 1 - known;
        const struct watch_collective *call = &record->ring[number % WATCH_RING];
        if (call->hash != watch_next_hash(ring_hash_before(record, number), number,
                                          watch_call_term(call->what, call->bytes)))
            break;
    }

    return known;
}

static enum history_end end_of(const struct watch_communicator *record, uint32_t finalize_site) {
    if (record->freed_mark == record->id + record->collectives)
        return HISTORY_FREED;
    return finalize_site ? HISTORY_FINALIZED : HISTORY_OPEN;
}

static void read_calls(struct history *history, const struct watch_communicator *record,
                       struct site_reader *reader) {
    uint64_t first = history_first_known(history);
    history->hash_before = ring_hash_before(record, first);

    for (uint32_t i = 0; i < history->known; i++) {
        const struct watch_collective *call = &record->ring[(first + i) % WATCH_RING];
        history->calls[i] =
            (struct history_call){call->what, call->bytes, site_reader_find(reader, call->site)};
    }
}

struct history *histories_take(struct histories *histories, const struct watch_communicator *record,
                               uint32_t rank, uint32_t finalize_site, struct site_reader *reader) {
    uint64_t count = record->collectives;
    uint32_t known = count_whole_calls(record);
    enum history_end end = end_of(record, finalize_site);
    if (record->is_unreliable || (count && !known))
        return NULL;

    uint32_t number = map_find(
        &histories->index, key_of(record->id, count, known, end, ring_hash_before(record, count)));
    if (number != MAP_NONE) {
        histories_add_holder(histories, number, rank);
        return NULL;
    }

    struct history history = {.id = record->id,
                              .label = communicator_label_of(record, reader),
                              .count = count,
                              .end = end,
                              .finalize_site = site_reader_find(reader, finalize_site),
                              .known = known};
    read_calls(&history, record, reader);

    number = histories_add(histories, &history);
    histories_add_holder(histories, number, rank);
    return number == MAP_NONE ? NULL : &histories->all.items[number];
}

void history_add_tally(struct history *history, const struct watch_tally *tally,
                       struct site_reader *reader) {
    struct history_tally *added = ARRAY_ADD(history->tallies);
    history->has_tallies &= added != NULL;
    if (added)
        *added = (struct history_tally){
            {tally->what, tally->bytes, site_reader_find(reader, tally->site)},
            tally->count,
            tally->number_sum,
            tally->first_number,
            tally->last_number};
}

void histories_free(struct histories *histories) {
    for (uint32_t i = 0; i < histories->all.count; i++)
        free(histories->all.items[i].tallies.items);

    free(histories->all.items);
    free(histories->holders.items);
    map_free(&histories->index);
    map_free(&histories->deadlocked);
    *histories = (struct histories){0};
}

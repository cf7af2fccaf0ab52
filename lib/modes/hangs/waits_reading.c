#include "modes/hangs/waits_reading.h"

const void *reading_next_item(const struct reading *reading, uint64_t key, size_t bytes,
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

const struct own_communicator *reading_find_own(const struct reading *reading, uint32_t serial) {
    uint32_t found = map_find(&reading->by_serial, serial);
    return found == MAP_NONE ? NULL : &reading->communicators.items[found];
}

struct operation reading_operation(struct reading *reading, const struct watch_operation *given,
                                   uint32_t site) {
    const struct watch_process *process = reading->process;
    const struct own_communicator *own = reading_find_own(reading, given->communicator);
    struct operation operation = {.kind = WATCH_UNKNOWN, .site = CALL_SITE_NONE, .copies = 1};

    bool has_no_peer = given->kind != WATCH_COLLECTIVE && given->peer == process->no_process;
    if (given->kind == WATCH_NOTHING || (has_no_peer && given->kind != WATCH_UNKNOWN))
        operation.kind = WATCH_NOTHING;
    if (given->kind == WATCH_BUFFER)
        operation.kind = WATCH_BUFFER;
    if (operation.kind != WATCH_UNKNOWN || !own || given->kind > WATCH_BUFFER)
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

void waits_note_posted(struct waits *waits, const struct operation *receive) {
    uint64_t key =
        waits_envelope_key(receive->communicator, receive->peer, receive->own_place, receive->tag);
    if (receive->kind == WATCH_RECEIVE && map_find(&waits->posted, key) == MAP_NONE)
        waits->failed |= !map_add(&waits->posted, key, 0);
}

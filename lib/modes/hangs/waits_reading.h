/* One rank's journal while it is read into the waits. Nothing in it is trusted. */
#pragma once

#include "modes/hangs/waits.h"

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
    bool is_running;
    ARRAY(struct own_communicator) communicators;
    struct map by_serial;
};

/* The items of all records with a key, one by one. Start from {0}. */
struct batch_cursor {
    uint32_t record, left;
    const char *next;
};

/* NULL after the last. */
const void *reading_next_item(const struct reading *reading, uint64_t key, size_t bytes,
                              struct batch_cursor *cursor);
/* NULL if the rank has none with that serial. */
const struct own_communicator *reading_find_own(const struct reading *reading, uint32_t serial);
/* Its kind is WATCH_UNKNOWN where nothing can be made of it. */
struct operation reading_operation(struct reading *reading, const struct watch_operation *given,
                                   uint32_t site);
/* If it is a receive, notes that it can take a message. */
void waits_note_posted(struct waits *waits, const struct operation *receive);

static inline uint32_t own_place(const struct own_communicator *own) {
    return PLACE(own->record->side, own->record->rank);
}

static inline uint32_t peer_side(const struct own_communicator *own) {
    return own->record->remote_size ? !own->record->side : 0;
}

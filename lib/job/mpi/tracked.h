/* Operations that a later call finishes: receives, persistent requests, file I/O, matched messages.
 *
 * A handle is free for another thread's use the moment that MPI completes it, so a completion call
 * claims its entries first, and look-ups pass over claimed ones. */
#pragma once

#include "base/hash.h"
#include "job/core/tracer.h"
#include "job/mpi/communicator_types.h"
#include "os/spin.h"

/* Messages and files may have the same handles as requests. */
#define REQUEST_KEY(handle) ((uint64_t)(uintptr_t)(handle) << 1)
#define REQUEST_OF_KEY(key) ((MPI_Request)(uintptr_t)((key) >> 1))
#define OTHER_KEY(handle) (REQUEST_KEY(handle) | 1)

enum tracked_kind {
    TRACKED_NOTHING, /* Nothing is left to count when it completes. */
    TRACKED_SEND,
    TRACKED_RECEIVE,
    TRACKED_EXCHANGE, /* The receiving half of MPI_Isendrecv. */
    TRACKED_COLLECTIVE,
    TRACKED_READ,
    TRACKED_WRITE,
    TRACKED_MATCH,
};

/* Bytes that were added to a total when their operation was posted: see posts.h. */
struct posted_bytes {
    struct journal_value *total; /* NULL if there are none. */
    uint64_t bytes;
};

struct post {
    struct posted_bytes out, in;

    /* For the modes, which only that thread may tell. NULL if there is no post. */
    const struct ranktap_thread *thread;
    uint64_t ticks;
    uint32_t place;
    int peer;
    uint8_t kind; /* A ranktap_message_kind. */
};

/* What a trace keeps of a request. See traced.h. */
struct traced_request {
    struct tracer_operation operation; /* Its request is 0 unless the trace has seen it posted. */
    uint64_t send_request;             /* MPI_Isendrecv's other half. */
    uint32_t same_handle_count;        /* How many were already pending with its handle. */
    bool cancelling;
};

struct tracked {
    struct tracked *next, *next_claimed;
    uint64_t key;
    uint8_t kind;
    bool claimed, persistent, active;
    bool wildcard;  /* The status will give the source. */
    bool has_group; /* A wildcard outside MPI_COMM_WORLD: its communicator may be freed first. */
    int peer;
    int index; /* While claimed: its place among the call's requests. */
    uint64_t posted_ticks, bytes_out, bytes_in;
    struct partners partners;      /* If has_group. */
    struct traced_request *traced; /* `own_traced`, or NULL, as whenever it is spare. */
    struct post post;
    struct watch_operation
        *watched; /* See watch.h. It stays with the entry, whatever that is for. */
    struct traced_request own_traced;
};

struct tracked_table {
    struct tracked **buckets, *spares;
    uint32_t mask;
    bool shared; /* Threads may call MPI at once. */
    bool locked;
};

extern INTERNAL struct tracked_table tracked_table;

HOT_INLINE void tracked_lock(void) {
    if (UNLIKELY(tracked_table.shared))
        spin_lock(&tracked_table.locked);
}

HOT_INLINE void tracked_unlock(void) {
    if (UNLIKELY(tracked_table.shared))
        spin_unlock(&tracked_table.locked);
}

HOT_INLINE struct tracked **tracked_bucket(uint64_t key) {
    return &tracked_table
                .buckets[(uint32_t)key * (uint32_t)HASH_MULTIPLIER >> 10 & tracked_table.mask];
}

/* Adds a copy of `fields`; a persistent one starts inactive. */
void tracked_store(uint64_t key, const struct tracked *fields);

void tracked_rename(struct tracked *entry, uint64_t key);

/* The rest need the lock. */

bool tracked_grow(void);

/* An active entry whose other fields the caller fills, or NULL after a warning. */
HOT_INLINE struct tracked *tracked_add(uint64_t key, enum tracked_kind kind) {
    if (UNLIKELY(!tracked_table.spares) && !tracked_grow())
        return NULL;

    struct tracked *entry = tracked_table.spares, **bucket = tracked_bucket(key);
    tracked_table.spares = entry->next;

    entry->next = *bucket;
    entry->key = key;
    entry->kind = (uint8_t)kind;
    entry->claimed = entry->persistent = entry->wildcard = entry->has_group = false;
    entry->active = true;

    *bucket = entry;
    return entry;
}

HOT_INLINE struct tracked *tracked_find(uint64_t key) {
    struct tracked *entry = *tracked_bucket(key);
    while (entry && UNLIKELY(entry->key != key || entry->claimed))
        entry = entry->next;
    return entry;
}

HOT_INLINE void tracked_remove(struct tracked *entry) {
    struct tracked **link = tracked_bucket(entry->key);
    while (UNLIKELY(*link != entry))
        link = &(*link)->next;
    *link = entry->next;

    entry->next = tracked_table.spares;
    tracked_table.spares = entry;
}

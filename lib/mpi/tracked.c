#include "mpi/tracked.h"

#include "mpi/call.h"

#include <stdlib.h>

enum { FIRST_BITS = 8, BUCKETS_PER_ENTRY = 4 };

static struct tracked *first_buckets[1 << FIRST_BITS];

struct tracked_table tracked_table = {.buckets = first_buckets,
                                      .shift = 64 - FIRST_BITS,
                                      .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP};

static void double_buckets(void) {
    size_t size = (size_t)1 << (64 - tracked_table.shift);
    struct tracked **old = tracked_table.buckets,
                   **fresh = calloc(2 * size, sizeof(struct tracked *));
    if (!fresh) /* Chains only get longer. */
        return;
    tracked_table.buckets = fresh;
    tracked_table.shift--;
    for (size_t i = 0; i < size; i++) {
        for (struct tracked *entry = old[i], *next; entry; entry = next) {
            struct tracked **link = tracked_bucket(entry->key);
            while (*link) /* At the end, so that the newest of a handle stays first. */
                link = &(*link)->next;
            next = entry->next;
            entry->next = NULL;
            *link = entry;
        }
    }
    if (old != first_buckets)
        free(old);
}

/* Entries never move or go back to malloc, so a claim stays valid without the lock. */
bool tracked_grow(void) {
    int saved_errno = errno;
    size_t more = tracked_table.count ? tracked_table.count : (1 << FIRST_BITS) / BUCKETS_PER_ENTRY;
    if (tracked_table.count)
        double_buckets();
    struct tracked *entries = calloc(more, sizeof *entries);
    for (size_t i = 0; entries && i + 1 < more; i++)
        entries[i].next = &entries[i + 1];
    tracked_table.spares = entries;
    if (!entries)
        call_warn("memory ran out, so some messages are not counted");
    errno = saved_errno;
    return entries != NULL;
}

void tracked_store(uint64_t key, const struct tracked *fields) {
    tracked_lock();
    struct tracked *entry = tracked_add(key, fields->kind);
    if (entry) {
        struct tracked *next = entry->next;
        *entry = *fields;
        entry->next = next;
        entry->key = key;
        entry->active = !fields->persistent;
    }
    tracked_unlock();
}

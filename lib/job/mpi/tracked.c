#include "job/mpi/tracked.h"

#include "job/mpi/warning.h"

#include <errno.h>
#include <stdlib.h>

enum { FIRST_BUCKETS = 256, BUCKETS_PER_ENTRY = 4 };

static struct tracked *first_buckets[FIRST_BUCKETS];

struct tracked_table tracked_table = {.buckets = first_buckets, .mask = FIRST_BUCKETS - 1};

static void double_buckets(void) {
    size_t size = (size_t)tracked_table.mask + 1;
    struct tracked **old = tracked_table.buckets;
    struct tracked **fresh = calloc(2 * size, sizeof(struct tracked *));
    if (!fresh) /* Chains only get longer. */
        return;

    tracked_table.buckets = fresh;
    tracked_table.mask = 2 * tracked_table.mask + 1;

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
    static size_t made;
    int saved_errno = errno;
    size_t more = made ? made : FIRST_BUCKETS / BUCKETS_PER_ENTRY;
    if (made)
        double_buckets();

    struct tracked *entries = calloc(more, sizeof *entries);
    for (size_t i = 0; entries && i + 1 < more; i++)
        entries[i].next = &entries[i + 1];

    tracked_table.spares = entries;
    if (entries)
        made += more;
    else
        call_warn("memory ran out, so some messages are not counted");

    errno = saved_errno;
    return entries != NULL;
}

void tracked_store(uint64_t key, const struct tracked *fields) {
    tracked_lock();
    struct tracked *entry = tracked_add(key, fields->kind);
    if (entry) {
        struct tracked *next = entry->next;
        struct watch_operation *watched = entry->watched;
        *entry = *fields;
        entry->watched = watched;
        entry->next = next;
        entry->key = key;
        entry->active = !fields->persistent;
    }
    tracked_unlock();
}

void tracked_rename(struct tracked *entry, uint64_t key) {
    tracked_lock();
    tracked_remove(entry);
    tracked_table.spares = entry->next; /* Takes it off the list of spares again. */

    entry->key = key;
    entry->next = *tracked_bucket(key);
    *tracked_bucket(key) = entry;
    tracked_unlock();
}

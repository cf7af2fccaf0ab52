/* One thread's flows, or its tallies: items in the journal that are found by the key in their first
 * word. Those of communicators that are gone make room for new ones. */
#pragma once

#include "job/core/watched.h"

enum { WATCH_GUESS_BITS = 8 };

struct watch_pool_kind {
    uint64_t record_key;
    size_t item_bytes;
    uint32_t limit; /* Of items. */
    uint32_t lost;  /* What to say past that. */
};

struct watch_pool {
    uint64_t *guesses[1 << WATCH_GUESS_BITS]; /* Never NULL. */
    const struct watch_pool_kind *kind;
    struct watch_items items;
    struct map index;
    uint32_t retired_before; /* How many communicators were, when room was last sought. */
    uint64_t scratch[sizeof(struct watch_tally) / sizeof(uint64_t)];
};

/* How many communicators' records have served again. */
extern INTERNAL uint32_t watch_retired_count;

/* A part of the arguments in every memo (watcher.h), which changes when a handle may have a new
 * meaning. */
extern INTERNAL uint64_t watch_generation;

static inline void watch_forget_memos(void) {
    if (SHARED_LOAD(watched.process))
        __atomic_add_fetch(&watch_generation, HASH_MULTIPLIER, __ATOMIC_RELAXED);
}

void watch_pool_init(struct watch_pool *pool, const struct watch_pool_kind *kind);
/* Preserves errno. Where there is no room it gives an item that nobody reads. */
void *watch_pool_find_slowly(struct watch_pool *pool, uint64_t key);

HOT_INLINE uint64_t **watch_pool_guess(struct watch_pool *pool, uint64_t key) {
    return &pool->guesses[key * HASH_MULTIPLIER >> (64 - WATCH_GUESS_BITS)];
}

/* A new item has only its key. */
HOT_INLINE void *watch_pool_find(struct watch_pool *pool, uint64_t key) {
    uint64_t *item = *watch_pool_guess(pool, key);
    return LIKELY(*item == key) ? item : watch_pool_find_slowly(pool, key);
}

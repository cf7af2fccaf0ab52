#include "job/mpi/watch_pool.h"

#include "job/core/runtime.h"

uint32_t watch_retired_count;
uint64_t watch_generation;

void watch_pool_init(struct watch_pool *pool, const struct watch_pool_kind *kind) {
    pool->kind = kind;
    for (size_t i = 0; i < COUNT_OF(pool->guesses); i++)
        pool->guesses[i] = pool->scratch;
}

static bool is_of_retired(uint64_t key) {
    uint32_t serial = WATCH_KEY_COMMUNICATOR(key);
    return serial && SHARED_LOAD(watched.communicators[serial % WATCHED_SLOTS]->serial) != serial;
}

static void drop_retired(struct watch_pool *pool) {
    uint64_t **items = pool->items.all.items;
    uint32_t kept = 0;
    map_free(&pool->index);

    for (uint32_t i = 0; i < pool->items.used; i++) {
        uint64_t *item = items[i];
        if (is_of_retired(*item)) {
            memset(item, 0, pool->kind->item_bytes);
            continue;
        }

        items[i] = items[kept];
        items[kept] = item;
        if (!map_add(&pool->index, *item, kept++))
            watched_note_loss(pool->kind->lost);
    }

    pool->items.used = kept;
}

static void add_batch(struct watch_pool *pool) {
    size_t bytes = pool->kind->item_bytes;
    char *batch = journal_add_data(&runtime.journal, pool->kind->record_key, WATCH_BATCH * bytes);

    for (size_t i = 0; batch && i < WATCH_BATCH; i++) {
        uint64_t **place = ARRAY_ADD(pool->items.all);
        if (place)
            *place = (uint64_t *)(batch + i * bytes);
    }
}

/* A search goes through all items, so it waits until enough communicators have gone to repay it. */
static bool is_worth_searching(const struct watch_pool *pool) {
    uint32_t retired = SHARED_LOAD(watch_retired_count) - pool->retired_before;
    return retired > pool->items.used / 64;
}

static uint64_t *add_item(struct watch_pool *pool, uint64_t key) {
    if (pool->items.used == pool->items.all.count && is_worth_searching(pool)) {
        pool->retired_before = SHARED_LOAD(watch_retired_count);
        drop_retired(pool);
    }

    if (pool->items.used == pool->items.all.count && pool->items.used < pool->kind->limit)
        add_batch(pool);
    if (pool->items.used == pool->items.all.count || !map_add(&pool->index, key, pool->items.used))
        return NULL;

    uint64_t *item = pool->items.all.items[pool->items.used++];
    *item = key;
    return item;
}

void *watch_pool_find_slowly(struct watch_pool *pool, uint64_t key) {
    uint32_t place = map_find(&pool->index, key);
    uint64_t *item = place == MAP_NONE ? NULL : pool->items.all.items[place];

    if (!item && !runtime.forked &&
        (pool->items.used < pool->kind->limit || is_worth_searching(pool))) {
        struct guard guard;
        guard_enter(&guard);
        item = add_item(pool, key);
        guard_leave(&guard);
    }

    if (!item) {
        watched_note_loss(pool->kind->lost);
        return pool->scratch;
    }

    *watch_pool_guess(pool, key) = item;
    return item;
}

/* Hashing, and a map from 64-bit keys to array positions. */
#pragma once

#include "base/compiler.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define HASH_MULTIPLIER UINT64_C(0x9e3779b97f4a7c15)
#define MAP_NONE UINT32_MAX

/* Journals hold these values, so they may never change. */
uint64_t hash_string(uint64_t seed, const char *string);

static inline uint64_t hash_combine(uint64_t hash, uint64_t value) {
    hash = (hash * HASH_MULTIPLIER + value + 1) * HASH_MULTIPLIER;
    return hash ^ hash >> 31;
}

/* Quicker than hash_combine, for a long run of words. The result's low bits are poorly mixed. */
static inline uint64_t hash_step(uint64_t hash, uint64_t value) {
    return (hash ^ hash >> 29 ^ value) * HASH_MULTIPLIER;
}

/* Start from {0}. A key may be added more than once, so keys may be hashes that collide. */
struct map {
    struct map_slot *slots;
    uint32_t count, mask;
};

bool map_add(struct map *map, uint64_t key, uint32_t value) MUST_CHECK;
/* The values of `key` one by one, then MAP_NONE. `*cursor` starts at 0. */
uint32_t map_next(const struct map *map, uint64_t key, uint32_t *cursor);
/* The first value of `key`, or MAP_NONE. */
uint32_t map_find(const struct map *map, uint64_t key);
void map_free(struct map *map);

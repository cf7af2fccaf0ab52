#include "base/hash.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

static uint64_t mix(uint64_t value) {
    value = (value ^ (value >> 32)) * HASH_MULTIPLIER;
    return value ^ (value >> 29);
}

/* The last `count` bytes, under 8, as a big-endian number. */
static uint64_t tail_of(const char *string, size_t length, size_t count) {
    uint64_t word = 0;
    if (length >= sizeof word) {
        memcpy(&word, string + length - sizeof word, sizeof word);
        return be64toh(word) & ((UINT64_C(1) << 8 * count) - 1);
    }

    while (*string)
        word = word << 8 | (unsigned char)*string++;
    return word;
}

uint64_t hash_string(uint64_t seed, const char *string) {
    size_t length = strlen(string);
    uint64_t hash = mix(seed * HASH_MULTIPLIER + length), word;
    for (size_t at = 0; at + sizeof word <= length; at += sizeof word) {
        memcpy(&word, string + at, sizeof word);
        hash = mix(hash ^ word);
    }

    return mix(hash ^ tail_of(string, length, length % sizeof word));
}

struct __attribute__((packed, aligned(4))) map_slot {
    uint64_t key;
    uint32_t value_plus_one; /* 0 in an empty slot. */
};

static uint32_t slot_of(const struct map *map, uint64_t key, uint32_t step) {
    return ((uint32_t)(mix(key) >> 32) + step) & map->mask;
}

static void place(struct map *map, struct map_slot slot) {
    uint32_t step = 0;
    while (map->slots[slot_of(map, slot.key, step)].value_plus_one)
        step++;
    map->slots[slot_of(map, slot.key, step)] = slot;
    map->count++;
}

/* A small map grows fourfold, so that its keys are moved less often. */
static uint32_t larger_mask(const struct map *map) {
    enum { FIRST_MASK = 15, SMALL_MASK = 1023 };
    if (!map->slots)
        return FIRST_MASK;
    return map->mask < SMALL_MASK ? map->mask * 4 + 3 : map->mask * 2 + 1;
}

static bool grow(struct map *map) {
    struct map larger = {.mask = larger_mask(map)};
    larger.slots = calloc((size_t)larger.mask + 1, sizeof *larger.slots);
    if (!larger.slots)
        return false;

    for (size_t i = 0; map->slots && i <= map->mask; i++) {
        if (map->slots[i].value_plus_one)
            place(&larger, map->slots[i]);
    }

    free(map->slots);
    *map = larger;
    return true;
}

bool map_add(struct map *map, uint64_t key, uint32_t value) {
    if ((!map->slots || map->count >= map->mask - map->mask / 3) && !grow(map))
        return false;
    place(map, (struct map_slot){key, value + 1});
    return true;
}

uint32_t map_next(const struct map *map, uint64_t key, uint32_t *cursor) {
    while (map->slots) {
        const struct map_slot *slot = &map->slots[slot_of(map, key, (*cursor)++)];
        if (!slot->value_plus_one)
            break;
        if (slot->key == key)
            return slot->value_plus_one - 1;
    }

    return MAP_NONE;
}

uint32_t map_find(const struct map *map, uint64_t key) {
    uint32_t cursor = 0;
    return map_next(map, key, &cursor);
}

void map_free(struct map *map) {
    free(map->slots);
    *map = (struct map){0};
}

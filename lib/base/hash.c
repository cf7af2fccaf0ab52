#include "base/hash.h"

#include <stdlib.h>
#include <string.h>

static uint64_t mix(uint64_t value) {
    value = (value ^ (value >> 32)) * HASH_MULTIPLIER;
    return value ^ (value >> 29);
}

uint64_t hash_string(uint64_t seed, const char *string) {
    size_t length = strlen(string);
    uint64_t hash = mix(seed * HASH_MULTIPLIER + length), word;
    for (; length >= sizeof word; length -= sizeof word, string += sizeof word) {
        memcpy(&word, string, sizeof word);
        hash = mix(hash ^ word);
    }
    for (word = 0; length; length--)
        word = word << 8 | (unsigned char)*string++;
    return mix(hash ^ word);
}

struct map_slot {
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

static bool grow(struct map *map) {
    struct map larger = {.mask = map->slots ? map->mask * 2 + 1 : 15};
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

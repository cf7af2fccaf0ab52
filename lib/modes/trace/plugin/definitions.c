#include "modes/trace/plugin/definitions.h"

#include <stdlib.h>
#include <string.h>

struct packed_header {
    uint64_t key;
    uint32_t kind, size;
};

uint32_t definitions_add(struct definitions *definitions, enum definition_kind kind, uint64_t key,
                         const void *bytes, size_t size) {
    uint32_t id = definitions_find(definitions, kind, key);
    if (id != MAP_NONE)
        return id;

    id = definitions->of[kind].count;
    void *copy = arena_allocate(&definitions->arena, size + 1);
    struct definition *slot = copy ? ARRAY_ADD(definitions->of[kind]) : NULL;

    if (!slot || !map_add(&definitions->index[kind], key, id)) {
        definitions->of[kind].count = id;
        return MAP_NONE;
    }

    *slot = (struct definition){key, size, size ? memcpy(copy, bytes, size) : copy};
    return id;
}

uint32_t definitions_add_region(struct definitions *definitions, const char *name, uint8_t role,
                                uint8_t paradigm) {
    struct text region = {0};
    text_add_bytes(&region, &(struct defined_region){role, paradigm},
                   sizeof(struct defined_region));
    text_add_clean(&region, name);

    uint32_t id = region.failed ? MAP_NONE
                                : definitions_add(definitions, DEFINED_REGION,
                                                  hash_string((uint64_t)role << 8 | paradigm, name),
                                                  region.bytes, region.length);

    text_free(&region);
    return id;
}

void *definitions_bytes(const struct definitions *definitions, enum definition_kind kind,
                        uint64_t key) {
    uint32_t id = definitions_find(definitions, kind, key);
    return id == MAP_NONE ? NULL : definitions->of[kind].items[id].bytes;
}

static bool is_packed(enum packing packing, uint32_t kind) {
    if (packing == PACK_TO_MERGE)
        return kind != DEFINED_STACK;
    if (packing == PACK_IDS)
        return kind != DEFINED_GROUP && kind < DEFINED_STACK;
    return true;
}

void definitions_pack(const struct definitions *definitions, enum packing packing,
                      struct text *packed) {
    for (uint32_t kind = 0; kind < DEFINED_KINDS; kind++) {
        if (!is_packed(packing, kind))
            continue;

        for (uint32_t id = 0; id < definitions->of[kind].count; id++) {
            const struct definition *definition = &definitions->of[kind].items[id];
            struct packed_header header = {definition->key, kind,
                                           packing == PACK_IDS ? 0 : (uint32_t)definition->size};
            text_add_bytes(packed, &header, sizeof header);
            text_add_bytes(packed, definition->bytes, header.size);
        }
    }
}

bool definitions_unpack(struct definitions *into, const struct text *packed) {
    struct packed_header header;
    size_t at = 0;
    for (; packed->length - at >= sizeof header; at += header.size) {
        memcpy(&header, packed->bytes + at, sizeof header);
        at += sizeof header;
        if (header.kind >= DEFINED_KINDS || header.size > packed->length - at)
            return false;

        uint32_t id =
            definitions_add(into, header.kind, header.key, packed->bytes + at, header.size);
        if (id == MAP_NONE)
            return false;
    }

    return !packed->failed && at > 0 && at == packed->length;
}

void definitions_free(struct definitions *definitions) {
    for (int kind = 0; kind < DEFINED_KINDS; kind++) {
        free(definitions->of[kind].items);
        map_free(&definitions->index[kind]);
    }

    arena_free(&definitions->arena);
    *definitions = (struct definitions){0};
}

#include "modes/trace/plugin/definitions.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

struct packed_header {
    uint64_t key;
    uint32_t size;
    uint8_t kind, role, paradigm, unused;
};

static uint32_t add(struct definitions *definitions, enum definition_kind kind,
                    struct definition definition, bool needs_copy) {
    enum { INDEX_BYTES = 32 };
    uint32_t id = definitions_find(definitions, kind, definition.key);
    if (id != MAP_NONE)
        return id;

    if (needs_copy)
        definition.bytes = arena_copy_bytes(
            &definitions->arena, definition.size ? definition.bytes : "", definition.size);

    id = definitions->of[kind].count;
    struct definition *slot = definition.bytes ? ARRAY_ADD(definitions->of[kind]) : NULL;
    if (!slot || !map_add(&definitions->index[kind], definition.key, id)) {
        definitions->of[kind].count = id;
        return MAP_NONE;
    }

    *slot = definition;
    definitions->held_bytes += sizeof *slot + INDEX_BYTES + (needs_copy ? definition.size : 0);
    return id;
}

uint32_t definitions_add_copy(struct definitions *definitions, enum definition_kind kind,
                              struct definition definition) {
    return add(definitions, kind, definition, true);
}

uint32_t definitions_add(struct definitions *definitions, enum definition_kind kind, uint64_t key,
                         const void *bytes, size_t size) {
    struct definition definition = {.key = key, .bytes = (void *)bytes, .size = (uint32_t)size};
    return add(definitions, kind, definition, true);
}

static struct definition region_of(const char *name, uint8_t role, uint8_t paradigm) {
    return (struct definition){hash_string((uint64_t)role << 8 | paradigm, name), (void *)name,
                               (uint32_t)strlen(name) + 1, role, paradigm};
}

uint32_t definitions_add_region(struct definitions *definitions, const char *name, uint8_t role,
                                uint8_t paradigm) {
    return add(definitions, DEFINED_REGION, region_of(name, role, paradigm), true);
}

uint32_t definitions_add_lasting_region(struct definitions *definitions, const char *name,
                                        uint8_t role, uint8_t paradigm) {
    return add(definitions, DEFINED_REGION, region_of(name, role, paradigm), false);
}

void *definitions_bytes(const struct definitions *definitions, enum definition_kind kind,
                        uint64_t key) {
    uint32_t id = definitions_find(definitions, kind, key);
    return id == MAP_NONE ? NULL : definitions->of[kind].items[id].bytes;
}

static bool is_packed(enum packing packing, uint32_t kind) {
    bool is_name = kind == DEFINED_REGION || kind == DEFINED_CONTEXT;
    if (packing == PACK_BUT_NAMES)
        return !is_name;
    if (packing == PACK_TO_MERGE)
        return !is_name && kind != DEFINED_STACK;
    if (packing == PACK_IDS)
        return kind == DEFINED_COMMUNICATOR || kind == DEFINED_COUNTERS;
    return true;
}

void definitions_pack(const struct definitions *definitions, enum packing packing,
                      struct text *packed) {
    for (uint32_t kind = 0; kind < DEFINED_KINDS; kind++) {
        if (!is_packed(packing, kind))
            continue;

        for (uint32_t id = 0; id < definitions->of[kind].count; id++) {
            const struct definition *definition = &definitions->of[kind].items[id];
            struct packed_header header = {.key = definition->key,
                                           .size = packing == PACK_IDS ? 0 : definition->size,
                                           .kind = (uint8_t)kind,
                                           .role = definition->role,
                                           .paradigm = definition->paradigm};
            text_add_bytes(packed, &header, sizeof header);
            text_add_bytes(packed, definition->bytes, header.size);
        }
    }
}

bool definitions_unpack(struct definitions *into, const struct text *packed, enum packing packing) {
    struct packed_header header;
    size_t at = 0;
    for (; packed->length - at >= sizeof header; at += header.size) {
        memcpy(&header, packed->bytes + at, sizeof header);
        at += sizeof header;
        if (header.kind >= DEFINED_KINDS || header.size > packed->length - at)
            return false;

        struct definition definition = {header.key, packed->bytes + at, header.size, header.role,
                                        header.paradigm};
        if (is_packed(packing, header.kind) && add(into, header.kind, definition, true) == MAP_NONE)
            return false;
    }

    return !packed->failed && at > 0 && at == packed->length;
}

uint64_t definitions_file_bytes(const struct definitions *definitions, enum packing packing,
                                size_t bytes_for_each) {
    uint64_t bytes = 4096;
    for (int kind = 0; kind < DEFINED_KINDS; kind++) {
        for (uint32_t id = 0; is_packed(packing, kind) && id < definitions->of[kind].count; id++)
            bytes += 64 + bytes_for_each * definitions->of[kind].items[id].size;
    }

    return bytes;
}

void definitions_free(struct definitions *definitions) {
    for (int kind = 0; kind < DEFINED_KINDS; kind++) {
        free(definitions->of[kind].items);
        map_free(&definitions->index[kind]);
    }

    arena_free(&definitions->arena);

    /* Otherwise the holes that growing left in the heap would add to the next step's peak. */
    enum { MANY_BYTES = 4 << 20 };
    if (definitions->held_bytes > MANY_BYTES)
        malloc_trim(0);

    *definitions = (struct definitions){0};
}

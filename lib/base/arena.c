#include "base/arena.h"

#include <stdalign.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* The first block is small, because most arenas are, and a block is zeroed. */
enum { FIRST_BLOCK_BYTES = 1024, BLOCK_BYTES = 16 * 1024 };

struct arena_block {
    struct arena_block *older;
    size_t used, size;
    alignas(max_align_t) char bytes[];
};

void *arena_allocate(struct arena *arena, size_t bytes) {
    struct arena_block *block = arena->newest;
    if (bytes > SIZE_MAX / 2)
        return NULL;

    bytes = (bytes + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (!block || block->size - block->used < bytes) {
        size_t usual = block ? BLOCK_BYTES : FIRST_BLOCK_BYTES;
        size_t size = bytes > usual ? bytes : usual;
        block = calloc(1, sizeof *block + size);
        if (!block)
            return NULL;
        block->older = arena->newest;
        block->size = size;
        arena->newest = block;
    }

    block->used += bytes;
    return block->bytes + block->used - bytes;
}

char *arena_copy_bytes(struct arena *arena, const char *bytes, size_t length) {
    char *copy = arena_allocate(arena, length + 1);
    return copy ? memcpy(copy, bytes, length) : NULL;
}

char *arena_copy(struct arena *arena, const char *string) {
    return arena_copy_bytes(arena, string, strlen(string));
}

void arena_free(struct arena *arena) {
    while (arena->newest) {
        struct arena_block *older = arena->newest->older;
        free(arena->newest);
        arena->newest = older;
    }
}

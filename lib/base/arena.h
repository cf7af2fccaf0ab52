/* Memory that is freed all at once. Start from {0}. Functions return NULL when memory runs out. */
#pragma once

#include <stddef.h>

struct arena {
    struct arena_block *newest;
};

/* Zeroed, and aligned for any type. */
void *arena_allocate(struct arena *arena, size_t bytes);
char *arena_copy_bytes(struct arena *arena, const char *bytes, size_t length);
char *arena_copy(struct arena *arena, const char *string);
void arena_free(struct arena *arena);

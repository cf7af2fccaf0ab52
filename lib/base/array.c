#include "base/array.h"

#include <stdlib.h>
#include <string.h>

void *array_add(void *items_address, uint32_t *count, uint32_t *room, size_t item_bytes) {
    char *items;
    memcpy(&items, items_address, sizeof items);
    if (*count == *room) {
        if (*room > UINT32_MAX / 2)
            return NULL;

        uint32_t larger = *room + *room / 2 + 4;
        items = reallocarray(items, larger, item_bytes);
        if (!items)
            return NULL;

        memcpy(items_address, &items, sizeof items);
        *room = larger;
    }

    return memset(items + (size_t)(*count)++ * item_bytes, 0, item_bytes);
}

void array_sort(void *items, size_t count, size_t item_bytes,
                int (*compare)(const void *, const void *)) {
    /* Many arrays are sorted already, and qsort would copy them. An empty one may be NULL, too. */
    for (size_t i = 1; i < count; i++) {
        const char *item = (char *)items + i * item_bytes;
        if (compare(item - item_bytes, item) > 0) {
            qsort(items, count, item_bytes, compare);
            return;
        }
    }
}

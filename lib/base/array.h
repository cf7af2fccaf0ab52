/* Growing arrays. Start from {0}; free `items` when done. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define ARRAY(type)           \
    struct {                  \
        type *items;          \
        uint32_t count, room; \
    }

/* Appends a zeroed item and yields its address, or NULL when memory runs out.
 * Earlier items may move. */
#define ARRAY_ADD(array)                                                                 \
    ((__typeof__((array).items))array_add(&(array).items, &(array).count, &(array).room, \
                                          sizeof(__typeof__(*(array).items))))

#define ARRAY_SORT(array, compare) \
    array_sort((array).items, (array).count, sizeof(__typeof__(*(array).items)), compare)

void *array_add(void *items_address, uint32_t *count, uint32_t *room, size_t item_bytes);
void array_sort(void *items, size_t count, size_t item_bytes,
                int (*compare)(const void *, const void *));

/* -1, 0 or 1, for comparison functions. */
#define COMPARE(left, right) (((left) > (right)) - ((left) < (right)))

/* Each array's name and layout, learnt through GA's installed interface at its first use.
 * Indices are GA's own: from 1, inclusive, in Fortran order. Preserves errno. */
#pragma once

#include "modes/ga/interface.h"

#include <ga-papi.h>

/* Whatever its distribution, an array is a grid of blocks with one owner each. */
struct array {
    struct ga_name name;
    Integer handle, group, group_size, dimensions;
    uint64_t element_bytes;
    int own_rank;
    struct axis {
        Integer blocks;
        Integer *starts; /* Of each block, and then one past the end. */
        Integer processes;
    } axes[GA_MAX_DIM];
    int *grid;   /* If blocks are spread over a grid of processes: the group's ranks by position. */
    int *owners; /* By block: the world rank plus one, or 0 until asked. NULL if too many. */
};

enum { ARRAY_SLOTS = 1 << 15 /* As many as GA has handles. */ };

extern INTERNAL struct array *array_slots[ARRAY_SLOTS];

struct array *array_learn(Integer handle);

/* NULL if the handle is no array's, or memory ran out. */
HOT_INLINE struct array *array_find(Integer handle) {
    struct array *array = ACQUIRE(array_slots[handle & (ARRAY_SLOTS - 1)]);
    return LIKELY(array && array->handle == handle) ? array : array_learn(handle);
}

void array_renamed(Integer handle);
void array_forget(Integer handle);
void array_forget_all(void);

/* The world rank that holds the block at `position` in the grid. */
int array_ask_owner(struct array *array, const Integer *position);
void array_type_registered(int type, size_t bytes);
uint64_t array_type_bytes(Integer type);

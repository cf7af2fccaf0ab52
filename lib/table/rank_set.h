/* Sets of ranks, as ranges. */
#pragma once

#include "base/array.h"

#include <stdbool.h>

struct rank_range {
    uint32_t first, last;
};

/* The ranges rise, and no two touch. Start from {0}. */
struct rank_set {
    ARRAY(struct rank_range) ranges;
    uint32_t count;
    bool failed; /* Memory ran out. */
};

/* Ranks must be added in rising order; a repeat is ignored. */
void rank_set_add(struct rank_set *set, uint32_t first, uint32_t last);
void rank_set_add_all(struct rank_set *set, const struct rank_set *from);
bool rank_set_has(const struct rank_set *set, uint32_t rank);
void rank_set_free(struct rank_set *set);

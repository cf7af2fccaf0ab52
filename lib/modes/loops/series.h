/* A loop's iterations, summed in a bounded number of blocks.
 *
 * Blocks are cut by iteration number, never by time, so that ranks agree on them. When there are
 * too many, their width doubles and neighbours join. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct series_block {
    int64_t index; /* It begins at origin + index * width. */
    uint64_t iterations, ns;
};

struct series {
    int64_t origin; /* The first number seen. */
    int64_t width;
    uint32_t count, limit;
    uint32_t latest;             /* The block that was added to last, which is tried first. */
    struct series_block *blocks; /* In rising order. */
};

/* `width` and `limit` are at least 1. */
bool series_init(struct series *series, int64_t width, uint32_t limit);
/* Allocates nothing. */
void series_add(struct series *series, int64_t number, uint64_t ns);
int64_t series_first_iteration(const struct series *series, uint32_t block);
void series_free(struct series *series);

/* profile_merge in steps, for a reader that never holds the whole of the other profile. */
#pragma once

#include "profile/profile.h"

/* Start from {.into = ...}. Each call names the same `from`, which may grow in between. */
struct merger {
    struct profile *into;
    ARRAY(uint32_t) node_of, metric_of;
    ARRAY(uint32_t) open_rows; /* In `into`: the latest row of each depth, from 1. */
};

/* Merges the node's cells, and frees them. */
void merger_take_cells(struct merger *merger, struct profile *from, uint32_t node);
/* Adds a row of the tables, without `from` holding it. Rows come parents first, so `depth` is from
 * 1 to one more than the count of `open_rows`. */
void merger_open_row(struct merger *merger, uint32_t depth, const char *attribute,
                     const char *name);
/* Moves the cells that `from` has at PROFILE_TABLES to that row. */
void merger_fill_row(struct merger *merger, struct profile *from);
/* Merges all that is left. */
void merger_finish(struct merger *merger, const struct profile *from);
void merger_free(struct merger *merger);

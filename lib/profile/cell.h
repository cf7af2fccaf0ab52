/* A cell holds the values that the ranks have for one metric of one node. */
#pragma once

#include "profile/model.h"

/* Adds the cell, with 0 ranks, if it is not there yet. The address holds until the node gains
 * another cell. Both accept PROFILE_NONE, and return NULL for it. */
struct profile_cell *profile_cell(struct profile *profile, uint32_t node, uint32_t metric);
const struct profile_cell *profile_find_cell(const struct profile *profile, uint32_t node,
                                             uint32_t metric);

/* Adds one more rank's value to a cell. One that is not a 64-bit count is rounded to a double, and
 * one past PROFILE_VALUE_LIMIT or not a number is left out. */
void profile_add_value(struct profile *profile, uint32_t node, uint32_t metric, uint32_t rank,
                       profile_number value);
/* How many single values a cell holds: all its ranks', or none. */
uint32_t profile_cell_entries(const struct profile_cell *cell);
struct rank_value profile_cell_entry(const struct profile_cell *cell, uint32_t index);
/* One rank's value in a cell of a finished profile, or NaN. */
profile_number profile_cell_value(const struct profile_cell *cell, uint32_t rank);

/* Adds the ranks of `from`. Their single values are kept if the profile keeps such. */
void cell_merge(struct profile *profile, struct profile_cell *into,
                const struct profile_cell *from);
/* profile_add_value for one or more consecutive ranks; far quicker if they are the cell's first. */
void cell_add_run(struct profile *profile, uint32_t node, uint32_t metric, uint32_t first_rank,
                  const uint64_t *values, uint32_t count);
void cell_sort_list(struct profile_cell *cell);
void cell_drop_list(struct profile_cell *cell);
/* Makes room for `count` cells in all, in one step. Returns false if memory runs out. */
bool cells_reserve(struct profile *profile, uint32_t node, size_t count);

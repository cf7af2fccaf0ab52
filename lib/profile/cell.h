/* Cells, for the files of this folder. */
#pragma once

#include "profile/profile.h"

/* Adds the ranks of `from`. Their single values are kept if the profile has samples. */
void cell_merge(struct profile *profile, struct profile_cell *into,
                const struct profile_cell *from);
/* profile_add_value for one or more consecutive ranks; far quicker if they are the cell's first. */
void cell_add_run(struct profile *profile, uint32_t node, uint32_t metric, uint32_t first_rank,
                  const uint64_t *values, uint32_t count);
void cell_sort_samples(struct profile_cell *cell);
void cell_drop_samples(struct profile_cell *cell);
/* Room for `count` cells in all, in one step. False when memory runs out. */
bool cells_reserve(struct profile_node *node, size_t count) MUST_CHECK;
/* Leaves the node with no cells. */
void cells_free(struct profile_node *node);

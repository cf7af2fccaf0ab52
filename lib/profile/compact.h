/* Keeps a profile small inside a job. An expanded cell takes 80 bytes, and an encoded one about 5.
 *
 * In a profile with `compaction.enabled`, a node's cells are expanded when they are asked for, and
 * encoded again by profile_compact. Neither changes a value, so both accept a const profile. In any
 * other profile cells are always expanded. */
#pragma once

#include "profile/model.h"

void compact_decode(struct profile *profile, uint32_t node);
/* Says that the node is getting its first cells. */
void compact_note_expanded(struct profile *profile, uint32_t node);

/* The node, with its cells in `cells.items`. If memory runs out it loses them, and the profile has
 * failed. */
static inline struct profile_node *profile_expand(const struct profile *profile, uint32_t node) {
    if (UNLIKELY(profile->nodes.items[node].cells.is_encoded))
        compact_decode((struct profile *)profile, node);
    return &profile->nodes.items[node];
}

/* Room for cells that are only looked at. Start from {0}; free `items` when done. */
typedef ARRAY(struct profile_cell) cell_buffer;

/* The node's `*count` cells, to read until the next call with this buffer. It spares a pass over
 * all nodes from encoding them again. The pass must still call profile_compact. */
const struct profile_cell *profile_peek(const struct profile *profile, uint32_t node,
                                        cell_buffer *buffer, uint32_t *count);

/* Encodes the expanded cells, once they are many. A loop over nodes calls this at each step. It
 * ends the life of every pointer to a cell. */
void profile_compact(const struct profile *profile);

/* What the node's cells take in memory now. */
uint64_t cells_bytes(const struct profile_node *node);
/* Leaves the node with no cells. */
void cells_free(struct profile_node *node);

/* The rows of modes' tables. A row hangs from the frame that its values were added in, so that one
 * addition serves both the tree and the table. All of these preserve errno. */
#pragma once

#include "job/core/thread.h"

/* The host's add_to_row. */
void rows_add(const char *table, uint64_t key, const char *name, uint32_t metric, uint64_t value);

uint32_t rows_make(struct tree *tree, uint32_t frame, uint64_t hash, const char *table,
                   const char *name);

/* The offset of the frame's row with this hash. Without room for it, that of the frame, so that
 * values still count there. */
HOT_INLINE uint32_t rows_find(struct tree *tree, uint32_t frame, uint64_t hash, const char *table,
                              const char *name) {
    struct journal_node *row = tree_find(tree, frame, TREE_ROW_KEY(hash));
    return LIKELY(row) ? tree_offset(tree, row) : rows_make(tree, frame, hash, table, name);
}

/* The rows of modes' tables. A row hangs from the frame that its values were added in, so that one
 * addition serves both the tree and the table. All of these preserve errno. */
#pragma once

#include "job/core/thread.h"

/* The host's add_to_row. */
void rows_add(const char *table, uint64_t key, const char *name, uint32_t metric, uint64_t value);

uint32_t rows_make(struct tree *tree, uint32_t frame, uint64_t hash, const char *table,
                   const char *name);

/* The frame that rows hang from now, or NULL if the thread must first catch up or follow the lead.
 */
HOT_INLINE const struct journal_node *rows_frame(const struct ranktap_thread *thread) {
    const struct journal_node *frame = thread->tree.current;
    if (!frame || thread->epoch != SHARED_LOAD(runtime_epoch))
        return NULL;

    bool lags = frame->record.needs_slow_path && !node_is_frame(frame) &&
                !thread_is_at_anchor(&thread->tree);
    return lags ? NULL : frame;
}

/* The row that rows_find would give, or NULL if that has yet to be made. */
HOT_INLINE struct journal_node *rows_recall(const struct tree *tree,
                                            const struct journal_node *parent, uint64_t hash,
                                            const char *table) {
    struct journal_node *row = tree_find(tree, tree_offset(tree, parent), TREE_ROW_KEY(hash));
    if (UNLIKELY(!row)) /* Once there is an (overflow) row, tree_row makes no others. */
        row = tree_find(tree, tree_offset(tree, parent), TREE_ROW_KEY(hash_string(0, table)));
    return row;
}

/* The offset of the frame's row with this hash. Without room for it, that of the frame, so that
 * values still count there. */
HOT_INLINE uint32_t rows_find(struct tree *tree, uint32_t frame, uint64_t hash, const char *table,
                              const char *name) {
    struct journal_node *row = tree_find(tree, frame, TREE_ROW_KEY(hash));
    return LIKELY(row) ? tree_offset(tree, row) : rows_make(tree, frame, hash, table, name);
}

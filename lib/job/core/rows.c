#include "job/core/rows.h"

#include "job/core/marks.h"
#include "job/core/trouble.h"
#include "os/unwind.h"

/* Apart, so that other rows need little of the stack. */
OUT_OF_LINE static struct journal_node *make_cut(struct tree *tree, uint32_t frame, uint64_t hash,
                                                 const char *table, const char *name) {
    char cut[JOURNAL_NAME_LIMIT + 1];
    memcpy(cut, name, JOURNAL_NAME_LIMIT);
    cut[JOURNAL_NAME_LIMIT] = '\0';
    return tree_row(tree, frame, hash, table, cut);
}

uint32_t rows_make(struct tree *tree, uint32_t frame, uint64_t hash, const char *table,
                   const char *name) {
    int saved_errno = errno;
    bool is_too_long = strnlen(name, JOURNAL_NAME_LIMIT + 1) > JOURNAL_NAME_LIMIT;
    struct journal_node *row = is_too_long ? make_cut(tree, frame, hash, table, name)
                                           : tree_row(tree, frame, hash, table, name);

    if (row && row->record.key != TREE_ROW_KEY(hash))
        trouble_warn_once(TROUBLE_TOO_MANY_ROWS,
                          "the rows of %.200s were too many for the journal, so later new ones are "
                          "counted as (overflow); raise journal.limit",
                          table);

    errno = saved_errno;
    return row ? tree_offset(tree, row) : frame;
}

/* In a hook the thread is busy, and is taken as it is. Only a signal can have interrupted us. */
static struct ranktap_thread *thread_for_row(bool in_handler) {
    if (!busy_now())
        return marks_thread();
    return !in_handler && thread_locals.thread->tree.current ? thread_locals.thread : NULL;
}

OUT_OF_LINE static void add_slowly(const char *table, uint64_t hash, const char *name,
                                   uint32_t metric, uint64_t value) {
    bool in_handler = unwind_is_in_signal_handler();
    struct ranktap_thread *thread = thread_for_row(in_handler);
    if (!thread)
        return;

    struct tree *tree = &thread->tree;
    frames_follow_lead(tree);

    uintptr_t outer_work = busy_begin();
    tree->keeps_tables = in_handler;
    uint32_t row = rows_find(tree, tree_offset(tree, tree->current), hash, table, name ? name : "");
    thread_add_value(thread, row, metric, RANKTAP_NO_PEER, value);
    tree->keeps_tables = false;
    busy_end(outer_work);
}

/* NULL unless this thread has added to the row here before. */
HOT_INLINE struct journal_value *find_total(const struct ranktap_thread *thread, const char *table,
                                            uint64_t hash, uint32_t metric, uint64_t value) {
    const struct tree *tree = &thread->tree;
    const struct journal_node *frame = rows_frame(thread);
    const struct journal_node *row = frame ? rows_recall(tree, frame, hash, table) : NULL;
    return row ? tree_find(tree, tree_offset(tree, row), thread_value_key(metric, value)) : NULL;
}

void rows_add(const char *table, uint64_t key, const char *name, uint32_t metric, uint64_t value) {
    /* The view joins rows by name, so it does no harm if one table comes at two addresses. */
    uint64_t hash = (key + (uintptr_t)table * HASH_MULTIPLIER) * HASH_MULTIPLIER;
    struct journal_value *total = find_total(thread_locals.thread, table, hash, metric, value);

    if (LIKELY(total))
        tree_add_value(total, value);
    else if (SHARED_LOAD(runtime_epoch) != EPOCH_IDLE)
        add_slowly(table, hash, name, metric, value);
}

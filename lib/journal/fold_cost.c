#include "journal/fold_cost.h"

#include "base/extremes.h"
#include "profile/stacks.h"

#include <math.h>
#include <ranktap/mode.h>
#include <string.h>

/* These follow the structures of contents.h, view*.c and profile/model.h, with their spare room.
 * test/harm/test_memory.py holds them against real runs. */
enum {
    MAP_ENTRY_BYTES = 32,
    VIEWED_NODE_BYTES = sizeof(struct listed_node) + MAP_ENTRY_BYTES + 44,
    VIEWED_PATH_BYTES = 56,
    VIEWED_VALUE_BYTES = sizeof(struct journal_value) + sizeof(struct listed_value) + 24,
    VIEWED_FRAME_BYTES = sizeof(struct journal_frame) + 4 + 2 * (size_t)MAP_ENTRY_BYTES,
    NAMED_CODE_BYTES = 600,

    PROFILE_NODE_BYTES = sizeof(struct profile_node) + 2 * (size_t)MAP_ENTRY_BYTES + 24,
    PARSED_NODE_BYTES = 150, /* In a message, and in the parser that reads it. */
    TEXT_ROW_BYTES = 400,
    ENCODED_CELL_BYTES = 5,
    SENT_CELL_BYTES = 10,
    RANK_VALUE_BYTES = 7, /* Encoded, and for half of the ranks in a message too. */

    /* However many ranks there are, each may bring this many nodes to a record per rank. */
    LEAST_LISTED_NODES = 1000,
};

/* What is counted about a path. The keys of values, which are counted too, are far larger. */
enum { THE_PATH, THE_CODE };

static bool is_new(struct fold_cost *cost, uint64_t subject, uint64_t what) {
    uint64_t key = subject * HASH_MULTIPLIER + what;
    if (map_find(&cost->counted, key) != MAP_NONE)
        return false;

    cost->failed |= !map_add(&cost->counted, key, 0);
    return true;
}

static void add_profile_node(struct fold_cost *cost, uint64_t name_bytes, uint64_t cells) {
    cost->nodes++;
    cost->name_bytes += name_bytes;
    cost->cells += cells;
}

void fold_cost_add_node(struct fold_cost *cost, const struct journal_node *node, uint32_t path) {
    enum { CALLS_AND_TIMES = 4 };
    cost->copy_bytes += node->record.words * 8u + VIEWED_NODE_BYTES;
    if (!is_new(cost, path, THE_PATH))
        return;

    cost->copy_bytes += VIEWED_PATH_BYTES;
    add_profile_node(cost, strlen(node->name), CALLS_AND_TIMES);
}

static uint64_t cells_of(uint32_t keep) {
    const uint32_t one_each = RANKTAP_KEEP_SUM | RANKTAP_KEEP_COUNT | RANKTAP_KEEP_MIN |
                              RANKTAP_KEEP_MAX | RANKTAP_KEEP_MEAN;
    if (keep & (JOURNAL_KEEP_COUNTER | RANKTAP_KEEP_NESTED))
        return 2;

    /* Peers are counted at the node, and at the region around it. */
    return (uint64_t)__builtin_popcount(keep & one_each) + (keep & RANKTAP_KEEP_PEERS ? 2 : 0);
}

void fold_cost_add_value(struct fold_cost *cost, uint64_t key, uint32_t keep, uint32_t path) {
    uint32_t metric = JOURNAL_KEY_METRIC(key), size_class = JOURNAL_KEY_SIZE_CLASS(key);
    cost->copy_bytes += VIEWED_VALUE_BYTES;
    if (keep & RANKTAP_KEEP_MATRIX)
        cost->copy_bytes += 2 * sizeof(struct profile_pair);

    if (keep & RANKTAP_KEEP_BY_PEER && is_new(cost, path, key))
        add_profile_node(cost, 0, cells_of(keep));
    if (is_new(cost, path, JOURNAL_VALUE_KEY(metric, 0, RANKTAP_NO_PEER)))
        cost->cells += cells_of(keep);
    if (keep & RANKTAP_KEEP_SIZES &&
        is_new(cost, path, JOURNAL_VALUE_KEY(metric, size_class + 1, RANKTAP_NO_PEER)))
        cost->cells++;
    if (keep & JOURNAL_KEEP_TIMES_BY_SIZE &&
        is_new(cost, path,
               JOURNAL_VALUE_KEY(metric, size_class + 1, JOURNAL_KEY_PEER_PLUS_ONE(key) - 1)))
        cost->cells += 3;
}

void fold_cost_add_frame(struct fold_cost *cost, uint64_t code, bool outermost) {
    enum { SAMPLED_CELLS = 3, FUNCTION_NAME_BYTES = 32 };
    cost->copy_bytes += VIEWED_FRAME_BYTES;
    if (is_new(cost, code, THE_CODE))
        cost->copy_bytes += NAMED_CODE_BYTES;

    if (cost->shows_callers)
        add_profile_node(cost, FUNCTION_NAME_BYTES, SAMPLED_CELLS);

    /* Each table of stacks has a row for the region too. */
    for (int table = 0; outermost && table < 2; table++)
        add_profile_node(cost, 0, SAMPLED_CELLS);

    /* In the user's stacks, a frame may become a function and a line. */
    for (int row = 0; row < 2 && cost->user_rows < USER_STACKS_ROW_LIMIT; row++) {
        add_profile_node(cost, FUNCTION_NAME_BYTES, SAMPLED_CELLS);
        cost->user_rows++;
    }
}

/* The view has a sum for each, of about the same size. Few of them become rows. */
void fold_cost_add_work_before(struct fold_cost *cost) {
    cost->copy_bytes += 2 * (uint64_t)VIEWED_FRAME_BYTES;
}

void fold_cost_clear(struct fold_cost *cost) {
    map_free(&cost->counted);
    cost->copy_bytes = cost->nodes = cost->cells = cost->name_bytes = 0;
    cost->user_rows = 0;
}

static uint64_t tree_bytes(const struct fold_cost *cost) {
    return cost->nodes * PROFILE_NODE_BYTES + cost->name_bytes;
}

static uint64_t profile_bytes(const struct fold_cost *cost, const struct fold_limits *limits) {
    uint64_t cell_bytes = limits->is_text ? sizeof(struct profile_cell) : ENCODED_CELL_BYTES;
    return tree_bytes(cost) + cost->cells * cell_bytes;
}

/* Other outputs are written a piece at a time. */
static uint64_t output_bytes(const struct fold_cost *cost, const struct fold_limits *limits) {
    return limits->is_text ? cost->nodes * TEXT_ROW_BYTES : 0;
}

static uint64_t own_bytes(const struct fold_cost *cost, const struct fold_limits *limits) {
    /* While it is made, the copy has an index with about as many entries as `counted`. */
    uint64_t folding = cost->copy_bytes + (uint64_t)cost->counted.count * MAP_ENTRY_BYTES;
    uint64_t beside_profile = larger(cost->copy_bytes, output_bytes(cost, limits));
    return larger(folding, profile_bytes(cost, limits) + beside_profile);
}

/* At worst the two profiles of a merge have no name in common. A rank then holds both, and beside
 * them the message that brought the second and the tree that it was read into. */
static uint64_t merge_bytes(const struct fold_cost *cost, const struct fold_limits *limits) {
    uint64_t receiving = cost->nodes * PARSED_NODE_BYTES + 2 * cost->name_bytes +
                         cost->cells * SENT_CELL_BYTES + tree_bytes(cost);
    uint64_t listing = 0;
    if (cost->nodes > LEAST_LISTED_NODES)
        listing = cost->cells * limits->listed_ranks * RANK_VALUE_BYTES;

    return 2 * profile_bytes(cost, limits) + listing +
           larger(receiving, 2 * output_bytes(cost, limits));
}

double fold_cost_share(const struct fold_cost *cost, const struct fold_limits *limits) {
    double share = (double)own_bytes(cost, limits) / (double)larger(limits->own_bytes, 1);
    if (!limits->merge_bytes)
        return share;
    return fmax(share, (double)merge_bytes(cost, limits) / (double)limits->merge_bytes);
}

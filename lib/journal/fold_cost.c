#include "journal/fold_cost.h"

#include <ranktap/mode.h>
#include <string.h>

/* These follow the structures of contents.h, view*.c and profile.h, with their spare room. */
enum {
    MAP_ENTRY_BYTES = 40,
    CELL_BYTES = sizeof(struct profile_cell),
    PROFILE_NODE_BYTES = sizeof(struct profile_node) + 2 * (size_t)MAP_ENTRY_BYTES,
    VIEWED_NODE_BYTES = 120 + MAP_ENTRY_BYTES,
    VIEWED_VALUE_BYTES = sizeof(struct journal_value) + sizeof(struct listed_value),
    VIEWED_FRAME_BYTES = sizeof(struct journal_frame) + 4 + MAP_ENTRY_BYTES,
    TOTAL_BYTES = 56 + MAP_ENTRY_BYTES,
    OUTPUT_ROW_BYTES = 400,
    NAMED_CODE_BYTES = 600,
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

void fold_cost_add_node(struct fold_cost *cost, const struct journal_node *node, uint32_t path) {
    cost->bytes += node->record.words * 8u + VIEWED_NODE_BYTES;
    if (!is_new(cost, path, THE_PATH))
        return;

    /* Once in the view's outline, and once in the profile with its calls and times. */
    uint64_t name_bytes = strlen(node->name) + 1;
    cost->bytes += 2 * (PROFILE_NODE_BYTES + name_bytes) + 4 * (uint64_t)CELL_BYTES;
    cost->paths++;

    if (cost->builds_output)
        cost->bytes += OUTPUT_ROW_BYTES;
    if (cost->repeats_paths) /* Its own name stands in for those above it. */
        cost->bytes += node->depth * name_bytes;
}

static uint64_t cells_of(uint32_t keep) {
    const uint32_t one_each = RANKTAP_KEEP_SUM | RANKTAP_KEEP_COUNT | RANKTAP_KEEP_MIN |
                              RANKTAP_KEEP_MAX | RANKTAP_KEEP_MEAN;
    if (keep & (JOURNAL_KEEP_COUNTER | RANKTAP_KEEP_NESTED))
        return 2;
    return (uint64_t)__builtin_popcount(keep & one_each);
}

void fold_cost_add_value(struct fold_cost *cost, uint64_t key, uint32_t keep, uint32_t path) {
    uint32_t metric = JOURNAL_KEY_METRIC(key), size_class = JOURNAL_KEY_SIZE_CLASS(key);
    cost->bytes += VIEWED_VALUE_BYTES;
    if (keep & RANKTAP_KEEP_MATRIX)
        cost->bytes += 2 * sizeof(struct profile_pair);
    if (keep & RANKTAP_KEEP_BY_PEER && is_new(cost, path, key))
        cost->bytes += PROFILE_NODE_BYTES + TOTAL_BYTES + cells_of(keep) * CELL_BYTES;

    if (is_new(cost, path, JOURNAL_VALUE_KEY(metric, 0, RANKTAP_NO_PEER)))
        cost->bytes += TOTAL_BYTES + cells_of(keep) * CELL_BYTES;
    if (keep & (RANKTAP_KEEP_SIZES | JOURNAL_KEEP_TIMES_BY_SIZE) &&
        is_new(cost, path, JOURNAL_VALUE_KEY(metric, size_class + 1, RANKTAP_NO_PEER)))
        cost->bytes += TOTAL_BYTES + (keep & RANKTAP_KEEP_SIZES ? 1 : 3) * CELL_BYTES;
}

bool fold_cost_add_peer(struct fold_cost *cost, uint64_t key, uint32_t path) {
    uint64_t any_peer = JOURNAL_VALUE_KEY(JOURNAL_KEY_METRIC(key), UINT8_MAX, RANKTAP_NO_PEER);
    if (!JOURNAL_KEY_PEER_PLUS_ONE(key) ||
        !is_new(cost, path, any_peer | JOURNAL_KEY_PEER_PLUS_ONE(key)))
        return false;

    cost->bytes += 2 * (uint64_t)MAP_ENTRY_BYTES;
    if (is_new(cost, path, any_peer))
        cost->bytes += CELL_BYTES + TOTAL_BYTES / 2;
    return true;
}

void fold_cost_add_frame(struct fold_cost *cost, uint64_t code, bool outermost) {
    const uint64_t row_bytes = PROFILE_NODE_BYTES + 3 * (uint64_t)CELL_BYTES;
    cost->bytes += VIEWED_FRAME_BYTES + MAP_ENTRY_BYTES;
    if (is_new(cost, code, THE_CODE))
        cost->bytes += NAMED_CODE_BYTES;

    if (cost->shows_callers) {
        cost->bytes += row_bytes + (cost->builds_output ? row_bytes + OUTPUT_ROW_BYTES : 0);
        cost->paths++;
    }

    if (outermost) /* The table of stacks has a row for its region too. */
        cost->bytes += row_bytes;
}

void fold_cost_clear(struct fold_cost *cost) {
    map_free(&cost->counted);
    cost->bytes = cost->paths = 0;
}

/* An encoded cell is its metric and its form, followed by what that form needs. Integers take seven
 * bits of a byte, and the eighth says that more follow. The bytes never leave the process. */
#include "profile/compact.h"

#include <stdlib.h>
#include <string.h>

enum form {
    ONE_VALUE,            /* Consecutive ranks with one value: the ranks, then the value. */
    ONE_VALUE_SAME_RANKS, /* The same, with the ranks of the cell before. */
    STATISTICS,
    STATISTICS_AND_LIST,
    FORMS,
};

/* A whole number is stored doubled. These odd ones say that a fraction's own bytes follow. */
enum { DOUBLE_FOLLOWS = 1, LONG_DOUBLE_FOLLOWS = 3 };

/* A node counts for this much as it is expanded, since it may yet gain cells. */
enum { LEAST_NODE_BYTES = 1024, MOST_EXPANDED_BYTES = 256 << 10 };

static void put_integer(struct text *bytes, uint64_t value) {
    enum { MOST_BYTES = 10 };
    if (bytes->capacity - bytes->length <= MOST_BYTES && !text_make_room(bytes, MOST_BYTES))
        return;

    uint8_t *digit = (uint8_t *)bytes->bytes + bytes->length;
    for (; value >= 0x80; value >>= 7)
        *digit++ = (uint8_t)(value | 0x80);
    *digit++ = (uint8_t)value;
    bytes->length = (size_t)((char *)digit - bytes->bytes);
}

static uint64_t take_integer(const uint8_t **at) {
    uint64_t value = 0;

    for (unsigned shift = 0;; shift += 7) {
        uint8_t digit = *(*at)++;
        value |= (uint64_t)(digit & 0x7f) << shift;
        if (digit < 0x80)
            return value;
    }
}

static void take_bytes(const uint8_t **at, void *to, size_t count) {
    memcpy(to, *at, count);
    *at += count;
}

static void put_number(struct text *bytes, profile_number value) {
    double rounded = (double)value;

    /* The first test spares most numbers a slow conversion from long double. */
    if (rounded >= 0 && rounded < 0x1p63 && (int64_t)rounded == value) {
        put_integer(bytes, 2 * (uint64_t)(int64_t)rounded);
    } else if (value < 0x1p63 && profile_is_whole(value)) {
        put_integer(bytes, 2 * (uint64_t)value);
    } else if (rounded == value) {
        put_integer(bytes, DOUBLE_FOLLOWS);
        text_add_bytes(bytes, &rounded, sizeof rounded);
    } else {
        put_integer(bytes, LONG_DOUBLE_FOLLOWS);
        text_add_bytes(bytes, &value, sizeof value);
    }
}

static profile_number take_number(const uint8_t **at) {
    uint64_t first = take_integer(at);

    if (first == DOUBLE_FOLLOWS) {
        double value;
        take_bytes(at, &value, sizeof value);
        return value;
    }
    if (first == LONG_DOUBLE_FOLLOWS) {
        profile_number value;
        take_bytes(at, &value, sizeof value);
        return value;
    }
    return first >> 1;
}

static bool has_one_value(const struct profile_cell *cell) {
    return !cell->list && cell->min == cell->max && cell->sum == cell->min * cell->ranks &&
           cell->deviation == 0 && cell->min_rank == cell->max_rank;
}

static enum form form_of(const struct profile_cell *cell, const struct profile_cell *before) {
    if (!has_one_value(cell))
        return cell->list ? STATISTICS_AND_LIST : STATISTICS;
    if (before && before->ranks == cell->ranks && before->min_rank == cell->min_rank)
        return ONE_VALUE_SAME_RANKS;
    return ONE_VALUE;
}

/* Each rank is stored as its distance from the one before, which wraps if they are out of order. */
static void put_list(struct text *bytes, const struct profile_cell *cell) {
    uint32_t previous_rank = 0;

    for (uint32_t i = 0; i < cell->ranks; i++) {
        struct rank_value entry = list_entry_read(cell->list[i]);
        put_integer(bytes, entry.rank - previous_rank);
        put_number(bytes, entry.value);
        previous_rank = entry.rank;
    }
}

static bool take_list(const uint8_t **at, struct profile_cell *cell) {
    uint32_t rank = 0;
    cell->list = reallocarray(NULL, list_room_for(cell->ranks), sizeof *cell->list);
    if (!cell->list)
        return false;

    for (uint32_t i = 0; i < cell->ranks; i++) {
        rank += (uint32_t)take_integer(at);
        cell->list[i] = list_entry_make((struct rank_value){take_number(at), rank});
    }
    return true;
}

static void put_cell(struct text *bytes, const struct profile_cell *cell,
                     const struct profile_cell *before) {
    enum form form = form_of(cell, before);
    put_integer(bytes, (2 * (uint64_t)cell->metric + cell->uniform) * FORMS + form);

    if (form != ONE_VALUE_SAME_RANKS) {
        put_integer(bytes, cell->ranks);
        put_integer(bytes, cell->min_rank);
    }
    put_number(bytes, cell->min);

    if (form >= STATISTICS) {
        put_integer(bytes, cell->max_rank);
        put_number(bytes, cell->max);
        put_number(bytes, cell->sum);
        put_number(bytes, cell->deviation);
    }
    if (form == STATISTICS_AND_LIST)
        put_list(bytes, cell);
}

/* `cell` comes with the ranks of the cell before. Returns false if memory runs out. */
static bool take_cell(const uint8_t **at, struct profile_cell *cell) {
    uint64_t head = take_integer(at);
    enum form form = head % FORMS;
    cell->uniform = head / FORMS % 2;
    cell->metric = (uint32_t)(head / FORMS / 2);

    if (form != ONE_VALUE_SAME_RANKS) {
        cell->ranks = (uint32_t)take_integer(at);
        cell->min_rank = (uint32_t)take_integer(at);
    }
    cell->min = take_number(at);

    if (form < STATISTICS) {
        cell->max_rank = cell->min_rank;
        cell->max = cell->min;
        cell->sum = cell->min * cell->ranks;
        return true;
    }

    cell->max_rank = (uint32_t)take_integer(at);
    cell->max = take_number(at);
    cell->sum = take_number(at);
    cell->deviation = (double)take_number(at);
    return form == STATISTICS || take_list(at, cell);
}

/* Without memory for the encoded cells, the expanded ones stay. */
static void encode(struct profile_node *node, struct text *bytes) {
    const struct profile_cell *cells = node->cells.items;
    uint32_t count = node->cells.count;
    if (node->cells.is_encoded || !count)
        return;

    text_truncate(bytes, 0);
    for (uint32_t i = 0; i < count; i++)
        put_cell(bytes, &cells[i], i ? &cells[i - 1] : NULL);

    uint8_t *encoded = bytes->failed ? NULL : malloc(bytes->length);
    if (!encoded)
        return;

    cells_free(node);
    node->cells.encoded = memcpy(encoded, bytes->bytes, bytes->length);
    node->cells.count = count;
    node->cells.room = (uint32_t)bytes->length;
    node->cells.is_encoded = true;
}

/* `cells` are zeroed. Returns false if memory runs out. */
static bool take_cells(const uint8_t *at, struct profile_cell *cells, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        if (i > 0) {
            cells[i].ranks = cells[i - 1].ranks;
            cells[i].min_rank = cells[i - 1].min_rank;
        }
        if (!take_cell(&at, &cells[i]))
            return false;
    }
    return true;
}

void compact_decode(struct profile *profile, uint32_t node) {
    struct profile_node *owner = &profile->nodes.items[node];
    uint32_t count = owner->cells.count;
    struct profile_cell *cells = calloc(count, sizeof *cells);
    bool is_whole = cells && take_cells(owner->cells.encoded, cells, count);
    free(owner->cells.encoded);

    owner->cells.items = cells;
    owner->cells.count = owner->cells.room = cells ? count : 0;
    owner->cells.is_encoded = false;
    if (!is_whole) {
        cells_free(owner);
        profile->failed = true;
    }
    compact_note_expanded(profile, node);
}

const struct profile_cell *profile_peek(const struct profile *profile, uint32_t node,
                                        cell_buffer *buffer, uint32_t *count) {
    const struct profile_node *owner = &profile->nodes.items[node];
    *count = owner->cells.count;

    /* Lists of ranks' values would need memory of their own. */
    if (owner->cells.is_encoded && !profile->has_rank_values) {
        for (buffer->count = 0; buffer->count < *count && ARRAY_ADD(*buffer);) {
        }
        if (buffer->count == *count && take_cells(owner->cells.encoded, buffer->items, *count))
            return buffer->items;
    }

    owner = profile_expand(profile, node);
    *count = owner->cells.count;
    return owner->cells.items;
}

void compact_note_expanded(struct profile *profile, uint32_t node) {
    struct compaction *compaction = &profile->compaction;
    uint32_t *slot = compaction->enabled ? ARRAY_ADD(compaction->expanded) : NULL;
    if (!slot)
        return;

    *slot = node;
    compaction->expanded_bytes += LEAST_NODE_BYTES + cells_bytes(&profile->nodes.items[node]);
}

void profile_compact(const struct profile *profile) {
    struct compaction *compaction = (struct compaction *)&profile->compaction;
    struct text bytes = {0};
    if (compaction->expanded_bytes < MOST_EXPANDED_BYTES)
        return;

    for (uint32_t i = 0; i < compaction->expanded.count; i++)
        encode(&profile->nodes.items[compaction->expanded.items[i]], &bytes);

    compaction->expanded.count = 0;
    compaction->expanded_bytes = 0;
    text_free(&bytes);
}

uint64_t cells_bytes(const struct profile_node *node) {
    if (node->cells.is_encoded)
        return node->cells.room;

    uint64_t bytes = node->cells.room * sizeof(struct profile_cell);
    for (uint32_t i = 0; i < node->cells.count; i++) {
        if (node->cells.items[i].list)
            bytes += list_room_for(node->cells.items[i].ranks) * sizeof(struct list_entry);
    }
    return bytes;
}

void cells_free(struct profile_node *node) {
    for (uint32_t i = 0; !node->cells.is_encoded && i < node->cells.count; i++) {
        if (node->cells.items[i].list) /* Few have one in a large job, so this spares a call. */
            free(node->cells.items[i].list);
    }

    free(node->cells.items);
    memset(&node->cells, 0, sizeof node->cells);
}

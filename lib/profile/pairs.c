#include "profile/pairs.h"

#include <stdlib.h>
#include <string.h>

enum { SHORT_ROW = 128 };

static int compare_pairs(const void *left, const void *right) {
    const struct profile_pair *a = left, *b = right;
    return a->from != b->from ? COMPARE(a->from, b->from) : COMPARE(a->to, b->to);
}

/* By insertion, since a row is mostly two short runs that are each in order. */
static void sort_row(struct profile_pair *row, uint32_t count) {
    for (uint32_t i = 1; i < count; i++) {
        if (row[i - 1].to <= row[i].to)
            continue;

        if (i > SHORT_ROW) {
            array_sort(row, count, sizeof *row, compare_pairs);
            return;
        }

        struct profile_pair moved = row[i];
        uint32_t place = i;
        for (; place && row[place - 1].to > moved.to; place--)
            row[place] = row[place - 1];

        row[place] = moved;
    }
}

static void join_blocks(struct profile *profile) {
    struct profile_pair *pairs = profile->pairs.items;
    uint32_t count = profile->pairs.count, mask = ~(profile->pair_block - 1), kept = 0;
    bool rows_in_order = true; /* As they are when ranks merge. */

    for (uint32_t i = 0; i < count; i++) {
        pairs[i].from &= mask;
        pairs[i].to &= mask;
        rows_in_order &= !i || pairs[i - 1].from <= pairs[i].from;
    }

    if (!rows_in_order)
        ARRAY_SORT(profile->pairs, compare_pairs);

    for (uint32_t start = 0, end = 0; start < count; start = end) {
        while (end < count && pairs[end].from == pairs[start].from)
            end++;
        sort_row(pairs + start, end - start);
    }

    for (uint32_t i = 0; i < count; i++) {
        if (kept && pairs[kept - 1].from == pairs[i].from && pairs[kept - 1].to == pairs[i].to) {
            pairs[kept - 1].messages += pairs[i].messages;
            pairs[kept - 1].bytes += pairs[i].bytes;
        } else {
            pairs[kept++] = pairs[i];
        }
    }

    profile->pairs.count = kept;
}

void pairs_apply_budget(struct profile *profile) {
    join_blocks(profile);
    while (profile->pairs.count > PROFILE_PAIR_BUDGET) {
        profile->pair_block *= 2;
        join_blocks(profile);
    }
}

static bool make_room(struct profile *profile, uint32_t count) {
    if (count <= profile->pairs.room)
        return true;

    uint32_t room = count + profile->pairs.count / 2;
    struct profile_pair *pairs = reallocarray(profile->pairs.items, room, sizeof *pairs);
    if (!pairs)
        return false;

    profile->pairs.items = pairs;
    profile->pairs.room = room;
    return true;
}

void pairs_merge(struct profile *into, const struct profile *from) {
    if (!make_room(into, into->pairs.count + from->pairs.count)) {
        into->failed = true;
    } else if (from->pairs.count) {
        memcpy(into->pairs.items + into->pairs.count, from->pairs.items,
               from->pairs.count * sizeof *from->pairs.items);
        into->pairs.count += from->pairs.count;
    }

    if (from->pair_block > into->pair_block)
        into->pair_block = from->pair_block;
    if (into->pairs.count > 2 * PROFILE_PAIR_BUDGET)
        pairs_apply_budget(into);
}

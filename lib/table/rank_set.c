#include "table/rank_set.h"

#include <stdlib.h>

void rank_set_add(struct rank_set *set, uint32_t first, uint32_t last) {
    struct rank_range *range = set->count ? &set->ranges.items[set->ranges.count - 1] : NULL;
    if (range && last <= range->last)
        return;

    if (!range || first != range->last + 1) {
        range = ARRAY_ADD(set->ranges);
        if (!range) {
            set->failed = true;
            return;
        }
        range->first = first;
    }

    range->last = last;
    set->count += last - first + 1;
}

void rank_set_add_all(struct rank_set *set, const struct rank_set *from) {
    for (uint32_t i = 0; i < from->ranges.count; i++)
        rank_set_add(set, from->ranges.items[i].first, from->ranges.items[i].last);
}

static int compare_to_range(const void *rank_item, const void *range_item) {
    const struct rank_range *range = range_item;
    uint32_t rank = *(const uint32_t *)rank_item;
    return (rank > range->last) - (rank < range->first);
}

bool rank_set_has(const struct rank_set *set, uint32_t rank) {
    return set->count && bsearch(&rank, set->ranges.items, set->ranges.count,
                                 sizeof *set->ranges.items, compare_to_range);
}

void rank_set_free(struct rank_set *set) {
    free(set->ranges.items);
    *set = (struct rank_set){0};
}

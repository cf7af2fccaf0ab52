#include "modes/ga/report/arrays.h"

#include "modes/ga/names.h"

#include <math.h>
#include <stdlib.h>

struct array_owner array_owner_at(const struct summary *summary, uint32_t node) {
    uint32_t size = summary->profile->size;
    if (profile_is_others(summary->profile, node))
        return (struct array_owner){0};

    uint32_t first = (uint32_t)strtoul(summary->profile->nodes.items[node].name, NULL, 10);
    uint32_t last = first;
    if (first < size) {
        uint32_t end = first + GA_OWNER_BLOCK(size);
        last = (end < size ? end : size) - 1;
    }

    return (struct array_owner){first, last,
                                summary_total(summary, node, GA_LOCAL_BYTES) +
                                    summary_total(summary, node, GA_REMOTE_BYTES)};
}

static struct array_use use_of(const struct summary *summary, uint32_t row) {
    const struct profile_node *nodes = summary->profile->nodes.items;
    struct array_use use = {.row = row,
                            .name = nodes[row].name,
                            .operations = summary_total(summary, row, GA_OPERATIONS),
                            .timed = summary_total(summary, row, GA_LATENCY ".count"),
                            .local_bytes = summary_total(summary, row, GA_LOCAL_BYTES),
                            .remote_bytes = summary_total(summary, row, GA_REMOTE_BYTES),
                            .wait_ns = summary_total(summary, row, GA_WAIT)};

    use.latency_ns = use.timed > 0 ? summary_total(summary, row, GA_LATENCY) / use.timed : NAN;
    use.time_ns = use.latency_ns * use.operations + use.wait_ns;

    for (uint32_t node = nodes[row].first_child; node != PROFILE_NONE;
         node = nodes[node].next_sibling) {
        struct array_owner owner = array_owner_at(summary, node);
        if (owner.bytes > use.busiest.bytes)
            use.busiest = owner;
    }

    return use;
}

static int compare_uses(const void *left_item, const void *right_item) {
    const struct array_use *left = left_item, *right = right_item;
    int by_time = COMPARE(spread_or_zero(right->time_ns), spread_or_zero(left->time_ns));
    return by_time ? by_time : COMPARE(left->row, right->row);
}

bool arrays_list(array_uses *uses, const struct summary *summary) {
    const struct profile_node *nodes = summary->profile->nodes.items;
    uint32_t table = profile_find_table(summary->profile, GA_ARRAY);
    *uses = (array_uses){0};
    if (table == PROFILE_NONE)
        return true;

    for (uint32_t row = nodes[table].first_child; row != PROFILE_NONE;
         row = nodes[row].next_sibling) {
        struct array_use use = use_of(summary, row);
        if (!(use.operations > 0))
            continue;

        struct array_use *listed = ARRAY_ADD(*uses);
        if (!listed)
            return false;
        *listed = use;
    }

    ARRAY_SORT(*uses, compare_uses);
    return true;
}

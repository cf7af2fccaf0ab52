#include "journal/view_values.h"

#include "base/clock.h"

#include <ranktap/mode.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A node's values of one metric, over all threads. Each size class has a total of its own. */
struct total {
    uint32_t node, metric, size_class_plus_one;
    uint64_t count, sum, min, max, peers;
    uint64_t beneath; /* The children's inclusive sums, for counters. */
};

struct totals {
    struct profile *profile;
    const struct journal_header *header;
    const struct channel_notes *notes;
    ARRAY(struct total) all;
    struct map index, seen_peers;
    struct text name;
    struct total dropped; /* Takes what memory had no room for. */
};

/* Nodes fit in 27 bits, metrics in 11 and ranks in 25. */
static uint64_t key_of(uint32_t node, uint32_t metric, uint32_t detail) {
    return (uint64_t)node << 37 | (uint64_t)metric << 26 | detail;
}

static struct total *total_of(struct totals *totals, uint32_t node, uint32_t metric,
                              uint32_t size_class_plus_one) {
    uint64_t key = key_of(node, metric, size_class_plus_one);
    uint32_t found = map_find(&totals->index, key);
    if (found != MAP_NONE)
        return &totals->all.items[found];

    struct total *total = ARRAY_ADD(totals->all);
    if (!total || !map_add(&totals->index, key, totals->all.count - 1)) {
        totals->profile->failed = true;
        return &totals->dropped;
    }

    *total = (struct total){node, metric, size_class_plus_one, .min = UINT64_MAX};
    return total;
}

static bool is_table_row(const struct profile *profile, uint32_t node) {
    const struct profile_node *nodes = profile->nodes.items;
    return nodes[node].depth == 2 && nodes[nodes[node].parent].parent == PROFILE_TABLES;
}

static void add_peer(struct totals *totals, uint32_t node, uint32_t metric, uint32_t peer) {
    const struct profile_node *nodes = totals->profile->nodes.items;

    /* A function's row stands alone; in the call tree, a peer counts for every ancestor too. */
    bool is_row = is_table_row(totals->profile, node);
    for (; node != PROFILE_NONE; node = is_row ? PROFILE_NONE : nodes[node].parent) {
        uint64_t key = key_of(node, metric, peer);
        if (map_find(&totals->seen_peers, key) != MAP_NONE)
            return;
        totals->profile->failed |= !map_add(&totals->seen_peers, key, 0);
        total_of(totals, node, metric, 0)->peers++;
    }
}

static bool has_peer(const struct totals *totals, const struct journal_value *value) {
    return JOURNAL_KEY_PEER_PLUS_ONE(value->record.key) - 1 < totals->header->size;
}

static void add_to_total(struct total *total, const struct journal_value *value) {
    total->count += value->count;
    total->sum += value->sum;
    total->min = value->min < total->min ? value->min : total->min;
    total->max = value->max > total->max ? value->max : total->max;
}

static void add_value(struct totals *totals, uint32_t node, uint32_t metric,
                      const struct journal_value *value) {
    uint32_t keep = totals->notes->metrics.items[metric].keep;
    add_to_total(total_of(totals, node, metric, 0), value);
    if (keep & (RANKTAP_KEEP_SIZES | JOURNAL_KEEP_TIMES_BY_SIZE))
        add_to_total(total_of(totals, node, metric, JOURNAL_KEY_SIZE_CLASS(value->record.key) + 1),
                     value);

    if (keep & RANKTAP_KEEP_PEERS && has_peer(totals, value))
        add_peer(totals, node, metric, JOURNAL_KEY_PEER_PLUS_ONE(value->record.key) - 1);
}

/* Threads are numbered as in positions: the lead is 0. */
static uint32_t thread_row(struct totals *totals, uint32_t thread) {
    uint32_t lead = totals->header->lead_thread;
    char name[16];
    snprintf(name, sizeof name, "%u", thread == lead ? 0 : thread - (thread > lead));
    return profile_node(totals->profile, profile_table(totals->profile, TABLE_THREADS), "", name);
}

static void add_to_peer_row(struct totals *totals, uint32_t row, uint32_t metric,
                            const struct journal_value *value) {
    char name[16];
    snprintf(name, sizeof name, "%u", JOURNAL_KEY_PEER_PLUS_ONE(value->record.key) - 1);
    uint32_t child = profile_node(totals->profile, row, "", name);
    if (child != PROFILE_NONE)
        add_value(totals, child, metric, value);
}

static void collect(struct totals *totals, const struct journal_contents *contents,
                    const struct destination *destinations) {
    struct map declared = {0};
    for (uint32_t i = 0; i < totals->notes->metrics.count; i++)
        totals->profile->failed |= !map_add(&declared, totals->notes->metrics.items[i].id, i);

    for (uint32_t i = 0; i < contents->values.count; i++) {
        const struct journal_value *value = contents->values.items[i].value;
        const struct destination *to = &destinations[contents->values.items[i].node];
        uint32_t metric = map_find(&declared, JOURNAL_KEY_METRIC(value->record.key));
        if (metric == MAP_NONE || to->node == PROFILE_NONE || !value->count)
            continue;

        uint32_t keep = totals->notes->metrics.items[metric].keep;
        if (!to->hidden || keep & RANKTAP_KEEP_HIDDEN)
            add_value(totals, to->node, metric, value);
        if (to->function != PROFILE_NONE && !(keep & JOURNAL_KEEP_COUNTER))
            add_value(totals, to->function, metric, value);
        if (to->function != PROFILE_NONE && keep & RANKTAP_KEEP_BY_PEER && has_peer(totals, value))
            add_to_peer_row(totals, to->function, metric, value);

        uint32_t row =
            keep & JOURNAL_KEEP_COUNTER
                ? thread_row(totals, contents->nodes.items[contents->values.items[i].node].thread)
                : PROFILE_NONE;
        if (row != PROFILE_NONE)
            add_value(totals, row, metric, value);

        if (keep & RANKTAP_KEEP_MATRIX && has_peer(totals, value))
            profile_add_pair(totals->profile, &(struct profile_pair){
                                                  totals->header->rank,
                                                  JOURNAL_KEY_PEER_PLUS_ONE(value->record.key) - 1,
                                                  value->count, value->sum});
    }

    map_free(&declared);
}

/* Counters are recorded as each node's own share. Children follow their parents in the array. */
static void roll_up_counter(struct totals *totals, uint32_t metric) {
    if (!totals->all.items)
        return;

    for (uint32_t node = totals->profile->nodes.count; node-- > PROFILE_TABLES + 1;) {
        uint32_t found = map_find(&totals->index, key_of(node, metric, 0));
        if (found == MAP_NONE || is_table_row(totals->profile, node))
            continue;
        uint64_t inclusive = totals->all.items[found].sum + totals->all.items[found].beneath;
        total_of(totals, totals->profile->nodes.items[node].parent, metric, 0)->beneath +=
            inclusive;
    }
}

static bool in_ticks(const struct declared_metric *metric) {
    return strcmp(metric->unit, RANKTAP_TICKS) == 0;
}

static uint32_t derived_metric(struct totals *totals, const struct declared_metric *metric,
                               const char *suffix, bool is_count) {
    text_truncate(&totals->name, 0);
    text_add(&totals->name, metric->name);
    text_add(&totals->name, suffix);
    return profile_metric(totals->profile, text_string(&totals->name),
                          is_count           ? "count"
                          : in_ticks(metric) ? "ns"
                                             : metric->unit);
}

static void warn_of_clash(struct totals *totals, uint32_t number) {
    struct error words;
    error_format(&words, "two metrics are named '%.200s', so values of the second are left out",
                 totals->profile->metrics.items[number].name);
    profile_add_warning(totals->profile, &(struct profile_warning){.text = words.text});
}

static void store(struct totals *totals, const struct total *total, const char *suffix,
                  bool is_count, uint64_t value, uint64_t divisor) {
    const struct declared_metric *metric = &totals->notes->metrics.items[total->metric];
    if (!is_count && in_ticks(metric))
        value = clock_ticks_to_ns(value, totals->header->rate);

    uint32_t number = derived_metric(totals, metric, suffix, is_count);
    if (profile_find_cell(totals->profile, total->node, number))
        warn_of_clash(totals, number);
    else
        profile_add_value(totals->profile, total->node, number, totals->header->rank,
                          (profile_number)value / divisor);
}

static void store_class(struct totals *totals, const struct total *total, const char *what,
                        bool is_count, uint64_t value) {
    char suffix[32];
    snprintf(suffix, sizeof suffix, ".%s.%u", what, total->size_class_plus_one - 1);
    store(totals, total, suffix, is_count, value, 1);
}

static void store_total(struct totals *totals, const struct total *total) {
    uint32_t keep = totals->notes->metrics.items[total->metric].keep;
    if (total->size_class_plus_one && keep & JOURNAL_KEEP_TIMES_BY_SIZE) {
        store_class(totals, total, "calls", true, total->count);
        store_class(totals, total, "time", false, total->sum);
        store_class(totals, total, "fastest", false, total->min);
        return;
    }

    if (total->size_class_plus_one) {
        store_class(totals, total, "size", true, total->count);
        return;
    }

    if (keep & (JOURNAL_KEEP_COUNTER | RANKTAP_KEEP_NESTED)) {
        store(totals, total, "", false, total->sum + total->beneath, 1);
        store(totals, total, ".self", false, total->sum, 1);
        return;
    }

    if (total->peers)
        store(totals, total, ".peers", true, total->peers, 1);
    if (!total->count)
        return;
    if (keep & RANKTAP_KEEP_SUM)
        store(totals, total, "", false, total->sum, 1);

    if (keep & RANKTAP_KEEP_COUNT)
        store(totals, total, ".count", true, total->count, 1);
    if (keep & RANKTAP_KEEP_MIN)
        store(totals, total, ".min", false, total->min, 1);
    if (keep & RANKTAP_KEEP_MAX)
        store(totals, total, ".max", false, total->max, 1);

    if (keep & RANKTAP_KEEP_MEAN)
        store(totals, total, ".mean", false, total->sum, total->count);
}

void view_add_values(struct profile *profile, const struct journal_contents *contents,
                     const struct channel_notes *notes, const struct destination *destinations) {
    struct totals totals = {.profile = profile, .header = &contents->header, .notes = notes};
    collect(&totals, contents, destinations);

    for (uint32_t i = 0; i < notes->metrics.count; i++) {
        const struct declared_metric *metric = &notes->metrics.items[i];
        /* Declared even with no values: that tells "none" from "not measured". */
        if (metric->keep & (RANKTAP_KEEP_SUM | JOURNAL_KEEP_COUNTER | RANKTAP_KEEP_NESTED))
            derived_metric(&totals, metric, "", false);
        if (metric->keep & (JOURNAL_KEEP_COUNTER | RANKTAP_KEEP_NESTED))
            roll_up_counter(&totals, i);
    }

    map_free(&totals.index); /* Now, so that the cells can take their place. */
    map_free(&totals.seen_peers);

    for (uint32_t i = 0; i < totals.all.count; i++)
        store_total(&totals, &totals.all.items[i]);

    profile->failed |= totals.name.failed;
    free(totals.all.items);
    text_free(&totals.name);
}

/* Values are totalled one metric at a time, and each total goes straight into the profile, so
 * little memory is needed beside that. */
#include "journal/view_values.h"

#include "base/clock.h"
#include "journal/real_values.h"
#include "profile/stacks.h"
#include "profile/unknown.h"
#include "profile/wait_classes.h"

#include <math.h>
#include <ranktap/mode.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    KEEP_BY_SIZE = RANKTAP_KEEP_SIZES | JOURNAL_KEEP_TIMES_BY_SIZE,
    KEEP_INCLUSIVE = RANKTAP_KEEP_NESTED | JOURNAL_KEEP_COUNTER,
};

/* One of the journal's values, and a node of the profile that it counts for. */
struct term {
    uint32_t node, value;
};

struct total {
    uint64_t count, sum, min, max;
};

struct totals {
    struct profile *profile;
    const struct journal_contents *contents;
    const struct destination *destinations;
    const struct declared_metric *metric; /* The one being totalled. */
    ARRAY(struct term) terms;             /* Of that metric. */
    struct text name;
    bool has_unknown;
};

static const struct journal_value *value_of(const struct totals *totals, struct term term) {
    return totals->contents->values.items[term.value].value;
}

static uint32_t size_class_of(const struct totals *totals, struct term term) {
    uint64_t key = value_of(totals, term)->record.key;
    if (totals->metric->keep & JOURNAL_KEEP_TIMES_BY_SIZE)
        return wait_class(JOURNAL_KEY_SIZE_CLASS(key), JOURNAL_KEY_PEER_PLUS_ONE(key));
    return JOURNAL_KEY_SIZE_CLASS(key);
}

/* PROFILE_NONE if the value has no peer among the job's ranks. */
static uint32_t peer_of(const struct totals *totals, const struct journal_value *value) {
    uint32_t peer = JOURNAL_KEY_PEER_PLUS_ONE(value->record.key) - 1;
    return peer < totals->contents->header.size ? peer : PROFILE_NONE;
}

static bool is_table_row(const struct profile *profile, uint32_t node) {
    const struct profile_node *nodes = profile->nodes.items;
    return nodes[node].depth == 2 && nodes[nodes[node].parent].parent == PROFILE_TABLES;
}

/* The node whose inclusive values hold this one's. A table's row stands alone. */
static uint32_t including_node(const struct profile *profile, uint32_t node) {
    return is_table_row(profile, node) ? PROFILE_NONE : profile->nodes.items[node].parent;
}

static void add_term(struct totals *totals, uint32_t node, uint32_t value) {
    if (node == PROFILE_NONE)
        return;

    struct term *term = ARRAY_ADD(totals->terms);
    if (term)
        *term = (struct term){node, value};
    else
        totals->profile->failed = true;
}

static uint32_t numbered_row(struct profile *profile, uint32_t parent, uint32_t number) {
    char name[16];
    snprintf(name, sizeof name, "%u", number);
    return profile_node(profile, parent, "", name);
}

/* Threads are numbered as in positions: the lead is 0. */
static uint32_t thread_row(struct totals *totals, uint32_t thread) {
    uint32_t lead = totals->contents->header.lead_thread;
    return numbered_row(totals->profile, profile_table(totals->profile, TABLE_THREADS),
                        thread == lead ? 0 : thread - (thread > lead));
}

static void add_terms_of(struct totals *totals, uint32_t value) {
    const struct journal_contents *contents = totals->contents;
    const struct listed_value *listed = &contents->values.items[value];
    const struct destination *to = &totals->destinations[listed->node];
    uint32_t keep = totals->metric->keep, peer = peer_of(totals, listed->value);
    if (to->node == PROFILE_NONE || !listed->value->count)
        return;

    if ((!to->hidden || keep & RANKTAP_KEEP_HIDDEN) && !(keep & JOURNAL_KEEP_ROWS_ONLY))
        add_term(totals, to->node, value);

    /* What is credited to an MPI call, such as a GPU's copy, is no figure of that function. */
    if (contents->nodes.items[listed->node].node->record.type == JOURNAL_LINK &&
        listed->value->max != JOURNAL_ALL_UNKNOWN)
        return;

    if (to->site)
        add_term(totals, to->site, value);
    if (keep & JOURNAL_KEEP_COUNTER)
        add_term(totals, thread_row(totals, contents->nodes.items[listed->node].thread), value);
    else
        add_term(totals, to->function, value);

    if (keep & RANKTAP_KEEP_BY_PEER && peer != PROFILE_NONE)
        add_term(totals, numbered_row(totals->profile, to->function, peer), value);
    if (keep & RANKTAP_KEEP_MATRIX && peer != PROFILE_NONE)
        profile_add_pair(totals->profile,
                         &(struct profile_pair){contents->header.rank, peer, listed->value->count,
                                                listed->value->sum});
}

static bool in_ticks(const struct declared_metric *metric) {
    return strcmp(metric->unit, RANKTAP_TICKS) == 0;
}

/* The profile's metric that has the name of the one being totalled, and then `suffix`. */
static uint32_t derived_metric(struct totals *totals, const char *suffix, bool is_count) {
    const char *unit = in_ticks(totals->metric) ? "ns" : totals->metric->unit;

    text_truncate(&totals->name, 0);
    text_add(&totals->name, totals->metric->name);
    text_add(&totals->name, suffix);
    return profile_metric(totals->profile, text_string(&totals->name), is_count ? "count" : unit);
}

static void store(struct totals *totals, uint32_t node, uint32_t metric, profile_number value) {
    struct profile *profile = totals->profile;

    if (profile_find_cell(profile, node, metric)) {
        struct error words;
        error_format(&words, "two metrics are named '%.200s', so values of the second are left out",
                     profile->metrics.items[metric].name);
        profile_add_warning(profile, &(struct profile_warning){.text = words.text});
    } else {
        profile_add_value(profile, node, metric, totals->contents->header.rank, value);
    }
    profile_compact(profile);
}

static uint64_t in_unit(const struct totals *totals, uint64_t amount) {
    return in_ticks(totals->metric) ? clock_ticks_to_ns(amount, totals->contents->header.rate)
                                    : amount;
}

static void store_count(struct totals *totals, uint32_t node, const char *suffix, uint64_t count) {
    store(totals, node, derived_metric(totals, suffix, true), count);
}

static void store_amount(struct totals *totals, uint32_t node, const char *suffix,
                         uint64_t amount) {
    store(totals, node, derived_metric(totals, suffix, false), in_unit(totals, amount));
}

static void mark_unknown(struct totals *totals, uint32_t node, uint32_t unknown) {
    static const struct {
        uint32_t keep;
        const char *suffix;
    } marks[] = {{RANKTAP_KEEP_SUM, METRIC_UNKNOWN_SUFFIX},
                 {RANKTAP_KEEP_COUNT, ".count" METRIC_UNKNOWN_SUFFIX},
                 {RANKTAP_KEEP_MIN, ".min" METRIC_UNKNOWN_SUFFIX},
                 {RANKTAP_KEEP_MAX, ".max" METRIC_UNKNOWN_SUFFIX},
                 {RANKTAP_KEEP_MEAN, ".mean" METRIC_UNKNOWN_SUFFIX}};

    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        if (unknown & marks[i].keep)
            store_count(totals, node, marks[i].suffix, 1);
    }

    const char *text = "an operation failed after it was counted, so some figures that it was part "
                       "of, such as the greatest size, are left out";
    if (!totals->has_unknown)
        profile_add_warning(totals->profile,
                            &(struct profile_warning){text, totals->contents->header.rank, 1});
    totals->has_unknown = true;
}

/* What of the metric's `keep` a failed operation has made unknown. */
static uint32_t unknown_of(uint32_t keep, const struct total *total) {
    enum { EXTREMES = RANKTAP_KEEP_MIN | RANKTAP_KEEP_MAX };
    if (total->max == JOURNAL_ALL_UNKNOWN && keep & EXTREMES)
        return keep;
    return total->max == JOURNAL_EXTREMES_UNKNOWN ? keep & EXTREMES : 0;
}

static void store_total(struct totals *totals, uint32_t node, const struct total *total) {
    uint32_t unknown = unknown_of(totals->metric->keep, total);
    uint32_t keep = totals->metric->keep & ~unknown;
    if (unknown)
        mark_unknown(totals, node, unknown);

    if (keep & RANKTAP_KEEP_SUM)
        store_amount(totals, node, "", total->sum);
    if (keep & RANKTAP_KEEP_COUNT)
        store_count(totals, node, ".count", total->count);
    if (keep & RANKTAP_KEEP_MIN)
        store_amount(totals, node, ".min", total->min);
    if (keep & RANKTAP_KEEP_MAX)
        store_amount(totals, node, ".max", total->max);
    if (keep & RANKTAP_KEEP_MEAN && total->count)
        store(totals, node, derived_metric(totals, ".mean", false),
              (profile_number)in_unit(totals, total->sum) / total->count);
}

static void store_real(struct totals *totals, uint32_t node, const char *suffix, double value) {
    if (fabs(value) <= PROFILE_VALUE_LIMIT)
        store(totals, node, derived_metric(totals, suffix, false), value);
}

static void store_real_total(struct totals *totals, uint32_t node, const struct total *total) {
    uint32_t keep = totals->metric->keep;

    if (keep & RANKTAP_KEEP_SUM)
        store_real(totals, node, "", real_value_read(total->sum));
    if (keep & RANKTAP_KEEP_MIN)
        store_real(totals, node, ".min", real_value_read(total->min));
    if (keep & RANKTAP_KEEP_MAX)
        store_real(totals, node, ".max", real_value_read(total->max));
    if (keep & RANKTAP_KEEP_MEAN)
        store_real(totals, node, ".mean", real_value_read(total->sum) / (double)total->count);
}

static void store_size_class(struct totals *totals, uint32_t node, uint32_t size_class,
                             const struct total *total) {
    char suffix[32];

    if (!(totals->metric->keep & JOURNAL_KEEP_TIMES_BY_SIZE)) {
        snprintf(suffix, sizeof suffix, ".size.%u", size_class);
        store_count(totals, node, suffix, total->count);
        return;
    }

    snprintf(suffix, sizeof suffix, ".calls.%u", size_class);
    store_count(totals, node, suffix, total->count);
    snprintf(suffix, sizeof suffix, ".time.%u", size_class);
    store_amount(totals, node, suffix, total->sum);

    /* Only the coarse clock may have timed this size, and it knows no fastest call. */
    bool has_fastest = total->min != UINT64_MAX || !total->count;
    snprintf(suffix, sizeof suffix, ".fastest.%u", size_class);
    store_amount(totals, node, suffix, has_fastest ? total->min : total->sum / total->count);
}

static int compare_node_and_size(const void *left, const void *right, void *totals) {
    const struct term *a = left, *b = right;
    if (a->node != b->node)
        return COMPARE(a->node, b->node);
    return COMPARE(size_class_of(totals, *a), size_class_of(totals, *b));
}

/* Totals the sorted terms from `*next` on that share its node, and its size class if `by_size`.
 * Moves `*next` past them. */
static struct total take_group(const struct totals *totals, uint32_t *next, bool by_size) {
    const struct term *terms = totals->terms.items, first = terms[*next];
    struct total total = {.min = UINT64_MAX};

    for (; *next < totals->terms.count && terms[*next].node == first.node; ++*next) {
        const struct journal_value *value = value_of(totals, terms[*next]);
        if (by_size && size_class_of(totals, terms[*next]) != size_class_of(totals, first))
            break;

        total.count += value->count;
        if (totals->metric->keep & JOURNAL_KEEP_REAL)
            total.sum = real_value_add(total.sum, value->sum);
        else
            total.sum += value->sum;

        if (value->min < total.min)
            total.min = value->min;
        if (value->max > total.max)
            total.max = value->max;
    }
    return total;
}

static void store_groups(struct totals *totals, bool by_size) {
    for (uint32_t next = 0; next < totals->terms.count;) {
        struct term first = totals->terms.items[next];
        struct total total = take_group(totals, &next, by_size);

        if (by_size)
            store_size_class(totals, first.node, size_class_of(totals, first), &total);
        else if (totals->metric->keep & JOURNAL_KEEP_REAL)
            store_real_total(totals, first.node, &total);
        else
            store_total(totals, first.node, &total);
    }
}

/* Counters are recorded as each node's own share, and stored with and without the children's. */
static void store_inclusive(struct totals *totals) {
    struct profile *profile = totals->profile;
    struct {
        uint64_t own, beneath;
        bool has_value;
    } *shares = calloc(profile->nodes.count, sizeof *shares);
    if (!shares) {
        profile->failed = true;
        return;
    }

    for (uint32_t i = 0; i < totals->terms.count; i++) {
        struct term term = totals->terms.items[i];
        shares[term.node].own += value_of(totals, term)->sum;
        shares[term.node].has_value = true;
    }

    /* Backwards, so that children come before their parents. */
    for (uint32_t node = profile->nodes.count; node-- > 0;) {
        uint64_t inclusive = shares[node].own + shares[node].beneath;
        uint32_t above = including_node(profile, node);
        if (!shares[node].has_value)
            continue;

        store_amount(totals, node, "", inclusive);
        store_amount(totals, node, ".self", shares[node].own);
        if (above != PROFILE_NONE) {
            shares[above].beneath += inclusive;
            shares[above].has_value = true;
        }
    }
    free(shares);
}

static int compare_peers(const void *left, const void *right, void *totals) {
    const struct term *a = left, *b = right;
    return COMPARE(peer_of(totals, value_of(totals, *a)), peer_of(totals, value_of(totals, *b)));
}

/* Counts the different peers in and beneath each node. With the terms sorted by peer, a node only
 * has to remember the last one that it counted. */
static void store_peers(struct totals *totals) {
    struct profile *profile = totals->profile;
    struct {
        uint32_t count, last;
    } *peers = calloc(profile->nodes.count, sizeof *peers);
    if (!peers) {
        profile->failed = true;
        return;
    }

    qsort_r(totals->terms.items, totals->terms.count, sizeof(struct term), compare_peers, totals);
    for (uint32_t i = 0; i < totals->terms.count; i++) {
        uint32_t peer = peer_of(totals, value_of(totals, totals->terms.items[i]));
        uint32_t node = peer == PROFILE_NONE ? PROFILE_NONE : totals->terms.items[i].node;

        while (node != PROFILE_NONE && !(peers[node].count && peers[node].last == peer)) {
            peers[node].count++;
            peers[node].last = peer;
            node = including_node(profile, node);
        }
    }

    for (uint32_t node = 0; node < profile->nodes.count; node++) {
        if (peers[node].count)
            store_count(totals, node, ".peers", peers[node].count);
    }
    free(peers);
}

static void store_terms(struct totals *totals) {
    uint32_t keep = totals->metric->keep;
    qsort_r(totals->terms.items, totals->terms.count, sizeof(struct term), compare_node_and_size,
            totals);

    if (keep & KEEP_INCLUSIVE)
        store_inclusive(totals);
    else
        store_groups(totals, false);

    if (keep & KEEP_BY_SIZE)
        store_groups(totals, true);
    if (keep & RANKTAP_KEEP_PEERS && !(keep & KEEP_INCLUSIVE))
        store_peers(totals);
}

/* Chains the values of each declared metric in their order: `first` is by metric, `next` by value.
 */
static bool chain_values(const struct journal_contents *contents, const struct channel_notes *notes,
                         uint32_t *first, uint32_t *next) {
    struct map declared = {0};
    bool listed = true;
    for (uint32_t i = 0; i < notes->metrics.count; i++) {
        listed &= map_add(&declared, notes->metrics.items[i].id, i);
        first[i] = PROFILE_NONE;
    }

    for (uint32_t i = contents->values.count; i-- > 0;) {
        uint64_t key = contents->values.items[i].value->record.key;
        uint32_t metric = map_find(&declared, JOURNAL_KEY_METRIC(key));
        if (metric != MAP_NONE) {
            next[i] = first[metric];
            first[metric] = i;
        }
    }

    map_free(&declared);
    return listed;
}

void view_add_values(struct profile *profile, const struct journal_contents *contents,
                     const struct channel_notes *notes, const struct destination *destinations) {
    struct totals totals = {.profile = profile, .contents = contents, .destinations = destinations};
    uint32_t *first = calloc(notes->metrics.count + 1, sizeof *first);
    uint32_t *next = calloc(contents->values.count + 1, sizeof *next);
    bool chained = first && next && chain_values(contents, notes, first, next);

    /* Declared even with no values: that tells "none" from "not measured". */
    for (uint32_t i = 0; i < notes->metrics.count; i++) {
        totals.metric = &notes->metrics.items[i];
        if (totals.metric->keep & (RANKTAP_KEEP_SUM | KEEP_INCLUSIVE))
            derived_metric(&totals, "", false);
    }

    for (uint32_t i = 0; chained && i < notes->metrics.count; i++) {
        totals.metric = &notes->metrics.items[i];
        totals.terms.count = 0;
        for (uint32_t value = first[i]; value != PROFILE_NONE; value = next[value])
            add_terms_of(&totals, value);
        if (totals.terms.count)
            store_terms(&totals);
    }

    profile->failed |= !chained || totals.name.failed;
    free(first);
    free(next);
    free(totals.terms.items);
    text_free(&totals.name);
}

const char *view_bytes_metric(const struct channel_notes *notes, uint64_t key) {
    static const char *const names[] = {
        "p2p.sent",     "collective.sent",     "onesided.sent",     "file.written",
        "p2p.received", "collective.received", "onesided.received", "file.read"};

    for (uint32_t i = 0; i < notes->metrics.count; i++) {
        for (size_t j = 0;
             notes->metrics.items[i].id == JOURNAL_KEY_METRIC(key) && j < COUNT_OF(names); j++) {
            if (strcmp(notes->metrics.items[i].name, names[j]) == 0)
                return j < COUNT_OF(names) / 2 ? METRIC_SITE_SENT : METRIC_SITE_RECEIVED;
        }
    }

    return NULL;
}

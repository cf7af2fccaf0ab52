#include "profile/budget.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* About what they take in memory when expanded, but the same on every machine. */
enum { NODE_BYTES = 160, CELL_BYTES = 80 };
/* A table whose rare rows take under 1/16 of the budget is kept first, as it may have no times. */
enum { SMALL_TABLE_PART = 16 };
enum { LARGE_JOB_RANKS = 16384 };

/* A node or a metric. */
struct candidate {
    uint32_t number;
    uint32_t table;          /* A node's ancestor of depth 1, if it is a row; else 0. */
    uint32_t ranks;          /* The most in any of its cells. */
    uint32_t lightest_child; /* Or its sum, if it has one; 0 if it has neither. */
    bool common, is_sum;
    uint64_t bytes;
    double weight;
};

struct weighing {
    const struct profile *profile;
    struct selection *selection;
    struct candidate *nodes, *metrics;
    cell_buffer buffer;
};

uint64_t budget_node_bytes(const struct profile_node *node) {
    return NODE_BYTES + strlen(node->name) + (uint64_t)CELL_BYTES * node->cells.count;
}

static bool is_common(const struct weighing *weighing, uint32_t ranks) {
    return ranks > weighing->selection->ranks / 2;
}

/* Ties go by number, so a parent stays before its children. */
static int compare_weights(const void *left, const void *right) {
    const struct candidate *a = left, *b = right;
    if (a->common != b->common)
        return COMPARE(b->common, a->common);
    if (a->weight != b->weight)
        return COMPARE(b->weight, a->weight);
    return COMPARE(a->number, b->number);
}

/* Keeps the common ones, and the heaviest of the rare. Returns whether any are lost. */
static bool choose(struct candidate *all, uint32_t count, double room, uint32_t limit,
                   bool *keeps) {
    double wanted = 0;
    for (uint32_t i = 0; i < count; i++) {
        wanted += all[i].common ? 0 : (double)all[i].bytes;
        keeps[i] = true;
    }

    if (wanted <= room && count <= limit)
        return false;

    array_sort(all, count, sizeof *all, compare_weights);
    for (uint32_t i = 0; i < count; i++) {
        room -= all[i].common ? 0 : (double)all[i].bytes;
        keeps[all[i].number] = room >= 0 && i < limit;
    }

    return true;
}

/* A node's weight is its time. For speed, the same pass over the cells finds the ranks of nodes and
 * metrics, and the bytes of all of a metric's cells. */
static void weigh_node(struct weighing *weighing, uint32_t number, const bool *is_time) {
    const struct profile *profile = weighing->profile;
    struct candidate *candidate = &weighing->nodes[number];
    uint32_t count;
    const struct profile_cell *cells = profile_peek(profile, number, &weighing->buffer, &count);
    *candidate = (struct candidate){.number = number, .is_sum = profile_is_others(profile, number)};

    for (uint32_t i = 0; i < count; i++) {
        const struct profile_cell *cell = &cells[i];
        if (cell->ranks > candidate->ranks)
            candidate->ranks = cell->ranks;

        struct candidate *metric = &weighing->metrics[cell->metric];
        metric->bytes += CELL_BYTES;
        if (!candidate->is_sum && cell->ranks > metric->ranks)
            metric->ranks = cell->ranks;

        if (is_time[cell->metric] && !candidate->is_sum && cell->sum > candidate->weight)
            candidate->weight = (double)cell->sum;
    }
}

static bool find_common_nodes(struct weighing *weighing) {
    const struct profile *profile = weighing->profile;
    struct selection *selection = weighing->selection;
    struct candidate *nodes = weighing->nodes;
    bool *is_time = calloc(profile->metrics.count + 1, sizeof *is_time);
    if (!is_time)
        return false;

    for (uint32_t i = 0; i < profile->metrics.count; i++)
        is_time[i] = strcmp(profile->metrics.items[i].unit, "ns") == 0;

    selection->ranks = profile->ranks.count ? profile->ranks.count : 1;
    for (uint32_t i = 0; i < profile->nodes.count; i++) {
        weigh_node(weighing, i, is_time);
        profile_compact(profile);
        selection->ranks = nodes[i].ranks > selection->ranks ? nodes[i].ranks : selection->ranks;
    }

    free(is_time);
    for (uint32_t i = profile->nodes.count; i-- > 0;) {
        const struct profile_node *node = &profile->nodes.items[i];
        nodes[i].common |=
            !node->depth || (!nodes[i].is_sum && is_common(weighing, nodes[i].ranks));
        if (node->depth)
            nodes[node->parent].common |= nodes[i].common;
    }

    return true;
}

/* This spares most merges a second pass over the cells. */
static bool all_metrics_fit(const struct weighing *weighing) {
    uint64_t rare_bytes = 0;
    for (uint32_t i = 0; i < weighing->profile->metrics.count; i++) {
        if (!is_common(weighing, weighing->metrics[i].ranks))
            rare_bytes += weighing->metrics[i].bytes;
    }

    return rare_bytes <= PROFILE_RARE_METRIC_BYTES &&
           weighing->profile->metrics.count <= PROFILE_METRIC_LIMIT;
}

/* A metric's weight is its number of values. Its bytes are those of its cells at common nodes; a
 * rare node's cells count for that node. */
static void choose_metrics(struct weighing *weighing) {
    const struct profile *profile = weighing->profile;
    double all_ranks_bytes = 0;
    if (all_metrics_fit(weighing)) {
        memset(weighing->selection->keeps_metric, true, profile->metrics.count);
        return;
    }

    for (uint32_t i = 0; i < profile->metrics.count; i++)
        weighing->metrics[i] = (struct candidate){.number = i};

    for (uint32_t i = 0; i < profile->nodes.count; i++) {
        const struct profile_node *node = &profile->nodes.items[i];
        uint32_t count;
        const struct profile_cell *cells = profile_peek(profile, i, &weighing->buffer, &count);
        bool is_sum = weighing->nodes[i].is_sum,
             stays = weighing->nodes[is_sum ? node->parent : i].common;

        for (uint32_t j = 0; j < count; j++) {
            const struct profile_cell *cell = &cells[j];
            struct candidate *metric = &weighing->metrics[cell->metric];
            metric->weight += cell->ranks;
            metric->bytes += stays ? CELL_BYTES : 0;
            metric->common |= !is_sum && is_common(weighing, cell->ranks);
            all_ranks_bytes += stays && !is_sum ? (double)CELL_BYTES * cell->ranks : 0;
        }
        profile_compact(profile);
    }

    weighing->selection->loses_metrics =
        choose(weighing->metrics, profile->metrics.count,
               PROFILE_RARE_METRIC_BYTES + 2 * all_ranks_bytes / weighing->selection->ranks,
               PROFILE_METRIC_LIMIT, weighing->selection->keeps_metric);
}

static void favour_small_tables(const struct profile *profile, struct candidate *nodes,
                                uint64_t *table_bytes) {
    for (uint32_t i = PROFILE_TABLES + 1; i < profile->nodes.count; i++) {
        uint32_t parent = profile->nodes.items[i].parent;
        nodes[i].table = parent == PROFILE_TABLES ? i : nodes[parent].table;
        table_bytes[nodes[i].table] += nodes[i].common ? 0 : nodes[i].bytes;
    }

    for (uint32_t i = PROFILE_TABLES + 1; i < profile->nodes.count; i++) {
        if (nodes[i].table == i ||
            (nodes[i].table &&
             table_bytes[nodes[i].table] < PROFILE_RARE_NODE_BYTES / SMALL_TABLE_PART))
            nodes[i].weight = INFINITY;
    }
}

/* A node weighs at least as much as any child. */
static void weigh_children(const struct profile *profile, struct candidate *nodes) {
    for (uint32_t i = profile->nodes.count; i-- > PROFILE_TABLES + 1;) {
        struct candidate *parent = &nodes[profile->nodes.items[i].parent];
        const struct candidate *lightest = &nodes[parent->lightest_child];
        nodes[i].bytes = budget_node_bytes(&profile->nodes.items[i]);
        parent->weight = fmax(parent->weight, nodes[i].weight);
        if (!parent->lightest_child || nodes[i].is_sum ||
            (!lightest->is_sum && nodes[i].weight < lightest->weight))
            parent->lightest_child = i;
    }
}

/* A node that loses children gains a PROFILE_OTHERS, so losing only the lightest saves nothing.
 * That child's bytes therefore count for the parent. */
static void charge_parents(const struct profile *profile, struct candidate *nodes) {
    for (uint32_t i = PROFILE_TABLES + 1; i < profile->nodes.count; i++) {
        struct candidate *parent = &nodes[profile->nodes.items[i].parent];
        if (parent->lightest_child == i && (!parent->common || nodes[i].is_sum)) {
            parent->bytes += nodes[i].bytes;
            nodes[i].bytes = 0;
        }
    }
}

/* The profile's limit is on real memory. This gives it in the bytes that the budget counts. */
static double limit_as_counted(const struct profile *profile) {
    double counted_bytes = 0, real_bytes = 0;

    for (uint32_t i = 0; i < profile->nodes.count; i++) {
        const struct profile_node *node = &profile->nodes.items[i];
        counted_bytes += (double)budget_node_bytes(node);
        real_bytes += (double)(NODE_BYTES + strlen(node->name) + cells_bytes(node));
    }
    return (double)profile->limit_bytes * counted_bytes / real_bytes;
}

static double room_for_rare_nodes(struct weighing *weighing) {
    const struct profile *profile = weighing->profile;
    double all_ranks_bytes = 0, common_bytes = 0;
    for (uint32_t i = PROFILE_TABLES + 1; i < profile->nodes.count; i++) {
        const struct candidate *node = &weighing->nodes[i];
        if (node->common)
            common_bytes += (double)node->bytes;
        else if (!node->is_sum)
            all_ranks_bytes += (double)node->bytes * fmax(1, node->ranks);
    }

    /* With each rank's values, the nodes are within the budget for those, or have none. */
    double room = INFINITY;
    if (!profile->has_rank_values)
        room = PROFILE_RARE_NODE_BYTES + 2 * all_ranks_bytes / weighing->selection->ranks;

    /* The limit makes room for the ranks that are still to come. */
    if (!profile->limit_bytes || profile->ranks.count >= profile->size)
        return room;

    /* Each level of the merge handles all of these, and a large job has many levels. Its last merge
     * joins two such halves. */
    if (profile->size > LARGE_JOB_RANKS)
        room /= 2;

    double limit = limit_as_counted(profile);
    double limited_room = fmax(limit - common_bytes, limit / 4);
    weighing->selection->at_limit = limited_room < room;
    return weighing->selection->at_limit ? limited_room : room;
}

/* A leaf that would be alone in its PROFILE_OTHERS may as well keep its name. */
static void keep_lone_leaves(const struct profile *profile, bool *keeps) {
    const struct profile_node *nodes = profile->nodes.items;
    for (uint32_t parent = 0; parent < profile->nodes.count; parent++) {
        uint32_t lost = 0, last_lost = 0;
        for (uint32_t child = nodes[parent].first_child; keeps[parent] && child != PROFILE_NONE;
             child = nodes[child].next_sibling) {
            lost += !keeps[child];
            last_lost = keeps[child] ? last_lost : child;
        }

        if (lost == 1 && nodes[last_lost].first_child == PROFILE_NONE &&
            !profile_is_others(profile, last_lost))
            keeps[last_lost] = true;
    }
}

static bool choose_nodes(struct weighing *weighing) {
    const struct profile *profile = weighing->profile;
    struct selection *selection = weighing->selection;
    struct candidate *nodes = weighing->nodes;
    uint64_t *table_bytes = calloc(profile->nodes.count, sizeof *table_bytes);
    if (!table_bytes)
        return false;

    weigh_children(profile, nodes);
    double room = room_for_rare_nodes(weighing);
    charge_parents(profile, nodes);
    favour_small_tables(profile, nodes, table_bytes);
    free(table_bytes);

    bool *keeps = selection->keeps_node;
    selection->loses_nodes = choose(nodes, profile->nodes.count, room, UINT32_MAX, keeps);
    if (!selection->loses_nodes && profile->has_rank_values)
        return true;
    for (uint32_t i = PROFILE_TABLES + 1; i < profile->nodes.count; i++)
        keeps[i] &= keeps[profile->nodes.items[i].parent] && !profile_is_others(profile, i);
    keep_lone_leaves(profile, keeps);
    return true;
}

bool budget_select(struct selection *selection, const struct profile *profile) {
    *selection =
        (struct selection){.keeps_node = calloc(profile->nodes.count, sizeof(bool)),
                           .keeps_metric = calloc(profile->metrics.count + 1, sizeof(bool))};

    struct weighing weighing = {.profile = profile,
                                .selection = selection,
                                .nodes = calloc(profile->nodes.count, sizeof *weighing.nodes),
                                .metrics =
                                    calloc(profile->metrics.count + 1, sizeof *weighing.metrics)};
    bool done = selection->keeps_node && selection->keeps_metric && weighing.nodes &&
                weighing.metrics && find_common_nodes(&weighing);
    if (done) {
        choose_metrics(&weighing);
        done = choose_nodes(&weighing);
    }

    free(weighing.nodes);
    free(weighing.metrics);
    free(weighing.buffer.items);
    return done;
}

void budget_selection_free(struct selection *selection) {
    free(selection->keeps_node);
    free(selection->keeps_metric);
}

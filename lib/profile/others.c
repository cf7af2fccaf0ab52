#include "profile/others.h"

#include "base/file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define SELF ".self"
#define COUNT ".count"

/* Whether a node's value includes those of the nodes beneath it. */
enum inclusion {
    OWN_SHARE,
    INCLUSIVE,
    INCLUSIVE_IN_TABLES, /* A row is the total of its children; a region's calls are its own. */
    NO_SUM,
};

struct moved_metric {
    uint32_t number; /* In the new profile, or PROFILE_NONE. */
    enum inclusion inclusion;
};

/* One rank's part of a sum, in a profile with a record per rank. */
struct rank_sum {
    profile_number value;
    uint32_t metric, rank;
};

struct move {
    struct profile *into, *from;
    const struct selection *selection;
    struct moved_metric *metrics;
    uint32_t *node_of;
    bool *in_tables;
    ARRAY(struct rank_sum) rank_sums; /* Of the PROFILE_OTHERS that is being made. */
    struct map rank_sum_index;
    cell_buffer terms;
};

static bool has_part(const char *name, const char *part) {
    for (const char *at = name; (at = strstr(at, part)); at++) {
        if (at[strlen(part)] == '.' || !at[strlen(part)])
            return true;
    }
    return false;
}

static bool has_own_share(struct profile *profile, const char *name, size_t length) {
    struct text self = {0};
    text_add_bytes(&self, name, length);
    text_add(&self, SELF);

    bool found = profile_find_metric(profile, text_string(&self)) != PROFILE_NONE;
    profile->failed |= self.failed;
    text_free(&self);
    return found;
}

/* By the conventions for names, which share/doc/format.md gives. */
static enum inclusion inclusion_of(struct profile *profile, const char *name) {
    static const char *const no_sums[] = {".min",     ".max",  ".mean",  ".peers",
                                          ".fastest", ".rate", ".width", ".interval"};
    size_t length = strlen(name);

    for (size_t i = 0; i < COUNT_OF(no_sums); i++) {
        if (has_part(name, no_sums[i]))
            return NO_SUM;
    }

    if (path_has_suffix(name, SELF) ||
        (path_has_suffix(name, COUNT) && has_own_share(profile, name, length - strlen(COUNT))))
        return OWN_SHARE;

    if (strcmp(name, METRIC_COMPUTE) == 0 || has_prefix(name, "comm.") ||
        has_own_share(profile, name, length))
        return INCLUSIVE;
    return INCLUSIVE_IN_TABLES;
}

/* Whether a node above, which is summed too, already holds this value. */
static bool is_counted_above(const struct move *move, uint32_t node, uint32_t metric) {
    enum inclusion inclusion = move->metrics[metric].inclusion;
    if (inclusion != INCLUSIVE && !(inclusion == INCLUSIVE_IN_TABLES && move->in_tables[node]))
        return false;

    while (!move->selection->keeps_node[node = move->from->nodes.items[node].parent]) {
        if (profile_find_cell(move->from, node, metric))
            return true;
    }

    return false;
}

/* The terms may come from the same ranks or from different ones, so only their sum is known. */
static void add_to_total(struct move *move, uint32_t others, uint32_t metric,
                         const struct profile_cell *term) {
    struct profile_cell *cell = profile_cell(move->into, others, metric);
    if (!cell)
        return;

    cell->min = cell->max = cell->deviation = NAN;
    cell->sum += term->sum;
    cell->ranks += term->ranks;
    if (cell->ranks > move->selection->ranks)
        cell->ranks = move->selection->ranks;
}

static void add_to_rank_sum(struct move *move, uint32_t metric, struct rank_value term) {
    uint64_t key = (uint64_t)metric << 32 | term.rank;
    uint32_t found = map_find(&move->rank_sum_index, key);
    if (found != MAP_NONE) {
        move->rank_sums.items[found].value += term.value;
        return;
    }

    struct rank_sum *sum = ARRAY_ADD(move->rank_sums);
    if (sum)
        *sum = (struct rank_sum){term.value, metric, term.rank};
    move->into->failed |= !sum || !map_add(&move->rank_sum_index, key, move->rank_sums.count - 1);
}

static void store_rank_sums(struct move *move, uint32_t others) {
    for (uint32_t i = 0; i < move->rank_sums.count; i++) {
        const struct rank_sum *sum = &move->rank_sums.items[i];
        profile_add_value(move->into, others, sum->metric, sum->rank, sum->value);
    }

    move->rank_sums.count = 0;
    map_free(&move->rank_sum_index);
}

static void add_to_others(struct move *move, uint32_t others, uint32_t node) {
    uint32_t count;
    const struct profile_cell *terms = profile_peek(move->from, node, &move->terms, &count);
    move->node_of[node] = others;

    for (uint32_t i = 0; i < count; i++) {
        const struct profile_cell *term = &terms[i];
        const struct moved_metric *metric = &move->metrics[term->metric];
        if (metric->inclusion == NO_SUM || is_counted_above(move, node, term->metric))
            continue;

        if (!move->from->each_rank) {
            add_to_total(move, others, metric->number, term);
            continue;
        }
        for (uint32_t j = 0; j < profile_cell_entries(term); j++)
            add_to_rank_sum(move, metric->number, profile_cell_entry(term, j));
    }

    profile_compact(move->from);
}

/* Sums the children of `parent` that are not kept, and all that is beneath them. */
static void sum_lost_children(struct move *move, uint32_t parent) {
    const struct profile_node *nodes = move->from->nodes.items;
    uint32_t others = PROFILE_NONE;

    for (uint32_t child = nodes[parent].first_child; child != PROFILE_NONE;
         child = nodes[child].next_sibling) {
        if (move->selection->keeps_node[child])
            continue;

        others = profile_node(move->into, move->node_of[parent],
                              move->in_tables[child] ? "" : "region", PROFILE_OTHERS);
        for (uint32_t node = child; node != PROFILE_NONE;
             node = profile_walk(move->from, child, node))
            add_to_others(move, others, node);
    }

    store_rank_sums(move, others);
    profile_compact(move->into);
}

static void renumber_cells(struct move *move, uint32_t node) {
    struct profile_node *from = profile_expand(move->from, node);
    struct profile_cell *cells = from->cells.items;
    uint32_t kept = 0;

    for (uint32_t i = 0; i < from->cells.count; i++) {
        uint32_t metric = move->metrics[cells[i].metric].number;
        if (metric == PROFILE_NONE) {
            free(cells[i].list);
        } else {
            cells[kept] = cells[i];
            cells[kept++].metric = metric;
        }
    }

    from->cells.count = kept;
}

static void move_cells(struct move *move, uint32_t node) {
    struct profile_node *from = &move->from->nodes.items[node];
    struct profile_node *into = &move->into->nodes.items[move->node_of[node]];
    if (move->selection->loses_metrics)
        renumber_cells(move, node);

    into->cells = from->cells;
    memset(&from->cells, 0, sizeof from->cells);

    if (!into->cells.is_encoded)
        compact_note_expanded(move->into, move->node_of[node]);
    profile_compact(move->into);
}

static void move_nodes(struct move *move) {
    const struct profile_node *nodes = move->from->nodes.items;
    const bool *keeps = move->selection->keeps_node;

    for (uint32_t i = 0; i < move->from->nodes.count; i++) {
        uint32_t parent = nodes[i].parent;
        move->in_tables[i] = nodes[i].depth ? move->in_tables[parent] : i == PROFILE_TABLES;
        if (!keeps[i])
            continue;

        move->node_of[i] = nodes[i].depth ? profile_node(move->into, move->node_of[parent],
                                                         nodes[i].attribute, nodes[i].name)
                                          : i;
        if (!move->into->failed)
            move_cells(move, i);
    }

    /* Afterwards, so that each sum is its parent's last child. */
    for (uint32_t i = 0; i < move->from->nodes.count; i++) {
        if (keeps[i])
            sum_lost_children(move, i);
    }
}

uint32_t *others_move_trees(struct profile *into, struct profile *from,
                            const struct selection *selection) {
    struct move move = {.into = into,
                        .from = from,
                        .selection = selection,
                        .metrics = calloc(from->metrics.count + 1, sizeof *move.metrics),
                        .node_of = calloc(from->nodes.count, sizeof *move.node_of),
                        .in_tables = calloc(from->nodes.count, sizeof *move.in_tables)};

    if (move.metrics && move.node_of && move.in_tables) {
        for (uint32_t i = 0; i < from->metrics.count; i++) {
            const struct profile_metric *metric = &from->metrics.items[i];
            move.metrics[i] = (struct moved_metric){
                selection->keeps_metric[i] ? profile_metric(into, metric->name, metric->unit)
                                           : PROFILE_NONE,
                inclusion_of(from, metric->name)};
        }

        move_nodes(&move);
    } else {
        free(move.node_of);
        move.node_of = NULL;
    }

    free(move.metrics);
    free(move.in_tables);
    free(move.rank_sums.items);
    free(move.terms.items);
    return move.node_of;
}

#include "profile/others.h"

#include "base/file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define SELF ".self"
#define COUNT ".count"

/* How a node's value stands to those beneath it. */
enum reach {
    OWN_SHARE,
    INCLUSIVE,
    INCLUSIVE_IN_TABLES, /* A row is the total of its children; a region's calls are its own. */
    NO_SUM,
};

struct moved_metric {
    uint32_t number; /* In the new profile, or PROFILE_NONE. */
    enum reach reach;
};

struct move {
    struct profile *into, *from;
    const struct selection *selection;
    struct moved_metric *metrics;
    uint32_t *node_of;
    bool *in_tables;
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
static enum reach reach_of(struct profile *profile, const char *name) {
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

    if (strcmp(name, METRIC_COMPUTE) == 0 || strncmp(name, "comm.", strlen("comm.")) == 0 ||
        has_own_share(profile, name, length))
        return INCLUSIVE;
    return INCLUSIVE_IN_TABLES;
}

/* Whether a node above, which is summed too, already holds this value. */
static bool is_counted_above(const struct move *move, uint32_t node, uint32_t metric) {
    enum reach reach = move->metrics[metric].reach;
    if (reach != INCLUSIVE && !(reach == INCLUSIVE_IN_TABLES && move->in_tables[node]))
        return false;

    while (!move->selection->keeps_node[node = move->from->nodes.items[node].parent]) {
        if (profile_find_cell(move->from, node, metric))
            return true;
    }

    return false;
}

/* The terms may come from the same ranks or from different ones, so only their sum is known. */
static void add_to_sum(struct move *move, uint32_t node) {
    const struct profile_node *summed = &move->from->nodes.items[node];
    for (uint32_t i = 0; i < summed->cells.count; i++) {
        const struct profile_cell *term = &summed->cells.items[i];
        if (move->metrics[term->metric].reach == NO_SUM ||
            is_counted_above(move, node, term->metric))
            continue;

        struct profile_cell *cell =
            profile_cell(move->into, move->node_of[node], move->metrics[term->metric].number);
        if (!cell)
            continue;

        cell->min = cell->max = cell->deviation = NAN;
        cell->sum += term->sum;
        cell->ranks += term->ranks;

        if (cell->ranks > move->selection->ranks)
            cell->ranks = move->selection->ranks;
    }
}

static void move_cells(struct move *move, uint32_t node) {
    struct profile_node *from = &move->from->nodes.items[node],
                        *into = &move->into->nodes.items[move->node_of[node]];
    struct profile_cell *cells = from->cells.items;
    uint32_t kept = 0;

    for (uint32_t i = 0; i < from->cells.count; i++) {
        uint32_t metric = move->metrics[cells[i].metric].number;
        if (metric == PROFILE_NONE) {
            free(cells[i].samples);
        } else {
            cells[kept] = cells[i];
            cells[kept++].metric = metric;
        }
    }

    into->cells = from->cells;
    into->cells.count = kept;
    memset(&from->cells, 0, sizeof from->cells);
}

static void move_nodes(struct move *move) {
    const struct profile_node *nodes = move->from->nodes.items;
    const bool *keeps = move->selection->keeps_node;
    for (uint32_t i = 0; i < move->from->nodes.count; i++) {
        uint32_t parent = nodes[i].parent;
        move->in_tables[i] = nodes[i].depth ? move->in_tables[parent] : i == PROFILE_TABLES;
        if (keeps[i])
            move->node_of[i] = nodes[i].depth ? profile_node(move->into, move->node_of[parent],
                                                             nodes[i].attribute, nodes[i].name)
                                              : i;

        if (keeps[i] && !move->into->failed)
            move_cells(move, i);
    }

    /* Afterwards, so that each sum is its parent's last child. */
    for (uint32_t i = 0; i < move->from->nodes.count; i++) {
        uint32_t parent = nodes[i].parent;
        if (keeps[i])
            continue;

        move->node_of[i] = keeps[parent]
                               ? profile_node(move->into, move->node_of[parent],
                                              move->in_tables[i] ? "" : "region", PROFILE_OTHERS)
                               : move->node_of[parent];
        add_to_sum(move, i);
    }
}

uint32_t *others_move_trees(struct profile *into, struct profile *from,
                            const struct selection *selection) {
    struct move move = {into,
                        from,
                        selection,
                        calloc(from->metrics.count + 1, sizeof *move.metrics),
                        calloc(from->nodes.count, sizeof *move.node_of),
                        calloc(from->nodes.count, sizeof *move.in_tables)};
    if (move.metrics && move.node_of && move.in_tables) {
        for (uint32_t i = 0; i < from->metrics.count; i++) {
            const struct profile_metric *metric = &from->metrics.items[i];
            move.metrics[i] = (struct moved_metric){
                selection->keeps_metric[i] ? profile_metric(into, metric->name, metric->unit)
                                           : PROFILE_NONE,
                reach_of(from, metric->name)};
        }

        move_nodes(&move);
    } else {
        free(move.node_of);
        move.node_of = NULL;
    }

    free(move.metrics);
    free(move.in_tables);
    return move.node_of;
}

/* The one merge, for ranks, journals and files. */
#include "profile/merge.h"

#include "profile/others.h"
#include "profile/pairs.h"
#include "profile/shares.h"
#include "profile/unknown.h"

#include <stdlib.h>
#include <string.h>

enum { NAMES_FROM_OTHER_RANKS = 1000 }; /* Of globals, and of columns. */

/* Most ranks list the same names in the same order, so this spares most searches. */
#define HAS_NAME_AT(array, index, wanted) \
    ((index) < (array).count && strcmp((array).items[index].name, wanted) == 0)

static void for_each_cell(struct profile *profile, void (*change)(struct profile_cell *cell)) {
    for (uint32_t i = 0; i < profile->nodes.count; i++) {
        struct profile_node *node = profile_expand(profile, i);
        for (uint32_t j = 0; j < node->cells.count; j++)
            change(&node->cells.items[j]);
        profile_compact(profile);
    }
}

static void drop_rank_values(struct profile *profile) {
    if (!profile->has_rank_values)
        return;

    profile->has_rank_values = profile->each_rank = false;
    for_each_cell(profile, cell_drop_list);
}

/* By the job's size, not the ranks merged so far, so that a large job never lists its ranks'
 * values. */
static void apply_rank_value_budget(struct profile *profile) {
    if (!profile->each_rank && profile->size > 1 &&
        (uint64_t)profile->size * profile->nodes.count > PROFILE_RANK_VALUE_BUDGET)
        drop_rank_values(profile);
}

static void merge_facts(struct profile *into, const struct profile *from, const uint32_t *node_of,
                        uint32_t most_names) {
    for (uint32_t i = 0; i < from->columns.count && into->columns.count < most_names; i++) {
        if (!HAS_NAME_AT(into->columns, i, from->columns.items[i].name))
            profile_add_column(into, &from->columns.items[i]);
    }

    for (uint32_t i = 0; i < from->globals.count; i++) {
        const struct profile_global *global = &from->globals.items[i];
        if (into->globals.count < most_names && !profile_find_global(into, global->name))
            profile_set_global(into, global);
    }

    for (uint32_t i = 0; i < from->ranks.count; i++)
        profile_add_rank(into, &from->ranks.items[i]);

    profile_merge_rank_facts(into, from);
    for (uint32_t i = 0; i < from->positions.count; i++) {
        struct profile_position position = from->positions.items[i];
        position.node = node_of[position.node];
        profile_add_position(into, &position);
    }

    for (uint32_t i = 0; i < from->warnings.count; i++)
        profile_add_warning(into, &from->warnings.items[i]);

    pairs_merge(into, from);

    into->complete &= from->complete;
    into->failed |= from->failed;
    if (from->started_ns < into->started_ns)
        into->started_ns = from->started_ns;
    if (from->ended_ns > into->ended_ns)
        into->ended_ns = from->ended_ns;
}

static void warn(struct profile *profile, const char *text) {
    profile_add_warning(profile, &(struct profile_warning){.text = text});
}

static void warn_of_losses(struct profile *profile, const struct selection *selection) {
    if (selection->loses_nodes)
        warn(profile, "ranks have too many names of their own, so the regions and rows with the "
                      "least time are summed as " PROFILE_OTHERS ", and a name that few ranks "
                      "have may lack some of them");

    if (selection->loses_nodes && selection->at_limit)
        warn(profile, "the merge would take too much memory; add flush.limit=0 to keep more names");

    if (selection->loses_metrics)
        warn(profile, "ranks have too many metrics of their own, so the rarest are left out or "
                      "lack some ranks");
}

/* Moves what is kept into a new profile, because a profile cannot free single strings. */
static void keep_only(struct profile *profile, const struct selection *selection) {
    struct profile *kept = profile_new();
    if (kept) {
        kept->compaction.enabled = profile->compaction.enabled;
        kept->has_rank_values = profile->has_rank_values;
    }

    uint32_t *node_of = kept ? others_move_trees(kept, profile, selection) : NULL;
    profile->failed |= !node_of;

    if (node_of) {
        kept->size = profile->size;
        kept->native = profile->native;
        kept->part = profile->part;
        kept->each_rank = profile->each_rank;
        kept->entered_unknown = profile->entered_unknown;
        kept->limit_bytes = profile->limit_bytes;
        kept->run_id = profile->run_id;
        kept->started_ns = profile->started_ns;
        kept->output = profile_string(kept, profile->output);
        kept->pairs = profile->pairs;
        memset(&profile->pairs, 0, sizeof profile->pairs);
        warn_of_losses(kept, selection); /* First, where reports show them. */
        profile_move_rank_facts(kept, profile);
        merge_facts(kept, profile, node_of, UINT32_MAX);

        struct profile old = *profile;
        *profile = *kept;
        *kept = old;
    }

    profile_free(kept);
    free(node_of);
}

static void apply_tree_budget(struct profile *profile) {
    struct selection selection;
    if (!profile->unweighed_bytes || profile->failed)
        return;

    profile->unweighed_bytes = 0;
    if (!budget_select(&selection, profile)) {
        profile->failed = true;
    } else if (selection.loses_nodes || selection.loses_metrics) {
        if (selection.loses_nodes && !profile->each_rank)
            drop_rank_values(profile);
        keep_only(profile, &selection);
    }

    budget_selection_free(&selection);
}

/* Gives `into` the metrics and nodes that `from` has gained. False when memory runs out. */
static bool match(struct merger *merger, const struct profile *from) {
    struct profile *into = merger->into;
    for (uint32_t i = merger->metric_of.count; i < from->metrics.count; i++) {
        const struct profile_metric *metric = &from->metrics.items[i];
        uint32_t *slot = ARRAY_ADD(merger->metric_of);
        if (!slot)
            return false;

        *slot = HAS_NAME_AT(into->metrics, i, metric->name)
                    ? i
                    : profile_metric(into, metric->name, metric->unit);
    }

    for (uint32_t i = merger->node_of.count; i < from->nodes.count; i++) {
        const struct profile_node *node = &from->nodes.items[i];
        uint32_t *slot = ARRAY_ADD(merger->node_of);
        if (!slot)
            return false;

        *slot = node->parent == PROFILE_NONE
                    ? i
                    : profile_node(into, merger->node_of.items[node->parent], node->attribute,
                                   node->name);
    }

    if (from->size > into->size)
        into->size = from->size;
    if (!from->has_rank_values)
        drop_rank_values(into);

    apply_rank_value_budget(into);
    return merger->node_of.items != NULL;
}

static void merge_cells(const struct merger *merger, const struct profile *from, uint32_t node,
                        uint32_t target) {
    struct profile *into = merger->into;
    const struct profile_node *owner = profile_expand(from, node);
    const struct profile_cell *cells = owner->cells.items;
    const uint32_t *metric_of = merger->metric_of.items;
    uint32_t missing = 0;

    into->unweighed_bytes += budget_node_bytes(owner);
    for (uint32_t i = 0; i < owner->cells.count; i++)
        missing += !profile_find_cell(into, target, metric_of[cells[i].metric]);

    if (missing > 1 && target != PROFILE_NONE)
        cells_reserve(into, target, (size_t)into->nodes.items[target].cells.count + missing);

    for (uint32_t i = 0; i < owner->cells.count; i++)
        cell_merge(into, profile_cell(into, target, metric_of[cells[i].metric]), &cells[i]);

    profile_compact(into);
}

void merger_take_cells(struct merger *merger, struct profile *from, uint32_t node) {
    if (match(merger, from))
        merge_cells(merger, from, node, merger->node_of.items[node]);
    else
        merger->into->failed = true;
    cells_free(&from->nodes.items[node]);
    profile_compact(from);
}

void merger_open_row(struct merger *merger, uint32_t depth, const char *attribute,
                     const char *name) {
    uint32_t parent = depth > 1 ? merger->open_rows.items[depth - 2] : PROFILE_TABLES;
    merger->open_rows.count = depth - 1;
    merger->into->unweighed_bytes += strlen(name);

    uint32_t *row = ARRAY_ADD(merger->open_rows);
    if (row)
        *row = profile_node(merger->into, parent, attribute, name);
    else
        merger->into->failed = true;
}

void merger_fill_row(struct merger *merger, struct profile *from) {
    uint32_t depth = merger->open_rows.count;
    if (!match(merger, from))
        merger->into->failed = true;
    else if (depth)
        merge_cells(merger, from, PROFILE_TABLES, merger->open_rows.items[depth - 1]);

    /* The room serves the next row. */
    struct profile_node *holder = profile_expand(from, PROFILE_TABLES);
    while (holder->cells.count)
        cell_drop_list(&holder->cells.items[--holder->cells.count]);
}

void merger_finish(struct merger *merger, const struct profile *from) {
    enum { BYTES_PER_RANK = 128 };
    if (!match(merger, from)) {
        merger->into->failed = true;
        return;
    }

    for (uint32_t node = 0; node < merger->node_of.count; node++) {
        merge_cells(merger, from, node, merger->node_of.items[node]);
        profile_compact(from);
    }

    struct profile *into = merger->into;
    merge_facts(into, from, merger->node_of.items, NAMES_FROM_OTHER_RANKS);

    /* Applying the budget copies each rank's facts, so it is done less often as the ranks grow. */
    if (into->unweighed_bytes >
        PROFILE_RARE_NODE_BYTES + BYTES_PER_RANK * (uint64_t)into->ranks.count)
        apply_tree_budget(into);
}

void merger_free(struct merger *merger) {
    free(merger->node_of.items);
    free(merger->metric_of.items);
    free(merger->open_rows.items);
}

void profile_merge(struct profile *into, const struct profile *from) {
    struct merger merger = {.into = into};
    merger_finish(&merger, from);
    merger_free(&merger);
}

static int compare_ranks(const void *left, const void *right) {
    const struct profile_rank *a = left, *b = right;
    return COMPARE(a->rank, b->rank);
}

static int compare_positions(const void *left, const void *right) {
    const struct profile_position *a = left, *b = right;
    return a->rank != b->rank ? COMPARE(a->rank, b->rank) : COMPARE(a->thread, b->thread);
}

void profile_finish(struct profile *profile) {
    apply_rank_value_budget(profile);
    apply_tree_budget(profile);
    unknown_drop_values(profile);
    pairs_apply_budget(profile);
    shares_warn_if_refused(profile);
    ARRAY_SORT(profile->ranks, compare_ranks);
    ARRAY_SORT(profile->positions, compare_positions);

    if (profile->has_rank_values)
        for_each_cell(profile, cell_sort_list);
}

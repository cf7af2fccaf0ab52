#include "tools/report/compare/diff.h"

#include "profile/prices.h"
#include "table/units.h"
#include "tools/report/compare/study_tables.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

double change_amount(struct change change) { return change.new_value - change.old_value; }

double change_share(struct change change) { return change_amount(change) / change.old_value; }

bool change_exceeds_noise(struct change change) {
    return fabs(change_amount(change)) > fmax(0, change.noise);
}

/* The noise is two standard errors of the difference. A side with one run is taken to vary as the
 * other does. */
static struct change change_of(struct repeats old, struct repeats new) {
    double old_spread = repeats_spread(old.count > 1 ? old : new);
    double new_spread = repeats_spread(new.count > 1 ? new : old);
    return (struct change){repeats_mean(old), repeats_mean(new),
                           2 * hypot(old_spread / sqrt(old.count), new_spread / sqrt(new.count))};
}

static int compare_regions(const void *left_item, const void *right_item) {
    const struct diff_region *left = left_item, *right = right_item;
    double left_ns = fabs(change_amount(left->changes[REGION_SELF]));
    double right_ns = fabs(change_amount(right->changes[REGION_SELF]));
    return left_ns != right_ns ? COMPARE(right_ns, left_ns) : COMPARE(left->node, right->node);
}

static double error_at(const struct study_group *group, uint32_t node) {
    return study_has(group, node) ? group->regions.items[node].error_ns : 0;
}

static bool compare_at(const struct diff *diff, struct diff_region *region, uint32_t node) {
    const struct study_group *old = &diff->study->groups.items[DIFF_OLD], *new = old + 1;
    if (!region)
        return false;

    region->node = node;
    if (!study_has(old, node))
        region->status = "new";
    else if (!study_has(new, node))
        region->status = "vanished";
    else
        region->status = "both";

    for (enum region_quantity quantity = 0; quantity < REGION_QUANTITIES; quantity++)
        region->changes[quantity] =
            change_of(study_region(old, node, quantity), study_region(new, node, quantity));

    /* Repeats show an estimate's error as noise. Without them, its bound stands in. */
    double error_ns = hypot(error_at(old, node), error_at(new, node));
    if (error_ns > 0 && isnan(region->changes[REGION_SELF].noise))
        region->changes[REGION_SELF].noise = error_ns;
    return true;
}

static bool add_regions(struct diff *diff) {
    for (uint32_t node = PROFILE_ROOT; node != PROFILE_NONE;
         node = profile_walk(diff->study->tree, PROFILE_ROOT, node)) {
        if (!compare_at(diff, ARRAY_ADD(diff->regions), node))
            return false;
    }

    ARRAY_SORT(diff->regions, compare_regions);
    return true;
}

static bool add_table(struct diff *diff, const struct compared_table *compared) {
    const struct profile *tree = diff->study->tree;
    uint32_t top = profile_find_table(tree, compared->stored_name);
    if (!study_is_in_every_run(diff->study, top) ||
        tree->nodes.items[top].first_child == PROFILE_NONE)
        return true;

    struct diff_table *table = ARRAY_ADD(diff->tables);
    if (!table)
        return false;
    table->compared = compared;

    for (uint32_t row = tree->nodes.items[top].first_child; row != PROFILE_NONE;
         row = tree->nodes.items[row].next_sibling) {
        if (!compare_at(diff, ARRAY_ADD(table->rows), row))
            return false;
    }

    ARRAY_SORT(table->rows, compare_regions);
    return true;
}

static bool add_sheet(struct diff *diff, const struct study_table *table) {
    const struct profile_node *nodes = diff->study->tree->nodes.items;
    struct diff_sheet *sheet = ARRAY_ADD(diff->sheets);
    if (!sheet)
        return false;
    sheet->table = table;

    for (uint32_t row = nodes[table->top].first_child; row != PROFILE_NONE;
         row = nodes[row].next_sibling) {
        if (!compare_at(diff, ARRAY_ADD(sheet->rows), row))
            return false;
    }

    if (!table->is_account)
        ARRAY_SORT(sheet->rows, compare_regions);
    return true;
}

static bool add_tables(struct diff *diff) {
    for (uint32_t i = 0; i < diff->study->tables.count; i++) {
        const struct study_table *table = &diff->study->tables.items[i];
        if (study_table_is_comparable(diff->study, table) && !add_sheet(diff, table))
            return false;
    }

    for (const struct report_mode *const *mode = report_modes(); *mode; mode++) {
        if ((*mode)->compared && !add_table(diff, (*mode)->compared))
            return false;
    }

    return true;
}

/* These differ from run to run, or repeat what other keys say. */
static bool is_routine(const char *key) {
    static const char *const keys[] = {"date",           "launchdate",     "launchday",
                                       "starttime.sec",  "starttime.nsec", "opts:output",
                                       "ranktap.config", "spot.metrics",   GLOBAL_CLOCK_PAIR};

    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (strcmp(key, keys[i]) == 0)
            return true;
    }

    return false;
}

static bool add_facts(struct diff *diff, enum diff_side side) {
    const struct profile *own = diff->study->groups.items[side].metadata;
    for (uint32_t i = 0; i < own->globals.count; i++) {
        const struct profile_global *global = &own->globals.items[i];
        const struct profile_global *other =
            profile_find_global(diff->study->groups.items[!side].metadata, global->name);
        if (is_routine(global->name) ||
            (other && (side == DIFF_NEW || strcmp(other->value, global->value) == 0)))
            continue;

        struct diff_fact *fact = ARRAY_ADD(diff->facts);
        if (!fact)
            return false;

        fact->key = global->name;
        fact->values[side] = global->value;
        fact->values[!side] = other ? other->value : NULL;
    }

    return true;
}

bool diff_build(struct diff *diff) {
    const struct study_group *groups = diff->study->groups.items;
    diff->time = change_of(groups[DIFF_OLD].values[RUN_TIME], groups[DIFF_NEW].values[RUN_TIME]);
    diff->failed = change_share(diff->time) > diff->limit && change_exceeds_noise(diff->time);
    return add_regions(diff) && add_tables(diff) && add_facts(diff, DIFF_OLD) &&
           add_facts(diff, DIFF_NEW);
}

void diff_free(struct diff *diff) {
    for (uint32_t i = 0; i < diff->tables.count; i++)
        free(diff->tables.items[i].rows.items);
    for (uint32_t i = 0; i < diff->sheets.count; i++)
        free(diff->sheets.items[i].rows.items);

    free(diff->sheets.items);
    free(diff->regions.items);
    free(diff->tables.items);
    free(diff->facts.items);
}

static void add_change(struct text *text, const struct diff *diff) {
    double ns = change_amount(diff->time);
    if (ns == 0) {
        text_add(text, "The run time is the same.");
        return;
    }

    text_add(text, ns > 0 ? "Slower by " : "Faster by ");
    units_add_percent(text, fabs(change_share(diff->time)));
    text_add(text, " (");
    units_add_time(text, fabs(ns));

    if (isnan(diff->time.noise)) {
        text_add(text, "). With one run on each side, the noise is not known.");
        return;
    }

    text_printf(text, "), %s the noise of ",
                change_exceeds_noise(diff->time) ? "beyond" : "within");
    units_add_time(text, diff->time.noise);
    text_add_char(text, '.');
}

void diff_add_verdict(struct text *text, const struct diff *diff) {
    add_change(text, diff);
    if (study_mixes_mpi_timing(diff->study))
        text_add(text, " " STUDY_MIXED_TIMING);
    if (diff->study->has_estimates)
        text_add(text, " " STUDY_ESTIMATES);

    for (enum diff_side side = 0; side < DIFF_SIDES; side++) {
        if (diff->study->groups.items[side].sizes_differ)
            text_printf(
                text, " The %s runs differ in their number of ranks, so they are no true repeats.",
                side == DIFF_OLD ? "old" : "new");
    }
}

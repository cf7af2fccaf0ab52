#include "tools/report/compare/scaling.h"

#include "tools/report/compare/study_tables.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A region has stopped scaling below this efficiency, if it loses this share of the run. */
static const double POOR_EFFICIENCY = 0.8, LEAST_LOSS = 0.02;

static double time_at(const struct scaling *scaling, uint32_t point) {
    return scaling->points.items[point].group->values[RUN_TIME].mean;
}

/* What `base_ns` would become at that point with perfect scaling. */
static double ideal_ns(const struct scaling *scaling, uint32_t point, double base_ns) {
    const struct scaling_point *points = scaling->points.items;
    return scaling->weak ? base_ns : base_ns * points[0].scale / points[point].scale;
}

double scaling_self_ns(const struct scaling *scaling, uint32_t point, uint32_t node) {
    return study_region(scaling->points.items[point].group, node, REGION_SELF).mean;
}

static double label_value(const struct study_group *group) {
    char *end;
    double value = strtod(group->label, &end);
    return !end[strspn(end, " \t")] && isnormal(value) && value > 0 ? value : NAN;
}

static int compare_points(const void *left_item, const void *right_item) {
    const struct scaling_point *left = left_item, *right = right_item;
    return left->scale != right->scale ? COMPARE(left->scale, right->scale)
                                       : strverscmp(left->group->label, right->group->label);
}

static bool add_points(struct scaling *scaling) {
    const struct study *study = scaling->study;
    bool numeric = true;
    for (uint32_t i = 0; i < study->groups.count; i++)
        numeric &= !isnan(label_value(&study->groups.items[i]));

    for (uint32_t i = 0; i < study->groups.count; i++) {
        struct scaling_point *point = ARRAY_ADD(scaling->points);
        if (!point)
            return false;
        point->group = &study->groups.items[i];
        point->scale = numeric ? label_value(point->group) : point->group->size;
    }

    ARRAY_SORT(scaling->points, compare_points);
    for (uint32_t i = 0; i < scaling->points.count; i++) {
        struct scaling_point *point = &scaling->points.items[i];
        point->efficiency = ideal_ns(scaling, i, time_at(scaling, 0)) / time_at(scaling, i);
        point->speedup = point->efficiency * point->scale / scaling->points.items[0].scale;
    }

    return true;
}

static double over_ideal_ns(const struct scaling *scaling, uint32_t point, uint32_t node) {
    return scaling_self_ns(scaling, point, node) -
           ideal_ns(scaling, point, scaling_self_ns(scaling, 0, node));
}

static double calls_over_ideal_ns(const struct scaling *scaling, uint32_t point, uint32_t region) {
    const struct profile *tree = scaling->study->tree;
    double ns = 0;
    for (uint32_t call = tree->nodes.items[region].first_child; call != PROFILE_NONE;
         call = tree->nodes.items[call].next_sibling)
        ns += profile_is_mpi(tree, call) ? over_ideal_ns(scaling, point, call) : 0;
    return ns;
}

/* 0 unless the region has stopped scaling there. Waiting that only moves from one of a region's MPI
 * calls to another is no loss. */
static double loss_at(const struct scaling *scaling, uint32_t point, uint32_t node) {
    const struct profile *tree = scaling->study->tree;
    double ns = over_ideal_ns(scaling, point, node);
    double least_ns = LEAST_LOSS * time_at(scaling, point);
    if (ns >= least_ns && profile_is_mpi(tree, node))
        ns = fmin(ns, calls_over_ideal_ns(scaling, point, tree->nodes.items[node].parent));

    bool poor = ns > (1 - POOR_EFFICIENCY) * scaling_self_ns(scaling, point, node);
    return poor && ns >= least_ns ? ns : 0;
}

static int compare_regions(const void *left_item, const void *right_item) {
    const struct scaling_region *left = left_item, *right = right_item;
    if (left->stops_at != right->stops_at)
        return COMPARE(left->stops_at, right->stops_at);
    return left->lost_ns != right->lost_ns ? COMPARE(right->lost_ns, left->lost_ns)
                                           : COMPARE(left->node, right->node);
}

static bool add_regions(struct scaling *scaling) {
    const struct profile *tree = scaling->study->tree;
    for (uint32_t node = PROFILE_ROOT; node != PROFILE_NONE;
         node = profile_walk(tree, PROFILE_ROOT, node)) {
        double lost_ns = loss_at(scaling, scaling->points.count - 1, node);
        if (!(lost_ns > 0))
            continue;

        struct scaling_region *region = ARRAY_ADD(scaling->regions);
        if (!region)
            return false;

        *region = (struct scaling_region){.node = node, .lost_ns = lost_ns};
        while (!(loss_at(scaling, region->stops_at, node) > 0))
            region->stops_at++;
    }

    ARRAY_SORT(scaling->regions, compare_regions);
    return true;
}

static double largest_at_any_point(const struct scaling *scaling, uint32_t node) {
    double largest = 0;
    for (uint32_t i = 0; i < scaling->points.count; i++)
        largest = fmax(largest, scaling_self_ns(scaling, i, node));
    return largest;
}

static int compare_rows(const void *left_item, const void *right_item, void *scaling) {
    uint32_t left = *(const uint32_t *)left_item, right = *(const uint32_t *)right_item;
    int order = COMPARE(largest_at_any_point(scaling, right), largest_at_any_point(scaling, left));
    return order ? order : COMPARE(left, right);
}

static bool add_sheet(struct scaling *scaling, const struct study_table *table) {
    const struct profile_node *nodes = scaling->study->tree->nodes.items;
    struct scaling_sheet *sheet = ARRAY_ADD(scaling->sheets);
    if (!sheet)
        return false;
    sheet->table = table;

    for (uint32_t row = nodes[table->top].first_child; row != PROFILE_NONE;
         row = nodes[row].next_sibling) {
        uint32_t *slot = ARRAY_ADD(sheet->rows);
        if (!slot)
            return false;
        *slot = row;
    }

    if (!table->is_account && sheet->rows.count)
        qsort_r(sheet->rows.items, sheet->rows.count, sizeof(uint32_t), compare_rows, scaling);
    return true;
}

static bool add_sheets(struct scaling *scaling) {
    for (uint32_t i = 0; i < scaling->study->tables.count; i++) {
        const struct study_table *table = &scaling->study->tables.items[i];
        if (study_table_is_comparable(scaling->study, table) && !add_sheet(scaling, table))
            return false;
    }

    return true;
}

static bool add_note(struct scaling *scaling, const char *before, const char *label,
                     const char *after) {
    struct text *note = ARRAY_ADD(scaling->notes);
    if (!note)
        return false;

    text_add(note, before);
    text_add_printable(note, label);
    text_add(note, after);
    return !note->failed;
}

static bool mixes_jobs(const struct study_group *group) {
    const struct profile_global *command = profile_find_global(group->metadata, "cmdline");
    return group->sizes_differ || (command && strcmp(command->value, STUDY_VARIES) == 0);
}

static bool add_notes(struct scaling *scaling) {
    const struct scaling_point *points = scaling->points.items;
    uint32_t last = scaling->points.count - 1;
    const char *mixed = NULL, *jump = NULL;

    for (uint32_t i = last + 1; i-- > 0;) {
        if (mixes_jobs(points[i].group))
            mixed = points[i].group->label;
        if (i && points[i].group->runs == 1 && points[i].scale > points[i - 1].scale &&
            points[i].efficiency > 1.1 * points[i - 1].efficiency)
            jump = points[i].group->label;
    }

    bool done = true;
    if (!last)
        done = add_note(scaling, "All runs fall in one point. Add other sizes, or use --by=KEY.",
                        "", "");

    if (!scaling->weak && points[last].scale >= 2 * points[0].scale && points[last].speedup < 1.1)
        done &= add_note(scaling, "The time does not fall. If the problem grew too, use --weak.",
                         "", "");

    if (mixed)
        done &= add_note(scaling, "The runs at ", mixed,
                         " differ in command line or ranks, yet count as repeats.");

    if (study_mixes_mpi_timing(scaling->study))
        done &= add_note(scaling, STUDY_MIXED_TIMING, "", "");

    if (scaling->study->has_estimates)
        done &= add_note(scaling, STUDY_ESTIMATES, "", "");

    if (jump)
        done &= add_note(scaling, "Efficiency rises at ", jump,
                         ", which has one run. Repeat the runs to tell noise from a trend.");
    return done;
}

bool scaling_build(struct scaling *scaling) {
    return add_points(scaling) && add_regions(scaling) && add_sheets(scaling) && add_notes(scaling);
}

void scaling_free(struct scaling *scaling) {
    for (uint32_t i = 0; i < scaling->notes.count; i++)
        text_free(&scaling->notes.items[i]);
    for (uint32_t i = 0; i < scaling->sheets.count; i++)
        free(scaling->sheets.items[i].rows.items);

    free(scaling->sheets.items);
    free(scaling->notes.items);
    free(scaling->points.items);
    free(scaling->regions.items);
}

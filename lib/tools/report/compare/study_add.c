#include "tools/report/compare/study_add.h"

#include "profile/stacks.h"
#include "summary/functions.h"
#include "tools/report/compare/study_tables.h"
#include "tools/report/mode.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static struct study_group *group_named(struct study *study, const char *label) {
    label = profile_string(study->tree, label);
    for (uint32_t i = 0; i < study->groups.count; i++) {
        if (study->groups.items[i].label == label)
            return &study->groups.items[i];
    }

    struct study_group *group = ARRAY_ADD(study->groups);
    if (group)
        *group = (struct study_group){.label = label, .metadata = profile_new()};
    return group;
}

static void add_metadata(struct study_group *group, const struct profile *profile) {
    struct profile *known = group->metadata;
    for (uint32_t i = 0; i < known->globals.count; i++) {
        const struct profile_global *old = &known->globals.items[i];
        const struct profile_global *own = profile_find_global(profile, old->name);
        if (!own || strcmp(own->value, old->value) != 0)
            profile_set_text(known, old->name, STUDY_VARIES);
    }

    for (uint32_t i = 0; i < profile->globals.count; i++) {
        const struct profile_global *own = &profile->globals.items[i];
        if (!profile_find_global(known, own->name))
            profile_set_text(known, own->name, group->runs ? STUDY_VARIES : own->value);
    }
}

static void add_totals(struct study_group *group, const struct summary *summary) {
    repeats_add(&group->values[RUN_TIME], (double)summary_elapsed_ns(summary), 1);
    repeats_add(&group->values[RUN_MPI_SHARE], summary->mpi_share, 1);
    if (summary->efficiency.known) {
        repeats_add(&group->values[RUN_PARALLEL], summary->efficiency.parallel, 1);
        repeats_add(&group->values[RUN_LOAD_BALANCE], summary->efficiency.load_balance, 1);
        repeats_add(&group->values[RUN_COMMUNICATION], summary->efficiency.communication, 1);
    }

    group->sizes_differ |= group->runs && group->size != summary->profile->size;
    group->size = summary->profile->size;
}

static double time_in_run(const struct summary *summary, uint32_t node) {
    return (double)(node == PROFILE_ROOT ? summary->time.avg
                                         : summary_inside_run_ns(summary, node));
}

static void add_region(struct study_region *region, const struct summary *summary, uint32_t node) {
    const struct profile_node *nodes = summary->profile->nodes.items;
    const struct traffic *traffic = traffic_at(&summary->traffic, node);
    double ns = time_in_run(summary, node), self_ns = ns;
    double error_ns = fmax(0, (double)summary_error_ns(summary, node));

    for (uint32_t child = nodes[node].first_child; child != PROFILE_NONE;
         child = nodes[child].next_sibling) {
        self_ns -= time_in_run(summary, child);
        error_ns = hypot(error_ns, fmax(0, (double)summary_error_ns(summary, child)));
    }

    region->runs++;
    region->error_ns = fmax(region->error_ns, error_ns);
    repeats_add(&region->values[REGION_TIME], ns, 1);
    repeats_add(&region->values[REGION_SELF], fmax(0, self_ns), 1);
    repeats_add(&region->values[REGION_CALLS],
                (double)summary_spread(summary, node, summary->calls_metric).sum, 1);

    if (summary->traffic.measured[TRAFFIC_P2P] || traffic_has(traffic, TRAFFIC_P2P))
        repeats_add(&region->values[REGION_BYTES], (double)traffic_sent(traffic), 1);
}

static bool add_regions(struct study *study, struct study_group *group,
                        const struct summary *summary) {
    const struct profile *profile = summary->profile;
    uint32_t *matches = calloc(profile->nodes.count, sizeof *matches);
    bool done = matches;

    for (uint32_t node = PROFILE_ROOT; done && node != PROFILE_NONE;
         node = profile_walk(profile, PROFILE_ROOT, node)) {
        const struct profile_node *at = &profile->nodes.items[node];
        if ((profile_is_mpi(profile, node) && profile_is_outside_run(at->name)) ||
            stacks_is_code(at))
            matches[node] = PROFILE_NONE;
        else if (node != PROFILE_ROOT)
            matches[node] = profile_node(study->tree, matches[at->parent], at->attribute, at->name);

        if (matches[node] == PROFILE_NONE)
            continue;

        struct study_region *region = study_values_at(group, matches[node]);
        if (region)
            add_region(region, summary, node);
        else
            done = false;
    }

    free(matches);
    return done;
}

static double average_of(const struct summary *summary, uint32_t row, const char *metric) {
    uint32_t number = profile_find_metric(summary->profile, metric);
    return (double)spread_or_zero(summary_spread(summary, row, number).avg);
}

/* The table's own node counts the runs that have the table. */
static bool add_table(struct study *study, struct study_group *group, const struct summary *summary,
                      const struct compared_table *compared) {
    const struct profile_node *nodes = summary->profile->nodes.items;
    uint32_t table = profile_find_table(summary->profile, compared->stored_name);
    if (table == PROFILE_NONE)
        return true;

    uint32_t top = profile_table(study->tree, compared->stored_name);
    struct study_region *values = study_values_at(group, top);
    if (!values)
        return false;
    values->runs++;

    for (uint32_t row = nodes[table].first_child; row != PROFILE_NONE;
         row = nodes[row].next_sibling) {
        values = study_values_at(
            group, profile_node(study->tree, top, nodes[row].attribute, nodes[row].name));
        if (!values)
            return false;

        values->runs++;
        repeats_add(&values->values[REGION_TIME], average_of(summary, row, compared->time_metric),
                    1);
        repeats_add(&values->values[REGION_SELF], average_of(summary, row, compared->self_metric),
                    1);
    }

    return true;
}

static bool add_tables(struct study *study, struct study_group *group,
                       const struct summary *summary) {
    for (const struct report_mode *const *mode = report_modes(); *mode; mode++) {
        if ((*mode)->compared && !add_table(study, group, summary, (*mode)->compared))
            return false;
    }

    return true;
}

bool study_add(struct study *study, const char *label, const struct summary *summary) {
    if (!study->tree)
        study->tree = profile_new();

    struct study_group *group = study->tree ? group_named(study, label) : NULL;
    if (!group || !group->metadata)
        return false;

    add_metadata(group, summary->profile);
    add_totals(group, summary);
    group->runs++;
    study->has_estimates |= summary->error_metric != PROFILE_NONE;
    return add_regions(study, group, summary) && add_tables(study, group, summary) &&
           study_tables_add(study, group, summary) && !study->tree->failed &&
           !group->metadata->failed;
}

#include "tools/report/compare/study.h"

#include "table/row_path.h"

#include <math.h>
#include <stdlib.h>

void repeats_add(struct repeats *repeats, double value, uint32_t times) {
    if (!times || !isfinite(value))
        return;

    double gap = value - repeats->mean, weight = (double)times / (repeats->count + times);
    repeats->min = repeats->count ? fmin(repeats->min, value) : value;
    repeats->max = repeats->count ? fmax(repeats->max, value) : value;
    repeats->deviation += gap * gap * repeats->count * weight;
    repeats->mean += gap * weight;
    repeats->count += times;
}

double repeats_mean(struct repeats repeats) { return repeats.count ? repeats.mean : NAN; }

double repeats_spread(struct repeats repeats) {
    return repeats.count > 1 ? sqrt(repeats.deviation / (repeats.count - 1)) : NAN;
}

struct study_region *study_values_at(struct study_group *group, uint32_t node) {
    if (node == PROFILE_NONE)
        return NULL;

    while (group->regions.count <= node) {
        if (!ARRAY_ADD(group->regions))
            return NULL;
    }

    return &group->regions.items[node];
}

void study_free(struct study *study) {
    for (uint32_t i = 0; i < study->groups.count; i++) {
        free(study->groups.items[i].regions.items);
        profile_free(study->groups.items[i].metadata);
    }

    free(study->groups.items);
    free(study->tables.items);
    profile_free(study->tree);
    *study = (struct study){0};
}

bool study_mixes_mpi_timing(const struct study *study) {
    uint32_t runs = 0, timed = 0;
    for (uint32_t i = 0; i < study->groups.count; i++) {
        runs += study->groups.items[i].runs;
        timed += study->groups.items[i].values[RUN_MPI_SHARE].count;
    }
    return timed && timed < runs;
}

bool study_has(const struct study_group *group, uint32_t node) {
    return node < group->regions.count && group->regions.items[node].runs;
}

bool study_is_in_every_run(const struct study *study, uint32_t node) {
    for (uint32_t i = 0; i < study->groups.count; i++) {
        const struct study_group *group = &study->groups.items[i];
        if (!study_has(group, node) || group->regions.items[node].runs < group->runs)
            return false;
    }

    return true;
}

struct repeats study_region(const struct study_group *group, uint32_t node,
                            enum region_quantity quantity) {
    struct study_region region =
        study_has(group, node) ? group->regions.items[node] : (struct study_region){0};
    if (region.values[quantity].count || !region.runs)
        repeats_add(&region.values[quantity], 0, group->runs - region.runs);
    return region.values[quantity];
}

void study_add_path(struct text *text, const struct study *study, uint32_t node, size_t width) {
    text_add_node_path(text, study->tree, node, width);
    text_add(text, node == PROFILE_ROOT ? "(outside all regions)" : "");
}

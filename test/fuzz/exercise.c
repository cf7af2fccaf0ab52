#include "exercise.h"

#include "profile/cali.h"
#include "profile/names.h"
#include "report/caliper_text.h"
#include "report/render.h"

#include <stdlib.h>
#include <string.h>

void require(bool condition, const char *what) {
    if (condition)
        return;
    message_print("the fuzzer found: %s", what);
    abort();
}

static struct profile *copy_through_text(const struct profile *profile, bool bare) {
    struct text text = {0};
    struct error error = {""};
    (bare ? cali_write_bare : cali_write)(profile, &text);
    struct profile *copy = cali_read(text_string(&text), text.length, &error);
    require(copy, error.text);
    require(copy->nodes.count == profile->nodes.count && copy->size == profile->size &&
                copy->ranks.count == profile->ranks.count &&
                copy->pairs.count == profile->pairs.count,
            "what was read differs from what was written");
    text_free(&text);
    return copy;
}

static void move_cell(struct profile_cell *cell, uint32_t by) {
    cell->min_rank += by;
    cell->max_rank += by;
    for (uint32_t i = 0; i < cell->samples.count; i++)
        cell->samples.items[i].rank += by;
}

/* Makes it the upper half of a job twice the size. */
static void move_to_upper_half(struct profile *profile) {
    uint32_t by = profile->size;
    for (uint32_t i = 0; i < profile->nodes.count; i++) {
        for (uint32_t j = 0; j < profile->nodes.items[i].cells.count; j++)
            move_cell(&profile->nodes.items[i].cells.items[j], by);
    }
    for (uint32_t i = 0; i < profile->ranks.count; i++)
        profile->ranks.items[i].rank += by;
    for (uint32_t i = 0; i < profile->positions.count; i++)
        profile->positions.items[i].rank += by;
    for (uint32_t i = 0; i < profile->pairs.count; i++)
        profile->pairs.items[i].from += by;
    profile->size *= 2;
}

static void render_as_caliper(const struct profile *profile, size_t variety) {
    struct caliper_text_options options = {.inclusive = true,
                                           .exclusive = variety & 1,
                                           .order_by_time = variety & 2,
                                           .metadata = true,
                                           .summary = true,
                                           .timeseries = true,
                                           .max_column_width = variety % 7};
    struct text text = {0};
    caliper_text_tree(profile, &options, &text);
    caliper_text_mpi(profile, &options, &text);
    caliper_text_loops(profile, &options, &text);
    name_expand(&text, profile->output, profile, 0, variety & 1);
    text_free(&text);
}

static void render_summary(FILE *out, const struct summary *summary, size_t variety) {
    const struct renderer *const renderers[] = {&render_text, &render_json, &render_csv};
    const struct renderer *renderer = renderers[variety % 3];
    struct render_options options = {.outline.sort = variety / 3 % SORT_KINDS,
                                     .sorted = true,
                                     .all = variety % 5 < 2,
                                     .table = variety / 3 % CSV_TABLES};
    struct ensemble ensemble = {0};
    struct summary across;
    renderer->run(out, &(struct render_run){.name = "run.cali", .summary = summary}, 0, &options);
    if (renderer->end && ensemble_add(&ensemble, "one", false, summary, NULL, 0) &&
        ensemble_add(&ensemble, "two", true, summary, NULL, 0) &&
        summary_view(&across, ensemble.regions, PROFILE_NONE)) {
        renderer->end(out, &ensemble, &across, &options);
        summary_free(&across);
    }
    ensemble_free(&ensemble);
}

static void render(struct profile *profile, size_t variety) {
    static FILE *out;
    struct summary summary;
    struct error ignored;
    if (!out)
        out = fopen("/dev/null", "w");
    if (summary_build(&summary, profile, variety % 11 < 2 ? variety % 11 : PROFILE_NONE,
                      &ignored)) {
        render_summary(out, &summary, variety);
        summary_free(&summary);
    }
}

void exercise_profile(struct profile *profile, size_t variety) {
    /* The command writes and merges only what ranktap recorded. */
    if (profile->native && profile->size <= PROFILE_RANK_LIMIT / 2) {
        struct profile *upper = copy_through_text(profile, variety & 1);
        if (variety & 2) {
            move_to_upper_half(upper);
            profile_merge(profile, upper);
            profile_settle(profile);
        }
        profile_free(upper);
        render_as_caliper(profile, variety / 4);
    }
    render(profile, variety);
}

#include "exercise.h"

#include "cali/cali.h"
#include "profile/names.h"
#include "spec/parse.h"
#include "spec/registry.h"
#include "summary/caliper_text.h"
#include "tools/report/render.h"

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

/* Adds the ranks of `lower` again, as the upper half of a job twice the size. */
static void add_upper_half(struct profile *profile, const struct profile *lower) {
    struct profile *upper = profile_new();
    uint32_t by = lower->size, *node_of = calloc(lower->nodes.count, sizeof *node_of);
    upper->size = 2 * by;
    for (uint32_t i = 0; i < lower->metrics.count; i++)
        profile_metric(upper, lower->metrics.items[i].name, lower->metrics.items[i].unit);
    for (uint32_t i = 0; i < lower->nodes.count; i++) {
        const struct profile_node *node = &lower->nodes.items[i];
        node_of[i] = node->parent == PROFILE_NONE
                         ? i
                         : profile_node(upper, node_of[node->parent], node->attribute, node->name);
        for (uint32_t j = 0; j < node->cells.count; j++) {
            const struct profile_cell *cell = &node->cells.items[j];
            profile_add_value(upper, node_of[i], cell->metric, cell->max_rank + by, cell->max);
        }
    }
    for (uint32_t i = 0; i < lower->ranks.count; i++) {
        struct profile_rank rank = lower->ranks.items[i];
        rank.rank += by;
        profile_add_rank(upper, &rank);
    }
    struct text text = {0};
    struct error error = {""};
    cali_write_bare(upper, &text);
    require(cali_merge(profile, text_string(&text), text.length, &error), error.text);
    profile_finish(profile);
    text_free(&text);
    profile_free(upper);
    free(node_of);
}

static void render_as_caliper(const struct profile *profile, size_t variety) {
    struct text text = {0};
    const struct config *config;

    for (size_t i = 0; (config = catalogue_config(i)); i++) {
        char string[256];
        struct spec spec = {.modes = registry_modes};
        snprintf(string, sizeof string,
                 "%s,print.metadata,time.exclusive=%zu,order_by_time=%zu,max_column_width=%zu",
                 config->name, variety & 1, variety & 2, variety % 7);
        spec_parse(&spec, string);
        caliper_text_write(profile, &spec.channels.items[0], &text);
        spec_free(&spec);
    }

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
        struct profile *copy = copy_through_text(profile, variety & 1);
        if (variety & 2)
            add_upper_half(profile, copy);
        profile_free(copy);
        render_as_caliper(profile, variety / 4);
    }
    render(profile, variety);
}

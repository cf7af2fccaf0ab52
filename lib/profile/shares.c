#include "profile/shares.h"

#include <math.h>
#include <string.h>

void shares_notice_fact(struct profile *profile, const struct profile_rank_fact *fact) {
    if (fact->value == profile->recipe_text || strcmp(fact->name, FACT_RECIPE) != 0)
        return;

    struct error reason = {"the ranks' CPUs have different recipes, so their counts do not add up"};
    struct error warning;
    recipe_free(profile->recipe);
    profile->recipe =
        profile->recipe_text ? NULL : recipe_parse(fact->value, strlen(fact->value), &reason);
    profile->recipe_text = fact->value;

    if (profile->recipe)
        return;

    error_format(&warning, "there are no top-down shares: %s", reason.text);
    profile_add_warning(profile, &(struct profile_warning){.text = warning.text});
}

static double count_of(const struct profile_cell *cell, uint32_t rank) {
    return (double)(rank == PROFILE_NONE ? cell->sum : profile_cell_value(cell, rank));
}

double shares_at(const struct profile *profile, uint32_t node, uint32_t rank, bool self,
                 double *shares) {
    const struct recipe *recipe = profile->recipe;
    double counts[RECIPE_EVENT_LIMIT];
    uint32_t ranks[RECIPE_EVENT_LIMIT], most_ranks = 0;
    struct text name = {0};
    for (enum topdown_part part = 0; part < TOPDOWN_PARTS; part++)
        shares[part] = NAN;

    if (!recipe)
        return 0;

    for (uint32_t i = 0; i < recipe->events.count; i++) {
        text_truncate(&name, 0);
        text_add(&name, COUNTER_PREFIX);
        text_add(&name, recipe->events.items[i].name);
        text_add(&name, self ? ".self" : "");

        const struct profile_cell *cell =
            profile_find_cell(profile, node, profile_find_metric(profile, text_string(&name)));
        ranks[i] = cell ? cell->ranks : 0;
        counts[i] = ranks[i] ? count_of(cell, rank) : NAN;
        most_ranks = ranks[i] > most_ranks ? ranks[i] : most_ranks;
    }

    /* A sum that lacks some ranks cannot be set against one that has them. */
    for (uint32_t i = 0; rank == PROFILE_NONE && i < recipe->events.count; i++)
        counts[i] = ranks[i] == most_ranks ? counts[i] : NAN;

    text_free(&name);
    return recipe_apply(recipe, counts, shares);
}

void shares_warn_if_refused(struct profile *profile) {
    static const struct profile_warning warning = {
        .text =
            "top-down shares are left out where they sum far from 100%: the recipe may not suit "
            "this CPU, or a region was too short for events that take turns"};
    double shares[TOPDOWN_PARTS];

    for (uint32_t node = 0; profile->recipe && node < profile->nodes.count; node++) {
        profile_compact(profile);
        if (shares_at(profile, node, PROFILE_NONE, false, shares) == RECIPE_REFUSED) {
            profile_add_warning(profile, &warning);
            return;
        }
    }
}

enum topdown_part shares_part(const char *metric) {
    if (!has_prefix(metric, TOPDOWN_PREFIX))
        return TOPDOWN_PARTS;

    enum topdown_part part = 0;
    while (part < TOPDOWN_PARTS &&
           strcmp(metric + strlen(TOPDOWN_PREFIX), topdown_parts[part].name) != 0)
        part++;

    return part;
}

double shares_percent(const struct profile *profile, uint32_t node, uint32_t rank,
                      enum topdown_part part) {
    double shares[TOPDOWN_PARTS];
    shares_at(profile, node, rank, false, shares);
    return 100 * shares[part];
}

#include "modes/sampling/code.h"

#include "profile/accumulate.h"
#include "profile/places.h"
#include "summary/functions.h"
#include "table/function_name.h"
#include "table/row_path.h"

#include <math.h>
#include <stdlib.h>

enum { CALLER_LIMIT = 32, WIDEST_FUNCTION = 48 };

uint32_t code_table(const struct summary *summary, const char *name) {
    return profile_find_table(summary->profile, name);
}

struct summary code_sampled(const struct summary *summary) {
    struct summary sampled = *summary;
    sampled.time_metric = profile_find_metric(summary->profile, METRIC_SAMPLED);
    sampled.self_metric = profile_find_metric(summary->profile, METRIC_SAMPLED_SELF);
    sampled.tree_ns = spread_or_zero(
        summary_spread(summary, code_table(summary, TABLE_SAMPLED), sampled.time_metric).avg);
    return sampled;
}

static profile_number average_ns(const struct summary *summary, uint32_t row, const char *metric) {
    uint32_t number = profile_find_metric(summary->profile, metric);
    return spread_or_zero(summary_spread(summary, row, number).avg);
}

bool code_is_mostly_generated(const struct summary *summary) {
    const struct profile *profile = summary->profile;
    uint32_t sampled = code_table(summary, TABLE_SAMPLED);
    uint32_t of_user = code_table(summary, TABLE_USER_STACKS);
    profile_number generated_ns =
        average_ns(summary, profile_find_node(profile, sampled, ROW_UNKNOWN), METRIC_SAMPLED);

    return generated_ns > average_ns(summary, sampled, METRIC_SAMPLED) / 2 &&
           average_ns(summary, of_user, METRIC_SAMPLED_WORK) < summary->compute_time.avg / 2;
}

struct spread code_time(const struct summary *summary, enum code_kind kind, uint32_t row) {
    return summary_spread(summary, row,
                          kind == CODE_SITES
                              ? summary->time_metric
                              : profile_find_metric(summary->profile, METRIC_SAMPLED_SELF));
}

uint32_t code_site_call(const struct profile *profile, uint32_t site) {
    while (profile->nodes.items[site].depth > 2)
        site = profile->nodes.items[site].parent;
    return site;
}

double code_share(const struct summary *summary, enum code_kind kind, uint32_t row) {
    const struct profile *profile = summary->profile;
    profile_number whole =
        kind == CODE_SITES ? summary->functions_ns : code_sampled(summary).tree_ns;
    if (!(whole > 0) ||
        (kind == CODE_SITES &&
         profile_is_outside_run(profile->nodes.items[code_site_call(profile, row)].name)))
        return NAN;

    return (double)fminl(1, spread_or_zero(code_time(summary, kind, row).avg) / whole);
}

struct ranked {
    uint32_t row;
    double share;
};

static int compare_ranked(const void *left_item, const void *right_item) {
    const struct ranked *left = left_item, *right = right_item;
    return left->share != right->share ? COMPARE(right->share, left->share)
                                       : COMPARE(left->row, right->row);
}

static bool is_of_kind(const struct summary *summary, enum code_kind kind, uint32_t row) {
    uint32_t depth = summary->profile->nodes.items[row].depth;
    if (kind == CODE_FUNCTIONS)
        return depth == 2 && summary_entered(summary, row);
    return depth > 2 && depth <= 2 + CALLER_LIMIT && code_time(summary, kind, row).ranks;
}

bool code_rank(struct outline *ranking, const struct summary *summary, enum code_kind kind,
               const struct outline_options *cuts) {
    uint32_t table = code_table(summary, kind == CODE_SITES ? TABLE_CALLSITES : TABLE_SAMPLED);
    ARRAY(struct ranked) all = {0};
    bool done = true;

    *ranking = (struct outline){0};
    for (uint32_t row = table; done && row != PROFILE_NONE;
         row = profile_walk(summary->profile, table, row)) {
        if (!is_of_kind(summary, kind, row))
            continue;
        struct ranked *ranked = ARRAY_ADD(all);
        if ((done = ranked))
            *ranked = (struct ranked){row, (double)spread_or_zero(code_share(summary, kind, row))};
    }

    ARRAY_SORT(all, compare_ranked);
    for (uint32_t i = 0; done && i < all.count && (!cuts->rows || i < cuts->rows) &&
                         all.items[i].share >= cuts->min_share;
         i++) {
        uint32_t *row = ARRAY_ADD(ranking->nodes);
        if ((done = row))
            *row = all.items[i].row;
    }

    ranking->cut = all.count - ranking->nodes.count;
    free(all.items);
    return done;
}

static void add_callers(struct profile *tree, const struct profile *profile, uint32_t row,
                        profile_number ns) {
    const struct profile_node *nodes = profile->nodes.items;
    uint32_t time = profile_metric(tree, METRIC_TIME, "ns"), below = PROFILE_ROOT;
    if (stacks_is_line(&nodes[row]))
        row = nodes[row].parent;

    for (int i = 0;
         i <= CALLER_LIMIT && (stacks_is_code(&nodes[row]) || profile_is_mpi(profile, row));
         i++, row = nodes[row].parent) {
        below = profile_node(tree, below, ATTRIBUTE_FUNCTION, nodes[row].name);
        profile_accumulate(tree, below, time, 0, spread_count(ns));
    }
}

bool callers_build(struct callers *callers, const struct summary *summary) {
    struct summary sampled = code_sampled(summary);
    uint32_t table = code_table(summary, TABLE_STACKS);
    *callers = (struct callers){.tree = profile_new()};

    for (uint32_t row = table; callers->tree && row != PROFILE_NONE;
         row = profile_walk(summary->profile, table, row)) {
        profile_number ns = summary_spread(summary, row, sampled.self_metric).avg;
        if (ns > 0)
            add_callers(callers->tree, summary->profile, row, ns);
    }

    if (!callers->tree || callers->tree->failed ||
        !summary_view(&callers->summary, callers->tree, PROFILE_NONE))
        return false;

    callers->summary.ranks = 1;
    callers->summary.tree_ns = sampled.tree_ns;
    return true;
}

void callers_free(struct callers *callers) {
    summary_free(&callers->summary);
    profile_free(callers->tree);
}

void code_add_function(struct text *text, const char *function, bool whole) {
    if (whole)
        text_add_printable(text, function);
    else
        function_name_add(text, function, WIDEST_FUNCTION);
}

void code_add_line(struct text *text, const char *line, bool whole) {
    text_add_printable(text, whole ? line : basename(line));
}

void code_add_site(struct text *text, const struct profile *profile, uint32_t site, bool whole) {
    uint32_t *path = node_ancestors(profile, site);
    text->failed |= !path;

    for (uint32_t i = 2; path && i < profile->nodes.items[site].depth; i++) {
        const char *name = profile->nodes.items[path[i]].name, *line = place_location(name);
        struct text function = place_function(name);
        text_add(text, i > 2 ? " < " : "");
        code_add_function(text, text_string(&function), whole);

        text_free(&function);
        if (!*line)
            continue;

        text_add(text, " (");
        code_add_line(text, line, whole);
        text_add_char(text, ')');
    }

    free(path);
}

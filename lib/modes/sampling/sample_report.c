#include "modes/sampling/sample_report.h"

#include "modes/sampling/code.h"
#include "summary/caliper_table.h"

#include <math.h>
#include <stdlib.h>

struct sample_options {
    struct caliper_layout layout;
    bool callpath, module;
};

static void add_sample_headings(struct table *table, const struct sample_options *options) {
    static const char *const one_rank[] = {"Samples", "Time (sec)"};
    static const char *const across[] = {"Min time/rank", "Max time/rank", "Avg time/rank",
                                         "Total time", "Time %"};

    table_column(table, TABLE_NAMES, "Path");
    if (options->layout.one_rank)
        caliper_table_add_columns(table, one_rank, COUNT_OF(one_rank));
    else
        caliper_table_add_columns(table, across, COUNT_OF(across));
    table_column(table, TABLE_LEFT, "Function");
    table_column(table, TABLE_LEFT, "Module");
    table_column(table, TABLE_LEFT, "Source");
}

static void add_sampled_time(struct table *table, const struct summary *sampled, struct spread time,
                             const struct sample_options *options) {
    const struct profile_global *rate =
        profile_find_global(sampled->profile, "ranktap.sample.frequency");
    if (options->layout.one_rank) {
        caliper_table_add_count(table,
                                rate ? time.sum * strtoul(rate->value, NULL, 10) / 1e9L : NAN);
        caliper_table_add_seconds(table, time.sum);
        return;
    }

    caliper_table_add_seconds(table, time.min);
    caliper_table_add_seconds(table, time.max);
    caliper_table_add_seconds(table, time.avg);
    caliper_table_add_seconds(table, time.sum);
    caliper_table_add_percent(table, time.sum, sampled->tree_ns * sampled->ranks);
}

/* Without callpath, what was sampled in a region are rows " |-" beneath it. */
static void add_sample_row(struct table *table, const struct summary *sampled, uint32_t row,
                           const struct sample_options *options) {
    const struct profile *profile = sampled->profile;
    const struct profile_node *nodes = profile->nodes.items, *at = &nodes[row];
    const struct profile_node *function = stacks_is_line(at) ? &nodes[at->parent] : at;
    bool is_code = stacks_is_code(function) || strcmp(function->attribute, ATTRIBUTE_MPI) == 0;
    bool in_path = !stacks_is_line(at) && (!is_code || options->callpath);
    struct spread self = caliper_spread_at(profile, row, METRIC_SAMPLED_SELF);
    if (!in_path && !self.ranks)
        return;

    uint32_t depth = at->depth;
    if (!in_path)
        depth = options->callpath ? function->depth : function->depth - 1;

    uint32_t level = depth > 2 ? depth - 2 : 0; /* The tables' root and this table are not shown. */
    caliper_table_add_name(table, level, in_path ? at->name : " |-");
    add_sampled_time(table, sampled, self, options);

    uint32_t total = profile_find_node(profile, code_table(sampled, TABLE_SAMPLED), function->name);
    text_add_printable(table_cell(table), !in_path && is_code ? function->name : "");
    text_add_printable(table_cell(table), options->module && is_code && total != PROFILE_NONE
                                              ? nodes[total].attribute
                                              : "");
    text_add_printable(table_cell(table), stacks_is_line(at) ? at->name : "");
}

void sample_report_write(const struct profile *profile, const struct spec_channel *channel,
                         struct text *text) {
    struct sample_options options = {.layout = caliper_layout_of(channel),
                                     .callpath = spec_enabled(channel, "callpath"),
                                     .module = spec_enabled(channel, "source.module")};
    struct summary summary;
    struct outline outline;
    caliper_add_metadata(profile, &options.layout, text);

    if (!summary_view(&summary, profile, PROFILE_NONE)) {
        text->failed = true;
        return;
    }

    struct summary sampled = code_sampled(&summary);
    struct table table = caliper_table_begin(&options.layout);
    text->failed |=
        !outline_build(&outline, &sampled, code_table(&sampled, TABLE_STACKS),
                       &(struct outline_options){.sort = SORT_TIME, .code_first = true});
    add_sample_headings(&table, &options);

    for (uint32_t i = 0; i < outline.nodes.count; i++)
        add_sample_row(&table, &sampled, outline.nodes.items[i], &options);

    table_finish(&table, text);
    outline_free(&outline);
    summary_free(&summary);
}

#include "tools/report/run_tables.h"

#include "summary/extras.h"

#include <math.h>

static const struct sheet_column region_columns[] = {
    {.key = "path", .type = CELL_PATH},
    {.key = "name", .type = CELL_NAME},
    {.key = "kind", .type = CELL_TEXT},
    {.key = "depth"},
};

static const struct sheet_column value_columns[] = {
    {.key = "entered"},
    {.key = "calls"},
    {.key = "share", .type = CELL_SHARE},
    {.key = "time", .type = CELL_TIMES},
    {.key = "self_time_avg", .type = CELL_TIME},
};

static void add_metric_columns(struct sheet *sheet, const char *metric) {
    static const char *const statistics[] = {"min", "avg", "max", "sum"};
    struct text name = {0};
    text_add_clean(&name, metric);

    for (size_t i = 0; i < COUNT_OF(statistics); i++) {
        const char *key = sheet_string(sheet, "%s_%s", text_string(&name), statistics[i]);
        sheet_add_column(sheet, (struct sheet_column){.key = key, .foreign_key = true});
    }

    sheet->failed |= name.failed;
    text_free(&name);
}

static void add_value_columns(struct sheet *sheet, const struct render_options *options) {
    sheet_add_columns(sheet, value_columns, COUNT_OF(value_columns));

    for (int field = 0; field < TRAFFIC_FIELDS; field++) {
        const struct traffic_source *source = &traffic_sources[field];
        const char *key =
            sheet_string(sheet, "%s_%s", traffic_group_keys[source->group], source->key);
        sheet_add_column(sheet, (struct sheet_column){.key = key});
    }

    for (uint32_t i = 0; i < options->metrics.count; i++)
        add_metric_columns(sheet, options->metrics.items[i]);

    sheet_add_column(sheet, (struct sheet_column){.key = "time_error", .type = CELL_TIME});
}

static void add_values(struct sheet *sheet, const struct table_request *request, uint32_t node,
                       bool entered_is_known) {
    const struct summary *summary = request->summary;
    sheet_add_number(sheet,
                     entered_is_known ? (profile_number)summary_entered(summary, node) : NAN);
    sheet_add_number(sheet, summary_spread(summary, node, summary->calls_metric).sum);
    sheet_add_number(sheet, summary_share(summary, node));
    sheet_add_times(sheet, summary_spread(summary, node, summary->time_metric));
    sheet_add_number(sheet, summary_spread(summary, node, summary->self_metric).avg);

    const struct traffic *traffic = traffic_at(&summary->traffic, node);
    for (int field = 0; field < TRAFFIC_FIELDS; field++) {
        enum traffic_group group = traffic_sources[field].group;
        bool known = summary->traffic.measured[group] || traffic_has(traffic, group);
        sheet_add_number(sheet, known ? (profile_number)traffic->values[field] : NAN);
    }

    for (uint32_t i = 0; i < request->options->metrics.count; i++) {
        struct extra extra = extra_find(summary->profile, request->options->metrics.items[i]);
        struct spread spread = summary_measured(summary, node, extra.metric);
        sheet_add_number(sheet, spread.min);
        sheet_add_number(sheet, spread.avg);
        sheet_add_number(sheet, spread.max);
        sheet_add_number(sheet, spread.sum);
    }

    sheet_add_number(sheet, summary_error_ns(summary, node));
}

static void add_region(struct sheet *sheet, const struct table_request *request, uint32_t node) {
    const struct profile *profile = request->summary->profile;
    const struct profile_node *region = &profile->nodes.items[node];
    if (!sheet_add_row(sheet))
        return;

    sheet_add_path(sheet, profile, PROFILE_ROOT, node);
    sheet_add_text(sheet, region->name);
    sheet_add_text(sheet, region->attribute);
    sheet_add_number(sheet, region->depth);
    add_values(sheet, request, node, !profile->entered_unknown);
}

static void fill_regions(struct sheet *sheet, const struct table_request *request) {
    const struct summary *summary = request->summary;
    sheet_add_columns(sheet, region_columns, COUNT_OF(region_columns));
    add_value_columns(sheet, request->options);
    sheet_begin(sheet, (struct sheet_look){.top_name = ""});
    if (!summary)
        return;

    /* Without regions, a metric's values are at the root, which otherwise has no row. */
    if (request->options->metrics.count && summary->ranks && !summary_has_regions(summary))
        add_region(sheet, request, PROFILE_ROOT);

    struct outline outline;
    sheet->failed |= !outline_build(&outline, summary, PROFILE_ROOT, &request->options->outline);
    for (uint32_t i = 0; i < outline.nodes.count; i++)
        add_region(sheet, request, outline.nodes.items[i]);
    outline_free(&outline);
}

static void fill_functions(struct sheet *sheet, const struct table_request *request) {
    const struct summary *summary = request->summary;
    sheet_add_column(sheet, (struct sheet_column){.key = "function", .type = CELL_NAME});
    add_value_columns(sheet, request->options);
    sheet_begin(sheet, (struct sheet_look){0});
    if (!summary)
        return;

    /* In Caliper's files the table is summed from statistics, which do not tell its ranks. */
    const struct profile *profile = summary->profile;
    bool entered_is_known = profile->native && !profile->entered_unknown;

    struct outline_options order = render_function_order(request->options);
    struct outline outline;
    sheet->failed |= !outline_build(&outline, summary, summary->functions, &order);
    for (uint32_t i = 0; i < outline.nodes.count && sheet_add_row(sheet); i++) {
        sheet_add_text(sheet, profile->nodes.items[outline.nodes.items[i]].name);
        add_values(sheet, request, outline.nodes.items[i], entered_is_known);
    }

    outline_free(&outline);
}

static void fill_ranks(struct sheet *sheet, const struct table_request *request) {
    static const struct sheet_column columns[] = {
        {.key = "rank", .type = CELL_ID},
        {.key = "host", .type = CELL_TEXT},
        {.key = "time", .type = CELL_TIME},
        {.key = "mpi_time", .type = CELL_TIME},
    };
    const struct summary *summary = request->summary;
    if (summary && !summary->profile->ranks.count)
        return;

    sheet_add_columns(sheet, columns, COUNT_OF(columns));
    sheet_begin(sheet, (struct sheet_look){0});

    for (uint32_t i = 0; summary && i < summary->profile->ranks.count; i++) {
        const struct profile_rank *rank = &summary->profile->ranks.items[i];
        if (!summary_has_rank(summary, rank->rank) || !sheet_add_row(sheet))
            continue;

        sheet_add_number(sheet, rank->rank);
        sheet_add_text(sheet, rank->host);
        sheet_add_number(sheet, rank->run_ns);
        sheet_add_number(sheet,
                         rank->mpi_ns == PROFILE_UNMEASURED ? NAN : (profile_number)rank->mpi_ns);
    }
}

static void fill_matrix(struct sheet *sheet, const struct table_request *request) {
    static const struct sheet_column columns[] = {
        {.key = "from", .type = CELL_ID},
        {.key = "to", .type = CELL_ID},
        {.key = "block", .left_out_of = SHEET_JSON}, /* JSON states it once. */
        {.key = "messages"},
        {.key = "bytes", .type = CELL_BYTES},
    };
    const struct summary *summary = request->summary;

    sheet_add_columns(sheet, columns, COUNT_OF(columns));
    sheet_begin(sheet, (struct sheet_look){0});

    for (uint32_t i = 0; summary && i < summary->profile->pairs.count; i++) {
        const struct profile_pair *pair = &summary->profile->pairs.items[i];
        if (!summary_has_pair(summary, pair) || !sheet_add_row(sheet))
            continue;

        sheet_add_number(sheet, pair->from);
        sheet_add_number(sheet, pair->to);
        sheet_add_number(sheet, summary->profile->pair_block);
        sheet_add_number(sheet, pair->messages);
        sheet_add_number(sheet, pair->bytes);
    }
}

const struct report_table regions_table = {.name = "regions", .fill = fill_regions};
const struct report_table functions_table = {.name = "mpi", .fill = fill_functions};
const struct report_table ranks_table = {
    .name = "ranks", .json_key = "per_rank", .fill = fill_ranks};
const struct report_table matrix_table = {
    .name = "matrix", .json_key = "matrix", .fill = fill_matrix};

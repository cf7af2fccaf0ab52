#include "tools/report/render.h"

#include "profile/paths.h"
#include "summary/left_out.h"
#include "summary/unfinished.h"
#include "summary/waiting.h"
#include "table/json.h"
#include "table/row_path.h"
#include "table/units.h"
#include "tools/report/account.h"
#include "tools/report/documents/json_sections.h"
#include "tools/report/findings/findings.h"
#include "tools/report/run_tables.h"

#include <stdlib.h>
#include <string.h>

static void write_sizes(struct json_stream *json, const struct traffic *traffic) {
    json_stream_open(json, "sizes", '[');
    for (unsigned size_class = 0; size_class < TRAFFIC_SIZE_CLASSES; size_class++) {
        if (!traffic->sizes[size_class])
            continue;
        json_stream_open(json, NULL, '{');
        json_stream_count(json, "min", traffic_smallest_size(size_class));
        json_stream_count(json, "max", traffic_largest_size(size_class));
        json_stream_count(json, "messages", traffic->sizes[size_class]);
        json_stream_close(json, '}');
    }

    json_stream_close(json, ']');
}

static void write_traffic(struct json_stream *json, const struct summary *summary, uint32_t node) {
    const struct traffic *traffic = traffic_at(&summary->traffic, node);
    const bool *measured = summary->traffic.measured;
    for (enum traffic_group group = 0; group < TRAFFIC_GROUPS; group++) {
        if (node == PROFILE_ROOT ? !measured[group] : !traffic_has(traffic, group))
            continue;

        json->new_line = node == PROFILE_ROOT;
        json_stream_open(json, traffic_group_keys[group], '{');

        for (int field = 0; field < TRAFFIC_FIELDS; field++) {
            if (traffic_sources[field].group == group)
                json_stream_count(json, traffic_sources[field].key, traffic->values[field]);
        }

        if (group == TRAFFIC_P2P && measured[group])
            write_sizes(json, traffic);
        json_stream_close(json, '}');
    }
}

static void write_other_metrics(struct json_stream *json, const struct summary *summary,
                                uint32_t node) {
    const struct profile_node *at = &summary->profile->nodes.items[node];
    bool opened = false;
    for (uint32_t i = 0; i < at->cells.count; i++) {
        const struct profile_metric *metric =
            &summary->profile->metrics.items[at->cells.items[i].metric];
        struct spread spread = spread_of_cell(&at->cells.items[i], summary->rank);
        if (!spread.ranks || report_has_key_for(metric->name))
            continue;

        if (!opened)
            json_stream_open(json, "metrics", '{');
        opened = true;

        json_stream_key(json, metric->name);
        json_stream_open(json, NULL, '{');
        json_stream_extremes(json, spread, 1, "max_rank");
        json_stream_number(json, "sum", spread.sum);

        if (!summary->profile->entered_unknown)
            json_stream_count(json, "ranks", spread.ranks);
        if (metric->unit && *metric->unit)
            json_stream_string(json, "unit", metric->unit);

        json_stream_close(json, '}');
    }

    if (opened)
        json_stream_close(json, '}');
}

static void write_metrics(struct json_stream *json, const struct summary *summary, uint32_t node) {
    write_traffic(json, summary, node);
    for (const struct report_mode *const *mode = report_modes(); *mode; mode++) {
        if ((*mode)->write_node_json)
            (*mode)->write_node_json(json, summary, node);
    }

    write_other_metrics(json, summary, node);
}

static void write_calls(struct json_stream *json, const struct summary *summary, uint32_t node) {
    struct spread calls = summary_spread(summary, node, summary->calls_metric);
    if (calls.ranks)
        json_stream_count(json, "calls", spread_count(calls.sum));
}

static void write_values(struct json_stream *json, const struct summary *summary, uint32_t node) {
    write_calls(json, summary, node);
    json_stream_times(json, "time", summary_spread(summary, node, summary->time_metric));

    struct spread error = summary_measured(summary, node, summary->error_metric);
    if (summary_is_estimate(summary, node))
        json_stream_bool(json, "time_is_estimate", true);
    if (error.ranks)
        json_stream_number(json, "time_error", error.max / UNITS_SECOND);

    json_stream_times(json, "self_time", summary_spread(summary, node, summary->self_metric));
    if (summary_self_is_estimate(summary, node))
        json_stream_bool(json, "self_time_is_estimate", true);
    json_stream_times(json, "time_outside_mpi",
                      summary_spread(summary, node, summary->compute_metric));
    json_stream_number(json, "share", summary_share(summary, node));
    write_metrics(json, summary, node);
}

static void write_region(struct json_stream *json, const struct summary *summary, uint32_t node) {
    if (!summary->profile->entered_unknown)
        json_stream_count(json, "ranks", summary_entered(summary, node));
    write_values(json, summary, node);
}

static void write_rank_times(struct json_stream *json, const char *key,
                             const struct summary *summary, uint32_t node, uint32_t metric) {
    const struct profile_cell *cell = profile_find_cell(summary->profile, node, metric);
    if (!cell || !summary->profile->has_rank_values || summary->rank != PROFILE_NONE)
        return;

    json_stream_open(json, key, '[');
    for (uint32_t i = 0; i < profile_cell_entries(cell); i++) {
        json_stream_count(json, NULL, profile_cell_entry(cell, i).rank);
        json_stream_count(json, NULL, spread_count(profile_cell_entry(cell, i).value));
    }

    json_stream_close(json, ']');
}

static void write_region_for_page(struct json_stream *json, const struct summary *summary,
                                  uint32_t node) {
    write_region(json, summary, node);
    json_stream_number(json, "time_in_run", summary_inside_run_ns(summary, node) / UNITS_SECOND);
    write_rank_times(json, "rank_and_ns", summary, node, summary->time_metric);
    write_rank_times(json, "rank_and_ns_outside_mpi", summary, node, summary->compute_metric);
}

static void write_times_across_runs(struct json_stream *json, const char *key, struct spread ns) {
    if (!ns.ranks)
        return;

    json_stream_open(json, key, '{');
    json_stream_extremes(json, ns, UNITS_SECOND, "max_run");
    json_stream_close(json, '}');
}

static void write_region_across_runs(struct json_stream *json, const struct summary *across,
                                     uint32_t node) {
    json_stream_count(json, "runs", summary_entered(across, node));
    write_calls(json, across, node);
    write_times_across_runs(json, "time", summary_spread(across, node, across->time_metric));
    write_times_across_runs(json, "self_time", summary_spread(across, node, across->self_metric));
}

static bool write_regions(struct json_stream *json, const struct summary *summary,
                          const struct render_options *options,
                          void (*write)(struct json_stream *, const struct summary *, uint32_t)) {
    struct outline outline;
    struct row_path path = {0};
    bool done = outline_build(&outline, summary, PROFILE_ROOT, &options->outline);

    json_stream_open_line(json, "regions", '[');
    for (uint32_t i = 0; i < outline.nodes.count && !ferror(json->out); i++) {
        const struct profile_node *node = &summary->profile->nodes.items[outline.nodes.items[i]];
        json_stream_open_line(json, NULL, '{');
        if (path_is_shortened(node)) {
            json_stream_path(json, summary->profile, outline.nodes.items[i]);
        } else {
            json_add_quoted(row_path_step(&path, node->depth, ", "), node->name);
            json_stream_elements(json, "path", &path.text);
        }

        json_stream_string(json, "kind", node->attribute);
        write(json, summary, outline.nodes.items[i]);
        json_stream_close(json, '}');
    }

    json_stream_close(json, ']');
    if (outline.cut)
        json_stream_count(json, "regions_cut", outline.cut);
    row_path_free(&path);
    outline_free(&outline);
    return done;
}

static void write_waiting(struct json_stream *json, struct waiting split) {
    if (!split.known)
        return;
    json_stream_open(json, "estimate", '{');
    json_stream_number(json, "waiting", split.waiting_ns / UNITS_SECOND);
    json_stream_number(json, "transfer", split.transfer_ns / UNITS_SECOND);
    json_stream_close(json, '}');
}

static bool write_functions(struct json_stream *json, const struct summary *summary,
                            const struct render_options *options) {
    if (summary->functions == PROFILE_NONE && !summary->mpi_time.ranks)
        return true;

    struct outline outline;
    struct outline_options order = render_function_order(options);
    bool done = outline_build(&outline, summary, summary->functions, &order);

    json_stream_open_line(json, "mpi", '{');
    for (uint32_t i = 0; i < outline.nodes.count; i++) {
        json->new_line = true;
        json_stream_key(json, summary->profile->nodes.items[outline.nodes.items[i]].name);
        json_stream_open(json, NULL, '{');
        write_values(json, summary, outline.nodes.items[i]);
        write_waiting(json, waiting_of_function(summary, outline.nodes.items[i]));
        json_stream_close(json, '}');
    }

    json_stream_close(json, '}');
    outline_free(&outline);
    return done;
}

/* Four numbers for each pair, since the page may hold very many. */
static void write_packed_matrix(struct json_stream *json, const struct summary *summary) {
    json_stream_open_line(json, "matrix", '[');
    for (uint32_t i = 0; i < summary->profile->pairs.count; i++) {
        const struct profile_pair *pair = &summary->profile->pairs.items[i];
        if (!summary_has_pair(summary, pair))
            continue;

        json_stream_count(json, NULL, pair->from);
        json_stream_count(json, NULL, pair->to);
        json_stream_count(json, NULL, pair->messages);
        json_stream_count(json, NULL, pair->bytes);
    }

    json_stream_close(json, ']');
}

static void write_matrix(struct json_stream *json, const struct summary *summary,
                         const struct render_options *options) {
    const struct profile *profile = summary->profile;
    if (!summary->traffic.measured[TRAFFIC_P2P] && !profile->pairs.count)
        return;

    if (options->for_page)
        write_packed_matrix(json, summary);
    else
        json_write_sheet(json, &matrix_table, summary, options);

    if (profile->pair_block > 1)
        json_stream_count(json, "matrix_block", profile->pair_block);
}

static void write_position(struct json_stream *json, const struct profile *profile,
                           const struct profile_position *position) {
    const struct profile_node *nodes = profile->nodes.items;
    json_stream_open_line(json, NULL, '{');
    json_stream_count(json, "rank", position->rank);
    json_stream_count(json, "thread", position->thread);
    json_stream_string(json, "state", position->state);
    json_stream_path(json, profile, position->node);

    uint32_t region = enclosing_region(profile, position->node);
    if (region != PROFILE_ROOT) {
        json_stream_string(json, "region", nodes[region].name);
        json_stream_number(json, "region_seconds", position->region_ns / UNITS_SECOND);
    }

    if (region != position->node) {
        json_stream_string(json, "call", nodes[position->node].name);
        json_stream_number(json, "call_seconds", position->node_ns / UNITS_SECOND);
    }

    json_stream_close(json, '}');
}

static void write_unfinished(struct json_stream *json, const struct profile *profile) {
    if (!profile->native && run_is_complete(profile))
        return;

    struct rank_set missing = run_missing_ranks(profile);
    json->new_line = true;
    json_stream_ranks(json, "missing_ranks", &missing);
    rank_set_free(&missing);
    if (!profile->native)
        return;

    json_stream_open_line(json, "positions", '[');
    for (uint32_t i = 0; i < profile->positions.count; i++)
        write_position(json, profile, &profile->positions.items[i]);
    json_stream_close(json, ']');
}

static void write_left_out(struct json_stream *json, const struct profile *profile) {
    struct left_out list = left_out_of(profile);
    if (!list.count)
        return;

    json_stream_open_line(json, "left_out", '[');
    for (uint32_t i = 0; i < list.count; i++) {
        json_stream_open(json, NULL, '{');
        json_stream_string(json, "name", list.each[i].name);
        json_stream_string(json, "reason", list.each[i].reason);
        json_stream_close(json, '}');
    }

    json_stream_close(json, ']');
}

static bool write_findings(struct json_stream *json, const struct summary *summary) {
    struct findings findings;
    bool done = findings_build(&findings, summary);
    json_write_findings(json, &findings, summary->profile);
    findings_free(&findings);

    write_left_out(json, summary->profile);
    return done;
}

static bool write_warnings_and_metadata(struct json_stream *json, const struct profile *profile) {
    struct text warning = {0};

    json_stream_open_line(json, "warnings", '[');
    for (uint32_t i = 0; i < profile->warnings.count; i++) {
        text_truncate(&warning, 0);
        profile_describe_warning(&profile->warnings.items[i], &warning);
        json_stream_string(json, NULL, text_string(&warning));
    }

    json_stream_close(json, ']');

    json_stream_open_line(json, "metadata", '{');
    for (uint32_t i = 0; i < profile->globals.count; i++) {
        json_stream_key(json, profile->globals.items[i].name);
        json_stream_string(json, NULL, profile->globals.items[i].value);
    }

    json_stream_close(json, '}');
    bool done = !warning.failed;
    text_free(&warning);
    return done;
}

static void write_account(struct json_stream *json, const struct summary *summary) {
    struct account account = account_of(summary);
    if (!account.count)
        return;

    json_stream_open_line(json, "account", '[');
    for (uint32_t i = 0; i < account.count; i++) {
        const struct account_part *part = &account.parts[i];
        json_stream_open(json, NULL, '{');
        json_stream_string(json, "part", part->kind->key);
        json_stream_string(json, "label", part->kind->label);
        json_stream_number(json, "seconds", part->ns / UNITS_SECOND);
        json_stream_number(json, "share", part->ns / account.run_ns);
        json_stream_bool(json, "is_estimate", part->kind->is_estimate);
        json_stream_close(json, '}');
    }

    json_stream_close(json, ']');
}

static void write_hybrid_efficiency(struct json_stream *json, const struct efficiency *shares) {
    if (!shares->has_teams)
        return;

    json_stream_number(json, "mpi", shares->mpi);
    json_stream_number(json, "between_nodes", shares->between_hosts);
    json_stream_number(json, "within_nodes", shares->within_hosts);
    json_stream_number(json, "openmp", shares->teams);
    json_stream_number(json, "openmp_serialization", shares->serialization);
    json_stream_number(json, "openmp_balance", shares->team_balance);
    json_stream_number(json, "openmp_scheduling", shares->scheduling);
}

static void write_run_times(struct json_stream *json, const struct summary *summary) {
    write_account(json, summary);

    json->new_line = true;
    json_stream_times(json, "time", summary->time);
    json_stream_times(json, "mpi_time", summary->mpi_time);
    json_stream_times(json, "time_outside_mpi", summary->compute_time);
    json_stream_number(json, "mpi_share", summary->mpi_share);
    json_stream_times(json, "ranktap_cost", summary_own_cost(summary));
    write_waiting(json, waiting_of_run(summary));

    if (summary->efficiency.known) {
        json_stream_open_line(json, "efficiency", '{');
        json_stream_number(json, "parallel", summary->efficiency.parallel);
        json_stream_number(json, "load_balance", summary->efficiency.load_balance);
        json_stream_number(json, "communication", summary->efficiency.communication);
        write_hybrid_efficiency(json, &summary->efficiency);
        json_stream_close(json, '}');
    }
}

static bool write_begin(FILE *out, const struct render_options *options) {
    (void)options;
    fputs("{\"format\": 1, \"runs\": [", out);
    return true;
}

static bool write_run(FILE *out, const struct render_run *run, uint32_t index,
                      const struct render_options *options) {
    const struct summary *summary = run->summary;
    const struct profile *profile = summary->profile;
    struct json_stream json = {.out = out};

    fputs(index ? ",\n" : "\n", out);
    json_stream_open(&json, NULL, '{');
    json_stream_string(&json, "file", run->name);
    json_stream_count(&json, "ranks", profile->size);
    if (summary->rank != PROFILE_NONE)
        json_stream_count(&json, "rank", summary->rank);
    json_stream_bool(&json, "complete", run_is_complete(profile));
    json_stream_bool(&json, "running", run->running);
    write_unfinished(&json, profile);

    bool done = write_findings(&json, summary) && write_warnings_and_metadata(&json, profile);
    if (summary->ranks) {
        write_run_times(&json, summary);
        write_metrics(&json, summary, PROFILE_ROOT);
    }

    done &= write_regions(&json, summary, options,
                          options->for_page ? write_region_for_page : write_region);
    done &= write_functions(&json, summary, options);
    json_write_modes(&json, summary, options);
    write_matrix(&json, summary, options);
    json_write_sheet(&json, &ranks_table, summary, options);

    json_stream_close(&json, '}');
    return json_stream_finish(&json) && done;
}

static bool write_end(FILE *out, const struct ensemble *ensemble, const struct summary *across,
                      const struct render_options *options) {
    struct json_stream json = {.out = out};
    bool done = true;
    json_stream_close(&json, ']');

    if (ensemble) {
        json_stream_open_line(&json, "across_runs", '{');
        done = write_regions(&json, across, options, write_region_across_runs);
        json_stream_close(&json, '}');
    }

    fputs("}\n", out);
    return json_stream_finish(&json) && done;
}

const struct renderer render_json = {
    .name = "json", .begin = write_begin, .run = write_run, .end = write_end};

#include "tools/report/render.h"

#include "profile/paths.h"
#include "summary/unfinished.h"
#include "summary/waiting.h"
#include "table/json.h"
#include "table/row_path.h"
#include "table/units.h"
#include "tools/report/documents/json_sections.h"
#include "tools/report/findings/findings.h"

#include <stdlib.h>
#include <string.h>

static void write_extremes(struct json_stream *json, struct spread spread, profile_number divisor,
                           const char *max_key) {
    json_stream_number(json, "min", spread.min / divisor);
    json_stream_number(json, "avg", spread.avg / divisor);
    json_stream_number(json, "max", spread.max / divisor);
    if (spread.max_rank != PROFILE_NONE)
        json_stream_count(json, max_key, spread.max_rank);
}

static void write_time_with(struct json_stream *json, const char *key, struct spread time,
                            const char *max_key) {
    if (!time.ranks)
        return;
    json_stream_open(json, key, '{');
    write_extremes(json, time, UNITS_SECOND, max_key);
    json_stream_close(json, '}');
}

void json_write_time(struct json_stream *json, const char *key, struct spread time) {
    write_time_with(json, key, time, "max_rank");
}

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
        if (!spread.ranks || summary_covers(metric->name))
            continue;
        if (!opened)
            json_stream_open(json, "metrics", '{');

        opened = true;
        json_stream_key(json, metric->name);
        json_stream_open(json, NULL, '{');
        write_extremes(json, spread, 1, "max_rank");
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

static void write_calls(struct json_stream *json, const struct summary *summary, uint32_t node) {
    struct spread calls = summary_spread(summary, node, summary->calls_metric);
    if (calls.ranks)
        json_stream_count(json, "calls", spread_count(calls.sum));
}

static bool is_estimate(const struct summary *summary, uint32_t node) {
    return profile_is_mpi(summary->profile, node) &&
           profile_find_global(summary->profile, GLOBAL_TIME_PERIOD) &&
           summary_spread(summary, node, summary->calls_metric).max > PROFILE_CALLS_ALWAYS_TIMED;
}

static void write_values(struct json_stream *json, const struct summary *summary, uint32_t node) {
    write_calls(json, summary, node);
    json_write_time(json, "time", summary_spread(summary, node, summary->time_metric));
    if (is_estimate(summary, node))
        json_stream_bool(json, "time_is_estimate", true);

    json_write_time(json, "self_time", summary_spread(summary, node, summary->self_metric));
    json_write_time(json, "time_outside_mpi",
                    summary_spread(summary, node, summary->compute_metric));
    json_stream_number(json, "share", summary_share(summary, node));
    write_traffic(json, summary, node);
    json_write_counters(json, summary, node);
    write_other_metrics(json, summary, node);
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
    for (uint32_t i = 0; i < profile_cell_samples(cell); i++) {
        json_stream_count(json, NULL, profile_cell_sample(cell, i).rank);
        json_stream_count(json, NULL, spread_count(profile_cell_sample(cell, i).value));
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

static void write_region_across_runs(struct json_stream *json, const struct summary *across,
                                     uint32_t node) {
    json_stream_count(json, "runs", summary_entered(across, node));
    write_calls(json, across, node);
    write_time_with(json, "time", summary_spread(across, node, across->time_metric), "max_run");
    write_time_with(json, "self_time", summary_spread(across, node, across->self_metric),
                    "max_run");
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

static void write_matrix(struct json_stream *json, const struct summary *summary, bool packed) {
    const struct profile *profile = summary->profile;
    if (!summary->traffic.measured[TRAFFIC_P2P] && !profile->pairs.count)
        return;

    json_stream_open_line(json, "matrix", '[');
    for (uint32_t i = 0; i < profile->pairs.count; i++) {
        const struct profile_pair *pair = &profile->pairs.items[i];
        if (!summary_has_pair(summary, pair))
            continue;
        if (!packed)
            json_stream_open_line(json, NULL, '{');

        json_stream_count(json, packed ? NULL : "from", pair->from);
        json_stream_count(json, packed ? NULL : "to", pair->to);
        json_stream_count(json, packed ? NULL : "messages", pair->messages);
        json_stream_count(json, packed ? NULL : "bytes", pair->bytes);

        if (!packed)
            json_stream_close(json, '}');
    }

    json_stream_close(json, ']');
    if (profile->pair_block > 1)
        json_stream_count(json, "matrix_block", profile->pair_block);
}

static void write_ranks(struct json_stream *json, const struct summary *summary) {
    const struct profile *profile = summary->profile;
    if (!profile->ranks.count)
        return;

    json_stream_open_line(json, "per_rank", '[');
    for (uint32_t i = 0; i < profile->ranks.count; i++) {
        const struct profile_rank *rank = &profile->ranks.items[i];
        if (!summary_has_rank(summary, rank->rank))
            continue;

        json_stream_open_line(json, NULL, '{');
        json_stream_count(json, "rank", rank->rank);
        json_stream_string(json, "host", rank->host);
        json_stream_number(json, "time", rank->run_ns / UNITS_SECOND);

        if (rank->mpi_ns != PROFILE_UNMEASURED)
            json_stream_number(json, "mpi_time", rank->mpi_ns / UNITS_SECOND);
        json_stream_close(json, '}');
    }

    json_stream_close(json, ']');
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

static bool write_findings(struct json_stream *json, const struct summary *summary) {
    struct findings findings;
    bool done = findings_build(&findings, summary);
    json_write_findings(json, &findings, summary->profile);
    findings_free(&findings);
    return done;
}

static bool write_facts(struct json_stream *json, const struct profile *profile) {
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

static void write_run_times(struct json_stream *json, const struct summary *summary) {
    json->new_line = true;
    json_write_time(json, "time", summary->time);
    json_write_time(json, "mpi_time", summary->mpi_time);
    json_write_time(json, "time_outside_mpi", summary->compute_time);
    json_stream_number(json, "mpi_share", summary->mpi_share);
    write_waiting(json, waiting_of_run(summary));

    if (summary->efficiency.known) {
        json_stream_open_line(json, "efficiency", '{');
        json_stream_number(json, "parallel", summary->efficiency.parallel);
        json_stream_number(json, "load_balance", summary->efficiency.load_balance);
        json_stream_number(json, "communication", summary->efficiency.communication);
        json_stream_close(json, '}');
    }
}

/* A block is named by its first iteration. */
static void write_loop_values(struct json_stream *json, const struct summary *summary,
                              uint32_t node) {
    const struct profile *profile = summary->profile;
    uint32_t iterations = profile_find_metric(profile, "loop.iterations");
    uint32_t time = profile_find_metric(profile, "loop.time");
    json_stream_number(json, "iterations", summary_measured(summary, node, iterations).max);
    json_write_time(json, "time", summary_measured(summary, node, time));
}

static void write_loops(struct json_stream *json, const struct summary *summary) {
    const struct profile_node *nodes = summary->profile->nodes.items;
    uint32_t table = profile_find_node(summary->profile, PROFILE_TABLES, TABLE_TIMESERIES);
    if (table == PROFILE_NONE)
        return;

    json_stream_open_line(json, "loops", '[');
    for (uint32_t loop = nodes[table].first_child; loop != PROFILE_NONE;
         loop = nodes[loop].next_sibling) {
        json_stream_open_line(json, NULL, '{');
        json_stream_string(json, "name", nodes[loop].name);
        write_loop_values(json, summary, loop);
        json_stream_open(json, "blocks", '[');

        for (uint32_t block = nodes[loop].first_child; block != PROFILE_NONE;
             block = nodes[block].next_sibling) {
            json_stream_open(json, NULL, '{');
            json_stream_number(json, "first", strtold(nodes[block].name, NULL));
            write_loop_values(json, summary, block);
            json_stream_close(json, '}');
        }

        json_stream_close(json, ']');
        json_stream_close(json, '}');
    }

    json_stream_close(json, ']');
}

static void write_begin(FILE *out, const struct render_options *options) {
    (void)options;
    fputs("{\"format\": 1, \"runs\": [", out);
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

    bool done = write_findings(&json, summary) && write_facts(&json, profile);
    if (summary->ranks) {
        write_run_times(&json, summary);
        write_traffic(&json, summary, PROFILE_ROOT);
        json_write_counters(&json, summary, PROFILE_ROOT);
        write_other_metrics(&json, summary, PROFILE_ROOT);
    }

    done = done &&
           write_regions(&json, summary, options,
                         options->for_page ? write_region_for_page : write_region) &&
           write_functions(&json, summary, options) && json_write_code(&json, summary, options);
    write_loops(&json, summary);
    done = done && json_write_arrays(&json, summary);
    json_write_gpu(&json, summary);
    write_matrix(&json, summary, options->for_page);
    write_ranks(&json, summary);

    /* The page shows none of it, and in a large job it would be most of the data. */
    done = done && (options->for_page || json_write_placement(&json, summary));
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

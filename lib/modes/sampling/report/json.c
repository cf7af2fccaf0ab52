/* The keys "sampling" and "callsites" of the JSON report. */
#include "tools/report/documents/json_sections.h"

#include "modes/sampling/code.h"
#include "table/row_path.h"
#include "table/units.h"

#include <math.h>
#include <stdlib.h>

/* Thinner rows could not be seen on the page. */
static const double PAGE_SHARE = 0.0005;

static void write_hot(struct json_stream *json, const struct summary *sampled, enum code_kind kind,
                      uint32_t row) {
    const struct profile_node *nodes = sampled->profile->nodes.items;
    const struct profile_node *function = &nodes[kind == CODE_LINES ? nodes[row].parent : row];
    json_stream_string(json, "function", function->name);
    json_stream_string(json, "module", function->attribute);

    if (kind == CODE_LINES)
        json_stream_string(json, "location", nodes[row].name);
    json_write_time(json, "self_time", code_time(sampled, kind, row));
    json_write_time(json, "time", summary_spread(sampled, row, sampled->time_metric));
}

static void write_frames(struct json_stream *json, const struct profile *profile, uint32_t site) {
    uint32_t *path = node_ancestors(profile, site);
    struct text function = {0};
    json_stream_open(json, "frames", '[');

    for (uint32_t i = 2; path && i < profile->nodes.items[site].depth; i++) {
        const char *name = profile->nodes.items[path[i]].name, *line = strchrnul(name, '\t');
        text_truncate(&function, 0);
        text_add_bytes(&function, name, (size_t)(line - name));
        json_stream_open(json, NULL, '{');
        json_stream_string(json, "function", text_string(&function));

        if (*line && line[1])
            json_stream_string(json, "location", line + 1);
        json_stream_close(json, '}');
    }

    json_stream_close(json, ']');
    json->scratch.failed |= !path || function.failed;
    text_free(&function);
    free(path);
}

static void write_site(struct json_stream *json, const struct summary *summary, uint32_t row) {
    const struct profile *profile = summary->profile;
    json_stream_string(json, "call", profile->nodes.items[code_site_call(profile, row)].name);
    write_frames(json, profile, row);
    json_stream_number(json, "calls", summary_spread(summary, row, summary->calls_metric).sum);
    json_write_time(json, "time", code_time(summary, CODE_SITES, row));
    json_stream_number(
        json, "bytes_sent",
        summary_spread(summary, row, profile_find_metric(profile, METRIC_SITE_SENT)).sum);
    json_stream_number(
        json, "bytes_received",
        summary_spread(summary, row, profile_find_metric(profile, METRIC_SITE_RECEIVED)).sum);
}

static bool write_ranking(struct json_stream *json, const char *key, const struct summary *summary,
                          enum code_kind kind, const struct outline_options *cuts) {
    struct outline ranking;
    bool done = code_rank(&ranking, summary, kind, cuts);
    json_stream_open_line(json, key, '[');

    for (uint32_t i = 0; i < ranking.nodes.count; i++) {
        json_stream_open_line(json, NULL, '{');
        if (kind == CODE_SITES)
            write_site(json, summary, ranking.nodes.items[i]);
        else
            write_hot(json, summary, kind, ranking.nodes.items[i]);
        json_stream_number(json, "share", code_share(summary, kind, ranking.nodes.items[i]));
        json_stream_close(json, '}');
    }

    json_stream_close(json, ']');
    outline_free(&ranking);
    return done;
}

/* Rows give their depth and not their path, which would repeat long names many times over. */
static bool write_tree(struct json_stream *json, const char *key, const struct summary *summary,
                       uint32_t top, const struct outline_options *cuts) {
    const struct profile_node *nodes = summary->profile->nodes.items;
    struct outline outline;
    bool done = outline_build(&outline, summary, top, cuts);

    json_stream_open_line(json, key, '[');
    for (uint32_t i = 0; i < outline.nodes.count && !ferror(json->out); i++) {
        uint32_t row = outline.nodes.items[i];
        struct spread time = summary_spread(summary, row, summary->time_metric);
        json_stream_open_line(json, NULL, '{');
        json_stream_count(json, "depth", nodes[row].depth - nodes[top].depth);
        json_stream_string(json, "name", nodes[row].name);

        if (top == PROFILE_ROOT) { /* Callers have only averages. */
            time = (struct spread){NAN, time.avg, NAN, NAN, PROFILE_NONE, time.ranks};
        } else {
            json_stream_string(json, "kind", nodes[row].attribute);
            json_write_time(json, "self_time", summary_spread(summary, row, summary->self_metric));
        }

        json_write_time(json, "time", time);
        json_stream_number(json, "share", summary_share(summary, row));
        json_stream_close(json, '}');
    }

    json_stream_close(json, ']');
    outline_free(&outline);
    return done;
}

static bool write_sampling(struct json_stream *json, const struct summary *sampled,
                           const struct outline_options *cuts) {
    struct callers callers;
    json_stream_open_line(json, "sampling", '{');
    json_write_time(
        json, "time",
        summary_spread(sampled, code_table(sampled, TABLE_SAMPLED), sampled->time_metric));

    bool done =
        callers_build(&callers, sampled) &&
        write_ranking(json, "functions", sampled, CODE_FUNCTIONS, cuts) &&
        write_ranking(json, "lines", sampled, CODE_LINES, cuts) &&
        write_tree(json, "top_down", sampled, code_table(sampled, TABLE_STACKS), cuts) &&
        write_tree(json, "bottom_up", &callers.summary, PROFILE_ROOT, cuts) &&
        write_tree(json, "mpi_threads", sampled, code_table(sampled, TABLE_MPI_THREADS), cuts);

    json_stream_close(json, '}');
    callers_free(&callers);
    return done;
}

bool json_write_code(struct json_stream *json, const struct summary *summary,
                     const struct render_options *options) {
    struct outline_options cuts = options->outline;
    struct summary sampled = code_sampled(summary);
    cuts.sort = SORT_TIME;

    if (code_table(summary, TABLE_CALLSITES) != PROFILE_NONE &&
        !write_ranking(json, "callsites", summary, CODE_SITES, &cuts))
        return false;

    if (options->for_page && !options->all)
        cuts.min_share = fmax(cuts.min_share, PAGE_SHARE);
    return code_table(summary, TABLE_STACKS) == PROFILE_NONE ||
           write_sampling(json, &sampled, &cuts);
}

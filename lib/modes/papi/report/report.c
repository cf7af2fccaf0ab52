/* Counters and top-down in reports: each region's JSON, and the finding of a bottleneck. */
#include "modes/papi/names.h"
#include "modes/papi/report/counters.h"
#include "modes/papi/report/tables.h"
#include "modes/papi/report/topdown.h"
#include "tools/report/findings/diagnosis.h"

#include <math.h>
#include <stdlib.h>

static const struct finding_kind top_down_finding = {"top_down", "Processor bottleneck"};

/* The share of a region's slots that one cause must lose to make a finding. */
static const double LEAST_LOSS = 0.4;

/* Writes one member of the object `key`, which it opens first if need be. */
static void write_member(struct json_stream *json, const char *key, bool *opened, const char *name,
                         profile_number value) {
    if (!isfinite(value))
        return;
    if (!*opened)
        json_stream_open(json, key, '{');
    *opened = true;

    json_stream_key(json, name);
    json_stream_number(json, NULL, value);
}

/* Returns whether the node has any. */
static bool write_counts(struct json_stream *json, const char *key, const struct summary *summary,
                         uint32_t node, bool self) {
    const struct profile_node *at = &summary->profile->nodes.items[node];
    bool opened = false;
    for (uint32_t i = 0; i < at->cells.count; i++) {
        const char *event = counters_event(summary->profile, at->cells.items[i].metric);
        if (event)
            write_member(json, key, &opened, event, counters_sum(summary, node, event, self));
    }

    if (opened)
        json_stream_close(json, '}');
    return opened;
}

static void write_rates(struct json_stream *json, const struct summary *summary, uint32_t node) {
    bool opened = false;
    for (const struct counter_rate *rate = counter_rates; rate->key; rate++)
        write_member(json, "counter_rates", &opened, rate->key, counters_rate(summary, node, rate));
    if (opened)
        json_stream_close(json, '}');
}

static void write_topdown(struct json_stream *json, const struct summary *summary, uint32_t node) {
    struct topdown topdown;
    if (!topdown_at(&topdown, summary, node, false))
        return;

    json_stream_open(json, "topdown", '{');
    for (enum topdown_part part = 0; part < TOPDOWN_PARTS; part++)
        json_stream_number(json, topdown_parts[part].name, topdown.shares[part]);

    json_stream_number(json, "slots", topdown.slots);
    json_stream_string(json, "bottleneck", topdown_parts[topdown.bottleneck].name);
    json_stream_string(json, "verdict", topdown.verdict);
    json_stream_string(json, "advice", topdown.advice);
    json_stream_close(json, '}');
}

static void write_threads(struct json_stream *json, const struct summary *summary) {
    const struct profile_node *nodes = summary->profile->nodes.items;
    uint32_t top = profile_find_table(summary->profile, TABLE_THREADS);
    if (top == PROFILE_NONE)
        return;

    json_stream_open(json, "counters_by_thread", '[');
    for (uint32_t row = nodes[top].first_child; row != PROFILE_NONE;
         row = nodes[row].next_sibling) {
        json_stream_open(json, NULL, '{');
        json_stream_count(json, "thread", strtoul(nodes[row].name, NULL, 10));
        write_counts(json, "counters", summary, row, false);
        json_stream_close(json, '}');
    }

    json_stream_close(json, ']');
}

static void write_node_json(struct json_stream *json, const struct summary *summary,
                            uint32_t node) {
    if (!write_counts(json, "counters", summary, node, false))
        return;

    write_counts(json, "self_counters", summary, node, true);
    write_rates(json, summary, node);
    write_topdown(json, summary, node);

    if (node != PROFILE_ROOT)
        return;

    json_stream_bool(json, "counters_scaled", counters_scaled(summary->profile));
    if (summary->profile->recipe)
        json_stream_string(json, "topdown_recipe", summary->profile->recipe->title);
    write_threads(json, summary);
}

static void report_bottleneck(struct diagnosis *diagnosis, uint32_t node) {
    const struct summary *summary = diagnosis->summary;
    struct topdown topdown;
    if (!topdown_at(&topdown, summary, node, true) || topdown.bottleneck == TOPDOWN_RETIRING)
        return;

    double lost = topdown.shares[topdown.bottleneck];
    if (!(lost >= LEAST_LOSS))
        return;

    /* A fix is taken to win back half of the lost slots. */
    profile_number ns = summary_spread(summary, node, summary->self_metric).avg;
    struct finding *finding =
        diagnosis_report(diagnosis, &top_down_finding, node, ns * lost / 2, topdown.advice);
    if (finding)
        evidence_add(
            finding,
            "Its own code takes {time} a rank. Top-down: {name} {share}, retiring {share}.",
            (double)ns, topdown.verdict, lost, topdown.shares[TOPDOWN_RETIRING]);
}

static void find_bottlenecks(struct diagnosis *diagnosis) {
    /* Untimed MPI calls would add their spinning to the regions' counts. */
    if (diagnosis->profile->size > 1 && isnan(diagnosis->summary->mpi_share))
        return;

    for (uint32_t node = PROFILE_ROOT; node != PROFILE_NONE;
         node = profile_walk(diagnosis->profile, PROFILE_ROOT, node)) {
        if (diagnosis->roles[node] == ROLES)
            report_bottleneck(diagnosis, node);
    }
}

const struct report_mode papi_report = {
    .name = "papi",
    .order = 80,
    .tables = (const struct report_table *const[]){&counts_table, &thread_counts_table,
                                                   &topdown_table, NULL},
    .write_node_json = write_node_json,
    .find = {[STAGE_CODE] = find_bottlenecks},
    .facts = (const char *const[]){FACT_SCALED, FACT_RECIPE, NULL},
    .metric_prefixes = (const char *const[]){COUNTER_PREFIX, NULL},
};

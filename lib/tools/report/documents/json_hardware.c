/* Counters, top-down and placement in the JSON report. */
#include "tools/report/documents/json_sections.h"

#include "modes/papi/report/counters.h"
#include "modes/papi/report/topdown.h"
#include "modes/placement/names.h"
#include "modes/placement/report/placement.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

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
    uint32_t top = profile_find_node(summary->profile, PROFILE_TABLES, TABLE_THREADS);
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

void json_write_counters(struct json_stream *json, const struct summary *summary, uint32_t node) {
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

static void write_numbers(struct json_stream *json, const char *key, const struct cpus *set) {
    json_stream_open(json, key, '[');
    for (uint32_t number = 0; (number = cpus_next(set, number)) < CPUS_LIMIT; number++)
        json_stream_count(json, NULL, number);
    json_stream_close(json, ']');
}

/* Each NUMBER=CPUS of a list, as {"KEY": NUMBER, "cpus": [...]}. */
static void write_numbered(struct json_stream *json, const char *key, const char *number_key,
                           const char *list) {
    struct cpus cpus;
    if (!list || !*list)
        return;

    json_stream_open(json, key, '[');
    for (uint32_t number; cpus_parse_numbered(&cpus, &number, &list);) {
        json_stream_open(json, NULL, '{');
        json_stream_count(json, number_key, number);
        write_numbers(json, "cpus", &cpus);
        json_stream_close(json, '}');
    }

    json_stream_close(json, ']');
}

static void write_settings(struct json_stream *json, const char *settings) {
    char *copy = settings ? strdup(settings) : NULL, *rest = copy;
    if (!copy)
        return;

    json_stream_open(json, "settings", '{');
    for (char *value; (value = strsep(&rest, "\n"));) {
        json_stream_key(json, strsep(&value, "="));
        json_stream_string(json, NULL, value ? value : "");
    }

    json_stream_close(json, '}');
    free(copy);
}

static void write_rank(struct json_stream *json, const struct profile *profile,
                       const struct placement_rank *rank, const struct placement_host *host) {
    struct cpus cpus;
    cpus_parse(&cpus, rank->cpus);

    struct cpus numa_nodes = placement_touched(host->numa_nodes, &cpus);
    json->new_line = true;
    json_stream_open(json, NULL, '{');
    json_stream_count(json, "rank", rank->rank);
    json_stream_string(json, "host", host->name);
    write_numbers(json, "cpus", &cpus);

    if (*host->numa_nodes)
        write_numbers(json, "numa_nodes", &numa_nodes);
    if (rank->threads)
        json_stream_count(json, "threads", placement_threads(rank));
    if (placement_count(rank->threads ? rank->threads : "") > 1)
        write_numbered(json, "thread_bindings", "threads", rank->threads);

    write_settings(json, profile_rank_fact(profile, rank->rank, FACT_SETTINGS));
    json_stream_close(json, '}');
}

static void write_hosts(struct json_stream *json, const struct placement *placement) {
    json->new_line = true;
    json_stream_open(json, "topology", '[');

    for (uint32_t i = 0; i < placement->hosts.count; i++) {
        const struct placement_host *host = &placement->hosts.items[i];
        json->new_line = true;
        json_stream_open(json, NULL, '{');
        json_stream_string(json, "host", host->name);
        write_numbered(json, "packages", "package", host->packages);
        write_numbered(json, "numa_nodes", "numa_node", host->numa_nodes);
        write_numbered(json, "cores", "core", host->cores);
        json_stream_close(json, '}');
    }

    json_stream_close(json, ']');
}

static void write_problem(struct json_stream *json, const struct placement_problem *problem) {
    json->new_line = true;
    json_stream_open(json, NULL, '{');
    json_stream_string(json, "kind", placement_kind_names[problem->kind]);
    json_stream_open(json, "ranks", '[');

    for (uint32_t i = 0; i < problem->ranks.ranges.count; i++) {
        struct rank_range range = problem->ranks.ranges.items[i];
        for (uint32_t rank = range.first; rank <= range.last; rank++)
            json_stream_count(json, NULL, rank);
    }

    json_stream_close(json, ']');
    json_stream_number(json, "oversubscription", problem->oversubscription);
    json_stream_string(json, "text", text_string(&problem->text));
    json_stream_string(json, "advice", problem->advice);
    json_stream_close(json, '}');
}

static void write_locality(struct json_stream *json, const struct summary *summary) {
    struct locality locality = placement_locality(summary->profile, summary->rank);
    if (!locality.known)
        return;

    json->new_line = true;
    json_stream_open(json, "locality", '{');
    json_stream_count(json, "messages_within_hosts", locality.within.messages);
    json_stream_count(json, "bytes_within_hosts", locality.within.bytes);
    json_stream_count(json, "messages_between_hosts", locality.between.messages);
    json_stream_count(json, "bytes_between_hosts", locality.between.bytes);
    json_stream_close(json, '}');
}

static int compare_ranks(const void *left, const void *right) {
    const struct placement_rank *a = left, *b = right;
    return COMPARE(a->rank, b->rank);
}

bool json_write_placement(struct json_stream *json, const struct summary *summary) {
    struct placement placement;
    bool done = placement_build(&placement, summary->profile);
    if (done && placement.ranks.count) {
        ARRAY_SORT(placement.ranks, compare_ranks);
        json->new_line = true;
        json_stream_open(json, "placement", '[');

        for (uint32_t i = 0; i < placement.ranks.count; i++) {
            const struct placement_rank *rank = &placement.ranks.items[i];
            if (summary_has_rank(summary, rank->rank))
                write_rank(json, summary->profile, rank, &placement.hosts.items[rank->host]);
        }

        json_stream_close(json, ']');
        json_stream_open(json, "placement_problems", '[');

        for (uint32_t i = 0; i < placement.problems.count; i++)
            write_problem(json, &placement.problems.items[i]);

        json_stream_close(json, ']');
        write_hosts(json, &placement);
    }

    write_locality(json, summary);
    placement_free(&placement);
    return done;
}

/* Placement in reports: the table of ranks, and the JSON of hosts and problems. */
#include "modes/placement/names.h"
#include "modes/placement/report/findings.h"
#include "modes/placement/report/problems.h"
#include "modes/placement/report/text.h"
#include "tools/report/documents/json_sections.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const struct sheet_column columns[] = {
    {.key = "rank", .type = CELL_ID},
    {.key = "host", .type = CELL_TEXT},
    {.key = "cpus", .type = CELL_NESTED},
    {.key = "numa_nodes", .type = CELL_NESTED},
    {.key = "threads"},
    {.key = "thread_bindings", .type = CELL_NESTED},
    {.key = "settings", .type = CELL_NESTED, .left_out_of = SHEET_CSV},
};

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
    char *copy = strdup(settings), *rest = copy;
    json->scratch.failed |= !copy;

    json_stream_open(json, "settings", '{');
    for (char *value; (value = strsep(&rest, "\n"));) {
        json_stream_key(json, strsep(&value, "="));
        json_stream_string(json, NULL, value ? value : "");
    }

    json_stream_close(json, '}');
    free(copy);
}

/* An array in JSON, and a list such as "0-3,8" in CSV. */
static void add_numbers(struct sheet *sheet, const char *key, const struct cpus *set) {
    struct text list = {0};
    cpus_write(set, &list);

    struct json_stream *json = sheet_add_nested(sheet, text_string(&list));
    if (json)
        write_numbers(json, key, set);

    sheet->failed |= list.failed;
    text_free(&list);
}

static void add_rank(struct sheet *sheet, const struct profile *profile,
                     const struct placement_rank *rank, const struct placement_host *host) {
    struct cpus cpus;
    cpus_parse(&cpus, rank->cpus);
    struct cpus numa_nodes = placement_touched(host->numa_nodes, &cpus);

    sheet_add_number(sheet, rank->rank);
    sheet_add_text(sheet, host->name);
    add_numbers(sheet, "cpus", &cpus);
    if (*host->numa_nodes)
        add_numbers(sheet, "numa_nodes", &numa_nodes);
    else
        sheet_add_text(sheet, NULL);

    sheet_add_number(sheet, rank->threads ? (profile_number)placement_threads(rank) : NAN);
    struct json_stream *json = sheet_add_nested(sheet, rank->threads);
    if (json && rank->threads && placement_count(rank->threads) > 1)
        write_numbered(json, "thread_bindings", "threads", rank->threads);

    const char *settings = profile_rank_fact(profile, rank->rank, FACT_SETTINGS);
    json = sheet_add_nested(sheet, NULL);
    if (json && settings)
        write_settings(json, settings);
}

static int compare_ranks(const void *left_item, const void *right_item) {
    const struct placement_rank *left = left_item, *right = right_item;
    return COMPARE(left->rank, right->rank);
}

static void fill_ranks(struct sheet *sheet, const struct table_request *request) {
    const struct summary *summary = request->summary;
    struct placement placement;
    sheet->failed |= !placement_list(&placement, summary->profile);
    ARRAY_SORT(placement.ranks, compare_ranks);

    if (placement.ranks.count) {
        sheet_add_columns(sheet, columns, COUNT_OF(columns));
        sheet_begin(sheet, (struct sheet_look){0});
    }

    for (uint32_t i = 0; i < placement.ranks.count; i++) {
        const struct placement_rank *rank = &placement.ranks.items[i];
        if (summary_has_rank(summary, rank->rank) && sheet_add_row(sheet))
            add_rank(sheet, summary->profile, rank, &placement.hosts.items[rank->host]);
    }

    placement_free(&placement);
}

/* In a large job it would be most of the page's data. */
static const struct report_table ranks_table = {
    .name = "placement", .json_key = "placement", .fill = fill_ranks, .not_on_page = true};

static void write_problems(struct json_stream *json, const struct placement *placement) {
    json_stream_open(json, "placement_problems", '[');
    for (uint32_t i = 0; i < placement->problems.count; i++) {
        const struct placement_problem *problem = &placement->problems.items[i];
        json_stream_open_line(json, NULL, '{');
        json_stream_string(json, "kind", placement_kind_names[problem->kind]);
        json_stream_ranks(json, "ranks", &problem->ranks);
        json_stream_number(json, "oversubscription", problem->oversubscription);
        json_stream_string(json, "text", text_string(&problem->text));
        json_stream_string(json, "advice", problem->advice);
        json_stream_close(json, '}');
    }

    json_stream_close(json, ']');
}

static void write_hosts(struct json_stream *json, const struct placement *placement) {
    json_stream_open_line(json, "topology", '[');
    for (uint32_t i = 0; i < placement->hosts.count; i++) {
        const struct placement_host *host = &placement->hosts.items[i];
        json_stream_open_line(json, NULL, '{');
        json_stream_string(json, "host", host->name);
        write_numbered(json, "packages", "package", host->packages);
        write_numbered(json, "numa_nodes", "numa_node", host->numa_nodes);
        write_numbered(json, "cores", "core", host->cores);
        json_stream_close(json, '}');
    }

    json_stream_close(json, ']');
}

static void write_locality(struct json_stream *json, const struct summary *summary) {
    struct locality locality = placement_locality(summary->profile, summary->rank);
    if (!locality.known)
        return;

    json_stream_open_line(json, "locality", '{');
    json_stream_count(json, "messages_within_hosts", locality.within.messages);
    json_stream_count(json, "bytes_within_hosts", locality.within.bytes);
    json_stream_count(json, "messages_between_hosts", locality.between.messages);
    json_stream_count(json, "bytes_between_hosts", locality.between.bytes);
    json_stream_close(json, '}');
}

static void write_json(struct json_stream *json, const struct summary *summary,
                       const struct render_options *options) {
    json_write_sheet(json, &ranks_table, summary, options);

    struct placement placement;
    if (!placement_build(&placement, summary->profile)) {
        json->scratch.failed = true;
    } else if (placement.ranks.count) {
        write_problems(json, &placement);
        write_hosts(json, &placement);
    }

    placement_free(&placement);
    write_locality(json, summary);
}

const struct report_mode placement_report = {
    .name = "placement",
    .order = 90,
    .tables = (const struct report_table *const[]){&ranks_table, NULL},
    .add_to_account = add_queueing_to_account,
    .add_text = page_add_placement,
    .write_json = write_json,
    .find = {[STAGE_MACHINE] = find_some_sharing_cores,
             [STAGE_AFTER_BALANCE] = find_all_sharing_cores,
             [STAGE_DETAILS] = blame_contention_on_printing},
    .facts = (const char *const[]){FACT_CPUS, FACT_THREADS, FACT_SETTINGS, FACT_SCHEDULE,
                                   FACT_CORES, FACT_NUMA_NODES, FACT_PACKAGES, NULL},
};

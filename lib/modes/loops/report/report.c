/* Loops, and their blocks of iterations, in reports. */
#include "tools/report/text/page.h"

#include <stdlib.h>

static const struct sheet_column columns[] = {
    {.key = "name", .heading = "Loop", .type = CELL_NAME},
    {.key = "iterations", .heading = "Iterations"},
    {.key = "time", .heading = "Time", .type = CELL_TIMES},
    {.key = "blocks", .type = CELL_NESTED, .left_out_of = SHEET_CSV},
};

static struct spread measured(const struct summary *summary, uint32_t row, const char *metric) {
    return summary_measured(summary, row, profile_find_metric(summary->profile, metric));
}

/* A block is named by its first iteration. */
static void write_blocks(struct json_stream *json, const struct summary *summary, uint32_t loop) {
    const struct profile_node *nodes = summary->profile->nodes.items;
    json_stream_open(json, "blocks", '[');

    for (uint32_t block = nodes[loop].first_child; block != PROFILE_NONE;
         block = nodes[block].next_sibling) {
        json_stream_open(json, NULL, '{');
        json_stream_number(json, "first", strtold(nodes[block].name, NULL));
        json_stream_number(json, "iterations", measured(summary, block, "loop.iterations").max);
        json_stream_times(json, "time", measured(summary, block, "loop.time"));
        json_stream_close(json, '}');
    }

    json_stream_close(json, ']');
}

static void add_loop(struct sheet *sheet, const struct summary *summary, uint32_t loop) {
    struct spread time = measured(summary, loop, "loop.time");
    if ((sheet_is_for_people(sheet) && !time.ranks) || !sheet_add_row(sheet))
        return;

    sheet_add_text(sheet, summary->profile->nodes.items[loop].name);
    sheet_add_number(sheet, measured(summary, loop, "loop.iterations").max);
    sheet_add_times(sheet, time);

    struct json_stream *json = sheet_add_nested(sheet, NULL);
    if (json)
        write_blocks(json, summary, loop);
}

static void fill_loops(struct sheet *sheet, const struct table_request *request) {
    const struct summary *summary = request->summary;
    const struct profile_node *nodes = summary->profile->nodes.items;
    uint32_t table = profile_find_table(summary->profile, TABLE_TIMESERIES);
    if (table == PROFILE_NONE)
        return;

    sheet_add_columns(sheet, columns, COUNT_OF(columns));
    sheet_begin(sheet, (struct sheet_look){.title = "Loops",

                                           .ranks = summary->ranks,
                                           .whole_ns = summary->tree_ns});

    for (uint32_t loop = nodes[table].first_child; loop != PROFILE_NONE;
         loop = nodes[loop].next_sibling)
        add_loop(sheet, summary, loop);
}

static const struct report_table loops_table = {.name = "loops",
                                                .json_key = "loops",
                                                .fill = fill_loops,
                                                .compared = {.name = "name", .value = "time"}};

/* A short report has the loops' times in its tree already. */
static void add_text(struct page *page, const struct summary *summary) {
    if (page->options->all)
        page_add_sheet(page, &loops_table, summary);
}

const struct report_mode loops_report = {
    .name = "loops",
    .order = 55,
    .tables = (const struct report_table *const[]){&loops_table, NULL},
    .add_text = add_text,
    .stored_tables = (const char *const[]){TABLE_TIMESERIES, NULL},
    .metric_prefixes = (const char *const[]){"loop.", NULL},
};

/* Global Arrays in reports: the table of arrays. */
#include "modes/ga/names.h"
#include "modes/ga/report/arrays.h"
#include "modes/ga/report/findings.h"
#include "table/units.h"
#include "tools/report/mode.h"

#include <math.h>
#include <stdlib.h>

static const struct sheet_column columns[] = {
    {.key = "name", .heading = "Global array", .type = CELL_NAME},
    {.key = "operations", .heading = "Operations"},
    {.key = "bytes", .heading = "Bytes", .type = CELL_BYTES},
    {.key = "local_bytes", .type = CELL_BYTES},
    {.key = "remote_bytes", .type = CELL_BYTES},
    {.heading = "Remote", .type = CELL_SHARE},
    {.key = "timed_operations"},
    {.key = "latency", .heading = "Latency", .type = CELL_TIME},
    {.key = "waits"},
    {.key = "wait_time", .heading = "Waiting", .type = CELL_TIME, .left_out_of = SHEET_TEXT},
    {.heading = "Time/rank", .type = CELL_TIME},
    {.heading = "Top owner", .type = CELL_RIGHT_TEXT},
    {.key = "top_owner", .type = CELL_ID, .left_out_of = SHEET_JSON},
    {.key = "top_owner_bytes", .type = CELL_BYTES, .left_out_of = SHEET_JSON},
    {.key = "owners", .type = CELL_NESTED, .left_out_of = SHEET_CSV},
};

static void add_top_owner(struct sheet *sheet, const struct array_use *use) {
    struct array_owner owner = use->busiest;
    struct text label = {0};
    bool known = owner.bytes > 0;

    if (known) {
        text_add_u64(&label, owner.first);
        if (owner.last > owner.first)
            text_printf(&label, "-%u", owner.last);

        text_add(&label, " (");
        units_add_percent(&label, (double)(owner.bytes / array_bytes(use)));
        text_add_char(&label, ')');
    }

    sheet_take_text(sheet, &label);
    sheet_add_number(sheet, known ? (profile_number)owner.first : NAN);
    sheet_add_number(sheet, known ? owner.bytes : NAN);
}

static void write_owners(struct json_stream *json, const struct summary *summary, uint32_t row) {
    const struct profile_node *nodes = summary->profile->nodes.items;
    json_stream_open(json, "owners", '[');

    for (uint32_t node = nodes[row].first_child; node != PROFILE_NONE;
         node = nodes[node].next_sibling) {
        struct array_owner owner = array_owner_at(summary, node);
        if (!(owner.bytes > 0))
            continue;

        json_stream_open(json, NULL, '{');
        json_stream_count(json, "rank", owner.first);
        if (owner.last > owner.first)
            json_stream_count(json, "last_rank", owner.last);
        json_stream_number(json, "bytes", owner.bytes);
        json_stream_close(json, '}');
    }

    json_stream_close(json, ']');
}

static void add_array(struct sheet *sheet, const struct summary *summary,
                      const struct array_use *use) {
    if (!sheet_add_row(sheet))
        return;

    sheet_add_text(sheet, use->name);
    sheet_add_number(sheet, use->operations);

    sheet_add_number(sheet, array_bytes(use));
    sheet_add_number(sheet, use->local_bytes);
    sheet_add_number(sheet, use->remote_bytes);
    sheet_add_number(sheet, use->remote_bytes / array_bytes(use));

    sheet_add_number(sheet, use->timed);
    sheet_add_number(sheet, use->latency_ns);
    sheet_add_number(sheet, summary_total(summary, use->row, GA_WAIT ".count"));
    sheet_add_number(sheet, use->wait_ns);
    sheet_add_estimate(sheet, use->time_ns / summary->ranks, use->timed < use->operations);

    add_top_owner(sheet, use);
    struct json_stream *json = sheet_add_nested(sheet, NULL);
    if (json)
        write_owners(json, summary, use->row);
}

static void fill_arrays(struct sheet *sheet, const struct table_request *request) {
    const struct summary *summary = request->summary;
    if (profile_find_table(summary->profile, GA_ARRAY) == PROFILE_NONE)
        return;

    sheet_add_columns(sheet, columns, COUNT_OF(columns));
    sheet_begin(sheet, (struct sheet_look){.title = "Global arrays",
                                           .hint = "Summed over ranks; latency is the mean.",
                                           .short_rows = 6,
                                           .row_noun = "array"});

    array_uses uses;
    sheet->failed |= !arrays_list(&uses, summary);
    for (uint32_t i = 0; i < uses.count; i++)
        add_array(sheet, summary, &uses.items[i]);
    free(uses.items);
}

static const struct report_table arrays_table = {.name = "arrays",
                                                 .json_key = "arrays",
                                                 .fill = fill_arrays,
                                                 .compared = {.name = "name", .value = "bytes"}};

const struct report_mode ga_report = {
    .name = "ga",
    .order = 60,
    .tables = (const struct report_table *const[]){&arrays_table, NULL},
    .find = {[STAGE_LIBRARIES] = find_hot_arrays},
    .library_attribute = GA_FUNCTION,
    .library_setup_calls = (const char *const[]){"GA_Initialize", "GA_Terminate", NULL},
    .stored_tables = (const char *const[]){GA_ARRAY, NULL},
    .metric_prefixes = (const char *const[]){"ga.", NULL},
};

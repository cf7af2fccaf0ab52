#include "modes/groups/report/tables.h"

#include "modes/groups/report/communicators.h"
#include "table/units.h"
#include "tools/report/text/page.h"

#include <math.h>

enum { SHORT_ROWS = 5 };

static void add_name(struct sheet *sheet, const struct listed_communicator *communicator) {
    struct text name = {0};
    communicator_add_name(&name, communicator, !sheet->is_short);
    sheet_take_text(sheet, &name);
}

static void add_members(struct sheet *sheet, const struct listed_communicator *communicator) {
    if (communicator->members.count)
        sheet_add_ranks(sheet, &communicator->members);
    else if (sheet_is_for_people(sheet) && communicator->member_count)
        sheet_add_text(sheet, sheet_string(sheet, "%u ranks", communicator->member_count));
    else
        sheet_add_text(sheet, NULL);
}

static void add_known_text(struct sheet *sheet, const char *text) {
    sheet_add_text(sheet, *text ? text : NULL);
}

static void add_known_count(struct sheet *sheet, uint64_t count) {
    sheet_add_number(sheet, count ? (profile_number)count : NAN);
}

static profile_number member_ns(const struct summary *summary,
                                const struct listed_communicator *communicator, profile_number ns) {
    return ns / (summary->rank == PROFILE_NONE ? communicator->member_count : 1);
}

static double share_of_run(const struct summary *summary, profile_number ns) {
    return (double)fminl(1, ns / summary->ranks / summary->functions_ns);
}

/* People read the time of an average member, and programs get the sum too. */
static const struct sheet_column use_columns[] = {
    {"calls", "Calls", .drop_order = 2},
    {"bytes_sent", "Sent", .type = CELL_BYTES, .drop_order = 3},
    {"bytes_received", NULL, .type = CELL_BYTES},
    {"time", NULL, .type = CELL_TIME},
    {"time_avg", "Time a member", .type = CELL_TIME},
    {"share", "Of run", .type = CELL_SHARE},
};

static void add_use(struct sheet *sheet, const struct summary *summary,
                    const struct listed_communicator *communicator,
                    const struct communicator_use *use) {
    sheet_add_number(sheet, use->calls);
    sheet_add_number(sheet, use->bytes_sent);
    sheet_add_number(sheet, use->bytes_received);
    sheet_add_number(sheet, use->ns);
    sheet_add_number(sheet,
                     communicator->member_count ? member_ns(summary, communicator, use->ns) : NAN);
    sheet_add_number(sheet, share_of_run(summary, use->ns));
}

static void add_functions(struct sheet *sheet, const struct listed_communicator *communicator) {
    const struct communicator_use *uses = communicator->functions.items;
    struct json_stream *json =
        sheet_add_nested(sheet, communicator->functions.count ? uses[0].function : NULL);
    if (!json)
        return;

    json_stream_open(json, "functions", '{');
    for (uint32_t i = 0; i < communicator->functions.count; i++) {
        json_stream_key(json, uses[i].function);
        json_stream_open(json, NULL, '{');
        json_stream_number(json, "time", uses[i].ns / UNITS_SECOND);
        json_stream_number(json, "calls", uses[i].calls);
        json_stream_number(json, "bytes_sent", uses[i].bytes_sent);
        json_stream_number(json, "bytes_received", uses[i].bytes_received);
        json_stream_close(json, '}');
    }

    json_stream_close(json, '}');
}

static void add_communicator(struct sheet *sheet, const struct summary *summary,
                             const struct listed_communicator *communicator) {
    add_name(sheet, communicator);
    add_members(sheet, communicator);
    add_known_count(sheet, communicator->member_count);
    add_known_count(sheet, communicator->size);
    add_known_count(sheet, communicator->made > 1 || !sheet->is_short ? communicator->made : 0);

    add_use(sheet, summary, communicator, &communicator->total);
    sheet_add_number(sheet, communicator->most_ns);
    add_known_text(sheet, communicator->call);
    add_known_text(sheet, communicator->function);
    add_known_text(sheet, communicator->location);
    add_functions(sheet, communicator);
}

static bool is_noticeable(const struct summary *summary,
                          const struct listed_communicator *communicator) {
    return share_of_run(summary, communicator->total.ns) >= PAGE_LEAST_SHARE;
}

/* With MPI_COMM_WORLD alone, the table would only repeat that of the MPI functions. */
static bool is_worth_a_screen(const struct summary *summary,
                              const struct communicators *communicators) {
    for (uint32_t i = 0; i < communicators->all.count; i++) {
        const struct listed_communicator *communicator = &communicators->all.items[i];
        if (is_noticeable(summary, communicator) &&
            strcmp(communicator->name, "MPI_COMM_WORLD") != 0)
            return true;
    }

    return false;
}

static void fill_communicators(struct sheet *sheet, const struct table_request *request) {
    static const struct sheet_column first_columns[] = {
        {"name", "Communicator", .type = CELL_NAME}, {"members", "Ranks", .type = CELL_RANKS},
        {"member_count", NULL, .type = CELL_NUMBER}, {"size", NULL, .type = CELL_NUMBER},
        {"made", "Made", .drop_order = 1},
    };
    static const struct sheet_column last_columns[] = {
        {"time_max", NULL, .type = CELL_TIME},
        {"created_by", NULL, .type = CELL_TEXT},
        {"function", NULL, .type = CELL_TEXT},
        {"location", NULL, .type = CELL_TEXT},
        {"costliest", "Most in", .type = CELL_NESTED, .drop_order = 4},
    };

    const struct summary *summary = request->summary;
    struct communicators communicators;
    communicators_list(&communicators, summary);
    sheet->failed |= communicators.failed;

    sheet_add_columns(sheet, first_columns, COUNT_OF(first_columns));
    sheet_add_columns(sheet, use_columns, COUNT_OF(use_columns));
    sheet_add_columns(sheet, last_columns, COUNT_OF(last_columns));
    if (sheet->is_short ? is_worth_a_screen(summary, &communicators) : communicators.all.count > 0)
        sheet_begin(sheet,
                    (struct sheet_look){.title = "Communicators",
                                        .hint = "A wait counts for its requests' communicator.",
                                        .short_rows = SHORT_ROWS,
                                        .row_noun = "communicator"});

    for (uint32_t i = 0; sheet->begun && i < communicators.all.count; i++) {
        if (sheet->is_short && !is_noticeable(summary, &communicators.all.items[i]))
            sheet->left_out++;
        else if (sheet_add_row(sheet))
            add_communicator(sheet, summary, &communicators.all.items[i]);
    }

    communicators_free(&communicators);
}

static void add_calls(struct sheet *sheet, const struct summary *summary,
                      const struct listed_communicator *communicator) {
    for (uint32_t i = 0; i < communicator->functions.count && sheet_add_row(sheet); i++) {
        add_name(sheet, communicator);
        add_members(sheet, communicator);
        sheet_add_text(sheet, communicator->functions.items[i].function);
        add_use(sheet, summary, communicator, &communicator->functions.items[i]);
    }
}

static void fill_calls(struct sheet *sheet, const struct table_request *request) {
    static const struct sheet_column columns[] = {
        {"communicator", "Communicator", .type = CELL_NAME},
        {"members", "Ranks", .type = CELL_RANKS},
        {"function", "MPI function", .type = CELL_TEXT},
    };
    if (sheet->is_short)
        return;

    struct communicators communicators;
    communicators_list(&communicators, request->summary);
    sheet->failed |= communicators.failed;

    sheet_add_columns(sheet, columns, COUNT_OF(columns));
    sheet_add_columns(sheet, use_columns, COUNT_OF(use_columns));
    if (communicators.all.count > (sheet_is_for_people(sheet) ? 1 : 0))
        sheet_begin(sheet, (struct sheet_look){.title = "MPI functions by communicator"});

    for (uint32_t i = 0; sheet->begun && i < communicators.all.count; i++)
        add_calls(sheet, request->summary, &communicators.all.items[i]);
    communicators_free(&communicators);
}

const struct report_table communicators_table = {
    .name = "communicators",
    .json_key = "communicators",
    .fill = fill_communicators,
    .compared = {.name = "name", .value = "time", .is_sum = true},
};

const struct report_table communicator_calls_table = {.name = "communicator_calls",
                                                      .fill = fill_calls};

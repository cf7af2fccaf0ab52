/* OpenMP's regions and the serial code between them in reports. */
#include "modes/openmp/names.h"
#include "modes/openmp/report/find_serial.h"
#include "modes/openmp/report/findings.h"
#include "modes/openmp/report/parallel_regions.h"
#include "profile/places.h"
#include "profile/user_code.h"
#include "table/function_name.h"
#include "table/units.h"
#include "tools/report/account.h"
#include "tools/report/documents/json_sections.h"
#include "tools/report/text/page.h"

#include <math.h>
#include <stdlib.h>

enum { SHOWN_REGIONS = 5, FUNCTION_WIDTH = 36 };

static const struct account_kind serial = {PART_SERIAL, "serial, threads idle", false, false};
static const struct account_kind imbalance = {PART_IMBALANCE, "OpenMP imbalance", false, false};
static const struct account_kind overhead = {PART_OVERHEAD, "OpenMP overhead", false, false};

static void add_to_account(struct account *account, const struct summary *summary) {
    struct run_division run = run_division_of(summary);
    if (!(run.threads > 1))
        return;

    /* What earlier modes have split off, such as the lead thread's time on files, was serial. */
    profile_number split_ns = 0;
    for (uint32_t i = 1; i < account->count; i++)
        split_ns += account->parts[i].kind->in_mpi ? 0 : account->parts[i].ns;

    account_split(account, &serial, fmaxl(0, run.serial_ns - split_ns));
    account_split(account, &imbalance, run.imbalance_ns);
    account_split(account, &overhead, run.overhead_ns);
}

static const struct sheet_column columns[] = {
    {.key = "region", .heading = "Parallel region", .type = CELL_NAME},
    {.key = "function", .type = CELL_TEXT},
    {.key = "location", .type = CELL_TEXT},
    {.key = "share", .heading = "Share", .type = CELL_SHARE},
    {.key = "time", .heading = "Time", .type = CELL_TIME},
    {.key = "max_time", .heading = "Max", .type = CELL_TIME, .left_out_of = SHEET_TEXT},
    {.key = "calls", .heading = "Calls", .type = CELL_NUMBER, .drop_order = 1},
    {.key = "threads", .heading = "Threads", .type = CELL_NUMBER, .drop_order = 2},
    {.key = "imbalance", .heading = "Imbalance", .type = CELL_TIME},
    {.key = "overhead", .heading = "Overhead", .type = CELL_TIME},
    {.key = "locks", .heading = "Of it, locks", .type = CELL_TIME, .left_out_of = SHEET_TEXT},
};

static void add_names(struct sheet *sheet, const char *row_name, bool whole) {
    struct text function = place_function(row_name), label = {0};
    const char *location = place_location(row_name);

    function_name_add(&label, text_string(&function), whole ? SIZE_MAX : FUNCTION_WIDTH);
    if (*location && code_has_symbol(text_string(&function))) {
        /* Without a line, the offset alone tells a function's regions apart. */
        const char *offset = whole ? NULL : strstr(location, "+0x");
        text_add(&label, " (");
        text_add_printable(&label, offset ? offset : basename(location));
        text_add(&label, ")");
    }

    sheet_take_text(sheet, &label);
    sheet_take_text(sheet, &function);
    sheet_add_text(sheet, location);
}

static void add_region(struct sheet *sheet, const struct table_request *request,
                       const struct parallel_region *region) {
    const struct summary *summary = request->summary;
    const struct team_times *times = &region->times;
    profile_number ns = times->time / summary->ranks;

    add_names(sheet, summary->profile->nodes.items[region->row].name, !sheet->is_short);
    sheet_add_number(sheet, fminl(1, ns / summary->time.avg));
    sheet_add_number(sheet, ns);
    sheet_add_number(sheet, summary_spread(summary, region->row, summary->time_metric).max);
    sheet_add_number(sheet, times->calls);
    sheet_add_number(sheet, times->threads);
    sheet_add_number(sheet, team_wall_ns(times, times->imbalance) / summary->ranks);
    sheet_add_number(sheet, team_wall_ns(times, times->overhead) / summary->ranks);
    sheet_add_number(sheet, team_wall_ns(times, times->locks) / summary->ranks);
}

static void fill_regions(struct sheet *sheet, const struct table_request *request) {
    struct parallel_regions regions = parallel_regions_list(request->summary);
    sheet->failed |= regions.failed;
    if (!regions.all.count)
        return;

    sheet_add_columns(sheet, columns, COUNT_OF(columns));
    sheet_begin(sheet,
                (struct sheet_look){
                    .title = "OpenMP regions",
                    .hint = "The average rank's time. Imbalance is the busiest thread's work "
                            "less the average thread's.",
                    .short_rows = SHOWN_REGIONS,
                    .row_noun = "parallel region"});

    for (uint32_t i = 0; i < regions.all.count; i++) {
        if (sheet_add_row(sheet))
            add_region(sheet, request, &regions.all.items[i]);
    }

    free(regions.all.items);
}

static const struct report_table regions_table = {.name = "openmp",
                                                  .json_key = "regions",
                                                  .fill = fill_regions,
                                                  .compared = {.name = "region", .value = "time"}};

static void write_json(struct json_stream *json, const struct summary *summary,
                       const struct render_options *options) {
    if (teams_table(summary->profile) == PROFILE_NONE)
        return;

    struct run_division run = run_division_of(summary);
    json_stream_open_line(json, "openmp", '{');
    json_stream_number(json, "threads", fmax(1, run.threads));

    if (run.threads > 1) {
        json_stream_number(json, "serial_time", run.serial_ns / UNITS_SECOND);
        json_stream_number(json, "parallel_time", run.parallel_ns / UNITS_SECOND);
        json_stream_number(json, "imbalance", run.imbalance_ns / UNITS_SECOND);
        json_stream_number(json, "overhead", run.overhead_ns / UNITS_SECOND);
    }

    json_write_sheet(json, &regions_table, summary, options);
    json_stream_close(json, '}');
}

const struct report_mode openmp_report = {
    .name = "openmp",
    .order = 30,
    .add_to_account = add_to_account,
    .tables = (const struct report_table *const[]){&regions_table, NULL},
    .write_json = write_json,
    .find = {[STAGE_LIBRARIES] = explain_waiting_for_teams,
             [STAGE_CODE] = find_openmp_losses,
             [STAGE_DETAILS] = find_serial_code},
    .stored_tables = (const char *const[]){TABLE_TEAMS, TABLE_TEAM_BARRIERS, NULL},
    .facts = (const char *const[]){FACT_TEAM_SIZE, NULL},
    .private_metric_prefix = METRIC_TEAM_PREFIX,
};

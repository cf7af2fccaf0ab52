/* Communicators and roles in reports. */
#include "modes/groups/communicator_table.h"
#include "modes/groups/names.h"
#include "modes/groups/report/findings.h"
#include "modes/groups/report/sizes.h"
#include "modes/groups/report/tables.h"
#include "profile/stacks.h"
#include "tools/report/account.h"

#include <math.h>

static const struct account_kind role_waiting = {"role_waiting", "waiting for a role", true, true};

static void add_to_account(struct account *account, const struct summary *summary) {
    struct roles roles;
    profile_number ns = 0;
    roles_find(&roles, summary);

    for (uint32_t i = 0; i < roles.count; i++) {
        const struct role *role = &roles.all[i];
        if (summary->rank == PROFILE_NONE)
            ns += role_wait_ns(&roles, role) * role->ranks.count / summary->ranks;
        else if (rank_set_has(&role->ranks, summary->rank))
            ns = role_wait_ns(&roles, role);
    }

    if (roles.count)
        account_split_waiting(account, &role_waiting, ns);
    roles_free(&roles);
}

static const char *main_function(const struct profile *profile, const struct role *role) {
    if (role->main_row == PROFILE_NONE || !stacks_is_code(&profile->nodes.items[role->main_row]))
        return NULL;
    return profile->nodes.items[role->main_row].name;
}

static void fill_roles(struct sheet *sheet, const struct table_request *request) {
    static const struct sheet_column columns[] = {
        {"name", "Role", .type = CELL_NAME},
        {"ranks", "Ranks", .type = CELL_RANKS, .left_out_of = SHEET_CSV},
        {"members", NULL, .type = CELL_RANKS,
         .left_out_of = SHEET_JSON}, /* CSV has "ranks" already. */
        {"program", NULL, .type = CELL_TEXT},
        {"function", NULL, .type = CELL_TEXT},
        {"work", "Work a rank", .type = CELL_TIME},
        {"mpi_share", "In MPI", .type = CELL_SHARE, .drop_order = 1},
        {"load_balance", "Balance within", .type = CELL_SHARE},
    };

    struct roles roles;
    roles_find(&roles, request->summary);
    sheet->failed |= roles.failed;
    if (!roles.count)
        return;

    sheet_add_columns(sheet, columns, COUNT_OF(columns));
    sheet_begin(sheet, (struct sheet_look){.title = "Roles",
                                           .hint = "Ranks that run different code.",
                                           .row_noun = "role"});

    for (uint32_t i = 0; i < roles.count && sheet_add_row(sheet); i++) {
        const struct role *role = &roles.all[i];
        sheet_add_text(sheet, text_string(&role->name));
        sheet_add_ranks(sheet, &role->ranks);
        sheet_add_ranks(sheet, &role->ranks);
        sheet_add_text(sheet, role->program);
        sheet_add_text(sheet, main_function(request->summary->profile, role));

        sheet_add_number(sheet, role->work.avg);
        sheet_add_number(sheet, 1 - role->work.avg / role->run_ns);
        sheet_add_number(sheet, role->work.max > 0 ? role->work.avg / role->work.max : 1);
    }

    roles_free(&roles);
}

/* Pictures that have a lane for each rank label the lanes with these. */
static void write_rank_names(struct json_stream *json, const struct summary *summary,
                             const struct render_options *options) {
    struct roles roles;
    (void)options;
    roles_find(&roles, summary);
    json->scratch.failed |= roles.failed;

    json_stream_open_line(json, "rank_names", '[');
    for (uint32_t i = 0; i < roles.count; i++) {
        const struct rank_set *ranks = &roles.all[i].ranks;
        json_stream_open_line(json, NULL, '{');
        json_stream_string(json, "name", text_string(&roles.all[i].name));

        json_stream_open(json, "ranges", '[');
        for (uint32_t range = 0; range < ranks->ranges.count; range++) {
            json_stream_open(json, NULL, '[');
            json_stream_count(json, NULL, ranks->ranges.items[range].first);
            json_stream_count(json, NULL, ranks->ranges.items[range].last);
            json_stream_close(json, ']');
        }
        json_stream_close(json, ']');
        json_stream_close(json, '}');
    }

    json_stream_close(json, ']');
    roles_free(&roles);
}

static const struct report_table roles_table = {
    .name = "roles",
    .json_key = "roles",
    .fill = fill_roles,
    .priority = PAGE_MAIN,
    .compared = {.name = "name", .value = "work"},
};

static const struct report_table *const tables[] = {&roles_table, &communicators_table,
                                                    &communicator_calls_table, NULL};

const struct report_mode groups_report = {
    .name = "groups",
    .order = 40,
    .add_to_account = add_to_account,
    .tables = tables,
    .write_page_json = write_rank_names,
    .find = {[STAGE_MACHINE] = find_roles,
             [STAGE_AFTER_BALANCE] = find_wrong_sizes,
             [STAGE_DETAILS] = name_compared_roles},
    .stored_tables = (const char *const[]){TABLE_COMMUNICATORS, NULL},
    .facts = (const char *const[]){FACT_PROGRAM, NULL},
    .keyed_metrics = (const char *const[]){METRIC_MEMBER, METRIC_MADE, NULL},
};

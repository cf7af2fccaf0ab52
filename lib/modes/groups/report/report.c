/* Communicators and roles in reports. */
#include "modes/groups/names.h"
#include "modes/groups/report/tables.h"
#include "profile/communicator_table.h"
#include "tools/report/mode.h"

static const struct report_table *const tables[] = {&communicators_table, &communicator_calls_table,
                                                    NULL};

const struct report_mode groups_report = {
    .name = "groups",
    .order = 40,
    .tables = tables,
    .facts = (const char *const[]){FACT_PROGRAM, NULL},
    .stored_tables = (const char *const[]){TABLE_COMMUNICATORS, NULL},
    .keyed_metrics = (const char *const[]){METRIC_MEMBER, METRIC_MADE, NULL},
};

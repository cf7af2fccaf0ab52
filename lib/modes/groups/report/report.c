/* Communicators and roles in reports. */
#include "profile/communicator_table.h"
#include "tools/report/mode.h"

const struct report_mode groups_report = {
    .name = "groups",
    .order = 40,
    .stored_tables = (const char *const[]){TABLE_COMMUNICATORS, NULL},
    .keyed_metrics = (const char *const[]){METRIC_MEMBER, METRIC_MADE, NULL},
};

/* Comm regions in reports: their traffic fills the tree's own columns, in summary/traffic.c. */
#include "tools/report/mode.h"

const struct report_mode comm_report = {
    .name = "comm",
    .metric_prefixes = (const char *const[]){"comm.", NULL},
};

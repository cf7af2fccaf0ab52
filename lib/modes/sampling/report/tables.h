/* The tables of call sites, of hot functions and lines, and of stacks. */
#pragma once

#include "tools/report/mode.h"

extern const struct report_table callsites_table, hot_functions_table, hot_lines_table;
/* These are trees. A row gives its depth and not its path, which would repeat long names. */
extern const struct report_table top_down_table, bottom_up_table, mpi_threads_table;

/* The flat tables that every run has, whatever its modes. Text and the page draw their values in
 * other ways. */
#pragma once

#include "tools/report/mode.h"

/* Given no summary, these begin a sheet with their columns and no rows. */
extern const struct report_table regions_table, functions_table, ranks_table, matrix_table;

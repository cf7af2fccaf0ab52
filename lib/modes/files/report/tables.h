/* The tables of files, of their call sites, and of the regions that use them. */
#pragma once

#include "tools/report/mode.h"

extern const struct report_table files_table, file_sites_table, file_regions_table;

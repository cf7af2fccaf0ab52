/* The tables of event counts, by region and by thread, and of top-down shares. */
#pragma once

#include "tools/report/mode.h"

extern const struct report_table counts_table, thread_counts_table, topdown_table;

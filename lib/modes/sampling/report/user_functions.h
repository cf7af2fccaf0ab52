/* The table of the program's own hot functions. The time of a library counts for the function that
 * called it, since that is what the user can change. Time in MPI is left to the call sites. */
#pragma once

#include "tools/report/mode.h"

extern const struct report_table user_functions_table;

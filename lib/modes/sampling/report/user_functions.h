/* The table of the program's own hot functions. The time of a library counts for the function that
 * called it, since that is what the user can change. Time in MPI is left to the call sites. */
#pragma once

#include "tools/report/findings/diagnosis.h"
#include "tools/report/mode.h"

extern const struct report_table user_functions_table;

/* Samples are not kept by time, so they cannot show what is uneven in an imbalance that moves. If
 * all functions but one are too short to be the cause, this names that one. */
void find_code_of_moving_work(struct diagnosis *diagnosis);

/* Findings about files that are read and written outside MPI, as samples show them. A mode
 * that measures files makes its own first, and leaves to these the time spent on formatting. */
#pragma once

#include "tools/report/findings/diagnosis.h"

/* If files account for most of an uneven finding's excess, makes it one about them, and returns
 * true. */
bool blame_files_for_excess(struct diagnosis *diagnosis, struct finding *finding);
/* Adds a finding if every rank spends much of the run on files. */
void blame_files_on_all_ranks(struct diagnosis *diagnosis);
/* For a finding about files that another mode has made: says where the other ranks wait. */
void blame_files_add_waiting(struct diagnosis *diagnosis, struct finding *finding);

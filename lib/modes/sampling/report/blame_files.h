/* Findings about files that are read and written outside MPI, which only samples can see. */
#pragma once

#include "tools/report/findings/diagnosis.h"

/* If files account for most of an uneven finding's excess, makes it one about them, and returns
 * true. */
bool blame_files_for_excess(struct diagnosis *diagnosis, struct finding *finding);
/* Adds a finding if every rank spends much of the run on files. */
void blame_files_on_all_ranks(struct diagnosis *diagnosis);

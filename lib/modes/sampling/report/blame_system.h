/* Findings about time in which ranks sleep or are blocked, which is not work to divide. */
#pragma once

#include "tools/report/findings/diagnosis.h"

/* If sleeping or blocking accounts for most of an uneven finding's excess, makes it one about that,
 * and returns true. */
bool blame_sleep_for_excess(struct diagnosis *diagnosis, struct finding *finding);
/* Adds a finding if the ranks sleep between polls, or wait for commands, for much of the run. */
void blame_sleep_on_all_ranks(struct diagnosis *diagnosis);
/* Adds a finding if threads lose much time on locks that are not OpenMP's. */
void blame_locks(struct diagnosis *diagnosis);
/* The same for atomic instructions. */
void blame_atomics(struct diagnosis *diagnosis);

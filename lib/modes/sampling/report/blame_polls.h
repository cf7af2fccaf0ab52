/* Waits that look like uneven work or like too many polls, but have another cause. */
#pragma once

#include "tools/report/findings/diagnosis.h"

/* For a finding about uneven work that has its code. If the ranks take their tasks from a shared
 * counter, and wait in one-sided calls, it becomes one about MPI's progress. */
void blame_missing_progress(struct diagnosis *diagnosis, struct finding *finding);
/* For a finding about polls: a loop that also watches the clock may last for a set time. */
void blame_timed_polls(struct diagnosis *diagnosis, struct finding *finding);

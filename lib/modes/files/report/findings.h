/* Findings about files. Each takes the place of what other rules made of the same time. */
#pragma once

#include "tools/report/findings/diagnosis.h"

void find_costly_files(struct diagnosis *diagnosis);
/* Samples find the time that goes to formatting. This gives those findings their file, and removes
 * the guesses that measurement has overruled. */
void complete_sampled_findings(struct diagnosis *diagnosis);

/* What the findings could not look for, and how to run the program so that they can. */
#pragma once

#include "tools/report/findings/diagnosis.h"

/* Sets the findings' `note` and `rerun`. */
void coverage_describe(struct diagnosis *diagnosis);

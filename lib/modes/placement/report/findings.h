/* Findings about ranks that share cores. */
#pragma once

#include "tools/report/findings/diagnosis.h"

/* Where only some ranks share cores, that explains why they are slow. */
void find_some_sharing_cores(struct diagnosis *diagnosis);
/* Where all do, it does not, so it gets only the waiting that uneven work leaves unexplained. */
void find_all_sharing_cores(struct diagnosis *diagnosis);

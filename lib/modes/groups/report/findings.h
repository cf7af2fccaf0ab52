/* Findings about roles. */
#pragma once

#include "tools/report/findings/diagnosis.h"

/* Has uneven work looked for within each role. */
void find_roles(struct diagnosis *diagnosis);
void find_wrong_sizes(struct diagnosis *diagnosis);
/* Says in the findings about uneven work which ranks were compared. */
void name_compared_roles(struct diagnosis *diagnosis);

/* The findings about OpenMP. */
#pragma once

#include "tools/report/findings/diagnosis.h"

/* Before uneven work is looked for: a rank whose threads are uneven only seems to have more. */
void explain_waiting_for_teams(struct diagnosis *diagnosis);
/* After it is known whether cores were shared. */
void find_openmp_losses(struct diagnosis *diagnosis);

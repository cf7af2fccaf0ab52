/* What the run over time shows of uneven work, and totals hide. */
#pragma once

#include "tools/report/findings/diagnosis.h"

void find_moving_imbalance(struct diagnosis *diagnosis);
/* Tells which findings about uneven work are of start-up only, and which grow. */
void find_when_work_is_uneven(struct diagnosis *diagnosis);

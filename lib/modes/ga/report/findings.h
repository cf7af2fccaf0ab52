/* Findings from Global Arrays traffic. */
#pragma once

#include "tools/report/findings/diagnosis.h"

void find_hot_arrays(struct diagnosis *diagnosis);

/* Finds ranks that are slow in different phases, and so have totals that look even. */
#pragma once

#include "tools/report/findings/diagnosis.h"

void find_uneven_phases(struct diagnosis *diagnosis);

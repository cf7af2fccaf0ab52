/* The findings about OpenMP. */
#pragma once

#include "tools/report/findings/diagnosis.h"

void find_openmp_losses(struct diagnosis *diagnosis);

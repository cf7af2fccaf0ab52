/* The finding about a program that runs BLAS's reference code, which is not meant to be fast. */
#pragma once

#include "tools/report/findings/diagnosis.h"

void find_reference_blas(struct diagnosis *diagnosis);

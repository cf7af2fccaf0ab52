/* Findings about CUDA calls that are made so often that the GPU stands idle. */
#pragma once

#include "tools/report/findings/diagnosis.h"

/* Without the CUDA options, it says which to run with, if the program is seen to use CUDA. */
void find_cuda_calls(struct diagnosis *diagnosis);

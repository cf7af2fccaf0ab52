/* Names in each finding the function or line that sampled stacks and call sites trace it to. */
#pragma once

#include "tools/report/findings/diagnosis.h"

void find_code(struct diagnosis *diagnosis);

/* The critical path: from the last rank to finish back to the start, changing to the awaited
 * thread at the end of each wait. */
#pragma once

#include "tools/analyze/analysis.h"

/* Fills in the analysis's critical_ fields. `waits` is by call. False when memory runs out. */
bool critical_path_follow(struct analysis *analysis, const struct wait *waits) MUST_CHECK;

/* Works out why each rank that was waited for was late. */
#pragma once

#include "tools/analyze/analysis.h"
#include "tools/analyze/progress.h"

/* Fills in the analysis's waits and origins. `waits` is by call. False when memory runs out. */
bool blame_waits(struct analysis *analysis, const struct wait *waits,
                 struct progress *progress) MUST_CHECK;

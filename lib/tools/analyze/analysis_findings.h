/* What to change, from a trace's waits, critical path and ideal time. */
#pragma once

#include "tools/analyze/analysis.h"

/* Adds to the findings. False when memory runs out. */
bool analysis_find(struct analysis *analysis) MUST_CHECK;

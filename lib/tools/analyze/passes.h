/* Runs the passes that make an analysis of a trace. */
#pragma once

#include "tools/analyze/analysis.h"

/* `profile` is that of the same run, or NULL. False when memory runs out; free it either way. */
bool analysis_build(struct analysis *analysis, const struct trace *trace, struct profile *profile,
                    bool show_progress) MUST_CHECK;

/* Names the code that causes a trace's waits, from its samples.
 *
 * The profile in a trace's folder has the same samples as the trace, summed by stack and rank. So
 * the report's rules find the code, and the trace shows which waits follow from it. */
#pragma once

#include "tools/analyze/analysis.h"

/* The profile of the trace at `path`, or NULL if it has none or that is of another run. */
struct profile *causes_read_profile(const char *path, const struct trace *trace);

/* Adds the findings about work that name the user's code. False when memory runs out. */
bool causes_find(struct analysis *analysis, struct profile *profile) MUST_CHECK;
/* The first of those findings that covers this rank and path, or NULL. */
struct finding *causes_covering(struct analysis *analysis, uint32_t rank, uint32_t path);

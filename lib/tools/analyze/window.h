/* A part of the run, as --window spells it: 1.5s:2s, from the first return from MPI_Init. */
#pragma once

#include "tools/analyze/trace.h"

/* An end that is left out is the run's. The times are the trace's, and lie within the run. */
bool window_read(const struct trace *trace, const char *text, uint64_t *from_ns, uint64_t *to_ns,
                 struct error *error) MUST_CHECK;

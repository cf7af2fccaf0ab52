/* Reads a trace into memory. */
#pragma once

#include "tools/analyze/trace.h"

struct trace_options {
    bool details;  /* Keep counters and samples too. */
    bool progress; /* Show a bar, if standard error is a terminal. */
};

/* Reads an OTF2 archive, named by its anchor file or its folder. The error names the archive.
 * Free the trace either way. */
bool trace_load(struct trace *trace, const char *path, struct trace_options options,
                struct error *error) MUST_CHECK;

/* Writes a trace, or part of one, in other tools' formats. */
#pragma once

#include "tools/analyze/trace.h"

struct selection {
    uint64_t from_ns, to_ns;
    const bool *ranks; /* For each rank, whether it is wanted. */
    bool progress;     /* Show a bar, if standard error is a terminal. */
};

/* Each file is whole or untouched. The error names the file. */
typedef bool exporter(const struct trace *trace, const struct selection *selection,
                      const char *output, struct error *error);

/* OUTPUT.prv, OUTPUT.pcf and OUTPUT.row; the output may end in .prv itself. */
exporter export_paraver;
/* One file of Chrome's JSON events. */
exporter export_perfetto;
/* A folder in the Common Trace Format 1.8. */
exporter export_ctf;

/* The changes to one job that options ask for. Each reader takes one option's value. */
#pragma once

#include "tools/analyze/trace.h"

struct resize {
    double old_bytes, new_bytes;
    bool or_larger;
};

struct whatif {
    const struct trace *trace;
    double *speedups; /* Of computation, for each path. */
    double size_factor;
    ARRAY(struct resize) resizes;
    bool *in_loop; /* For each path. */
    uint32_t passes;
    uint64_t from_ns, to_ns; /* On the trace's clock, within the run. */
};

/* Starts with no change. Free it either way. */
bool whatif_begin(struct whatif *whatif, const struct trace *trace) MUST_CHECK;
void whatif_free(struct whatif *whatif);

typedef bool whatif_reader(struct whatif *whatif, const char *text, struct error *error);
whatif_reader whatif_read_speedup, whatif_read_scale, whatif_read_resize, whatif_read_repeat,
    whatif_read_window;

/* Replaced, then scaled. */
double whatif_bytes(const struct whatif *whatif, double bytes);

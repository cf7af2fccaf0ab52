/* The numbers by which Paraver knows states, MPI calls and counters. They are Extrae's, so that
 * BSC's ready-made views work. */
#pragma once

#include "tools/analyze/trace.h"

enum {
    STATE_RUNNING = 1,
    STATE_NOT_TRACING = 14,
    TYPE_MPI_FIRST = 50000001,       /* Point-to-point, collective, other, one-sided, I/O. */
    TYPE_COLLECTIVE_SENT = 50100001, /* Then received, root and communicator. */
    TYPE_REGION = 60000019,
    TYPE_SAMPLE = 30000000,
    TYPE_ITERATION = 9000001,
    TYPE_FLUSH = 9000002,
};

/* The event that stands for a path. Paths of one name share it. */
struct paraver_code {
    uint32_t type, value, state;
};

struct paraver_names {
    struct paraver_code *paths, *stacks;
    uint32_t *counters; /* Their types. */
};

/* False when memory runs out; free them either way. */
bool paraver_names_build(struct paraver_names *names, const struct trace *trace) MUST_CHECK;
/* Adds the text of the .pcf file. */
void paraver_names_describe(const struct paraver_names *names, const struct trace *trace,
                            struct text *text);
void paraver_names_free(struct paraver_names *names);

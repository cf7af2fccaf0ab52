/* A setting that is replayed at several values. */
#pragma once

#include "tools/replay/workload.h"

enum { SWEEP_POINT_LIMIT = 64 };

/* Start from {0}, which is no sweep. */
struct sweep {
    const char *name;
    struct quantity_rule rule;
    size_t offset; /* Of its double in a scenario. */
    uint32_t count;
    double values[SWEEP_POINT_LIMIT]; /* Rising. */
};

/* Reads `NAME=VALUE,VALUE...`, where a value may be a range `FROM..TO`. */
bool sweep_parse(struct sweep *sweep, const struct network *network, const char *text,
                 struct error *error) MUST_CHECK;

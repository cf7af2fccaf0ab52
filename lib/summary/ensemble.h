/* Several runs side by side. Each is added and may then be freed. */
#pragma once

#include "summary/summary.h"

struct ensemble_run {
    const char *name;
    uint32_t size, warnings;
    bool native, complete, running;
    profile_number time_ns; /* Averaged over ranks. These three are NaN where not known. */
    profile_number sent_bytes;
    double mpi_share;
    struct efficiency efficiency;
};

/* Start from {0}. */
struct ensemble {
    ARRAY(struct ensemble_run) runs;
    /* The regions of all runs, matched by path. A "rank" here is a run, counted from 0, and its
     * values are that run's calls and average times; so a summary of it spans the runs. */
    struct profile *regions;
};

/* Besides calls and times it keeps the average of each of `metrics`. False when memory runs out. */
bool ensemble_add(struct ensemble *ensemble, const char *name, bool running,
                  const struct summary *summary, const char *const *metrics,
                  uint32_t metric_count) MUST_CHECK;
void ensemble_free(struct ensemble *ensemble);

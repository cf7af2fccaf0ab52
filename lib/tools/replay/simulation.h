/* One replay in SimGrid. SimGrid runs once in a process and aborts on errors, so each simulation
 * has a process of its own, which leaves its outcome in shared memory. */
#pragma once

#include "tools/replay/algorithms.h"
#include "tools/replay/mapping.h"
#include "tools/replay/network.h"
#include "tools/replay/plan.h"

/* What all simulations of one command share. */
struct workload {
    ARRAY(struct job) jobs;
    struct mapping mapping;
    struct algorithms algorithms;
};

/* What a sweep can vary. The factors apply on top of each job's what-ifs. */
struct scenario {
    struct network network;
    double ranks_per_node, speedup, size_factor;
};

struct job_outcome {
    double seconds;
    double *path_seconds; /* Each path's own time, summed over ranks. */
};

struct outcome {
    bool running, done; /* `running`: the platform has loaded. */
    uint64_t instructions;
    struct error error;
    uint32_t nodes, nodes_used;
    char shape[128];
    double seconds; /* Until the last job ends. */
    size_t mapped_bytes;
    struct job_outcome jobs[];
};

/* Runs the scenarios, several at a time and with a progress bar, and sets an outcome for each.
 * On failure, `failed` is the first scenario that did. Free the outcomes either way. */
bool simulations_run(const struct workload *workload, const struct scenario *scenarios,
                     struct outcome **outcomes, uint32_t count, uint32_t *failed,
                     struct error *error) MUST_CHECK;
void outcome_free(struct outcome *outcome);

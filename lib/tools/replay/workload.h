/* What a simulation is given, and what it finds. */
#pragma once

#include "tools/replay/algorithms.h"
#include "tools/replay/job.h"
#include "tools/replay/mapping.h"
#include "tools/replay/network.h"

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

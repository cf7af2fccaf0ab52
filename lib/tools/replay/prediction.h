/* What `ranktap replay` works out: a prediction, perhaps a sweep around it, and their formats. */
#pragma once

#include "tools/replay/sweep.h"
#include "tools/report/render.h"

/* The simulations. All but the first are run only for a sweep. */
enum { RUN_AS_ASKED, RUN_WITHOUT_LATENCY, RUN_WITHOUT_BANDWIDTH, RUN_FIRST_POINT };

enum bound { BOUND_NEITHER, BOUND_LATENCY, BOUND_BANDWIDTH };

/* Means over a job's ranks, in seconds. */
struct comparison_row {
    uint32_t path;
    double measured, predicted; /* With all inside it. */
    double measured_self, predicted_self;
};

struct job_comparison {
    ARRAY(struct comparison_row) rows; /* Parents before children, and the root first. */
    double measured_mpi, predicted_mpi;
};

/* Fill in the workload, the scenario and any sweep; then run. */
struct prediction {
    struct workload workload;
    struct scenario scenario;
    struct sweep sweep;
    struct text changes; /* The what-if options, printable. */

    struct outcome *outcomes[RUN_FIRST_POINT + SWEEP_POINT_LIMIT];
    double measured; /* The longest job's seconds. */
    struct job_comparison *jobs;
    ARRAY(struct text) notes; /* Printable. */
    enum bound bound;
    struct text verdict;
};

bool prediction_run(struct prediction *prediction, struct error *error) MUST_CHECK;
void prediction_free(struct prediction *prediction);

/* These return false when memory runs out. */
bool prediction_write_text(FILE *out, const struct prediction *prediction,
                           const struct render_options *options);
bool prediction_write_json(FILE *out, const void *prediction);

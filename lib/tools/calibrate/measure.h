/* Times messages between two ranks. Both call these, and only the first gets the results. */
#pragma once

#include "tools/calibrate/fit.h"

#include <mpi.h>

enum { MEASURE_LARGEST_BYTES = 8 << 20 };

struct probe {
    int partner; /* In MPI_COMM_WORLD. */
    bool first;
    double seconds; /* Roughly, for all of measure_network. */
    char *out, *in; /* MEASURE_LARGEST_BYTES each. */
};

void measure_network(const struct probe *probe, struct timings *timings);
/* Half a round trip, in seconds. */
double measure_one_way(const struct probe *probe, int bytes);

/* Turns timings of a real network into a model that reproduces them. Needs no MPI. */
#pragma once

#include "tools/replay/network.h"

/* Seconds for one size of message. */
struct timing {
    double bytes;
    double one_way; /* Half a round trip. */
    double send;    /* The sender's part of that, and */
    double receive; /* the receiver's; measured only up to the eager limit. */
};

struct timings {
    uint32_t count;
    struct timing
        sizes[NETWORK_RANGE_LIMIT]; /* Rising from 0, with the eager limit and one more. */
    double eager_limit;
    double exchange; /* Seconds for both to send the largest size at once. */
    double small;    /* One way for a typical small size, which no single lucky timing lowers. */
    bool steady;     /* Enough rounds were timed, and they agreed. */
};

/* A flat network whose costs run in straight lines from each size to the next. */
struct network fit_network(const struct timings *timings);

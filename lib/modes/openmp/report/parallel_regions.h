/* A run's parallel regions, and how its time divides among them and the serial code. */
#pragma once

#include "summary/summary.h"
#include "summary/teams.h"

struct parallel_region {
    uint32_t row; /* Of TABLE_TEAMS. */
    struct team_times times;
};

struct parallel_regions {
    ARRAY(struct parallel_region) all; /* Longest first. The caller frees them. */
    bool failed;
};

struct parallel_regions parallel_regions_list(const struct summary *summary);

/* Of the imbalance, what is not explained by waiting for a thread that is in an MPI call. */
profile_number imbalance_of_work(const struct team_times *times);

/* The average rank's wall time. */
struct run_division {
    profile_number parallel_ns; /* In regions with several threads. */
    profile_number imbalance_ns, overhead_ns;
    profile_number serial_ns; /* Outside those and outside MPI, on ranks that have threads. */
    double threads;           /* The average over those ranks; 0 if there are none. */
};

struct run_division run_division_of(const struct summary *summary);

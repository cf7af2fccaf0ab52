/* What every report needs to know of one run. */
#pragma once

#include "summary/efficiency.h"
#include "summary/traffic.h"
#include "table/spread.h"

/* Of the metrics that waiting.h makes its estimate from. */
#define WAITING_METRIC_PREFIX "wait."

struct summary {
    const struct profile *profile;
    uint32_t rank;        /* The one rank in view, or PROFILE_NONE for all. */
    uint32_t ranks;       /* Ranks in view that have data. */
    struct rank_set only; /* If it has any, only these are in view: see summary_view_of_ranks. */
    uint32_t calls_metric, time_metric, self_metric, compute_metric, error_metric;
    uint32_t functions; /* The node of TABLE_FUNCTIONS, or PROFILE_NONE. */

    struct spread time, mpi_time, compute_time; /* Of the run, in ns. */
    double mpi_share;                           /* NaN where it is not known. */
    struct efficiency efficiency;               /* Of all ranks, whichever is in view. */
    struct traffic_index traffic;

    profile_number *outside_run_ns; /* By node: MPI_Init and MPI_Finalize beneath it, averaged. */
    profile_number tree_ns, functions_ns; /* What shares are taken of. */
};

/* May add TABLE_FUNCTIONS to the profile, which must be settled and outlive the summary.
 * Fails, leaving nothing to free, if the profile has no values of that rank. */
bool summary_build(struct summary *summary, struct profile *profile, uint32_t rank,
                   struct error *error) MUST_CHECK;
/* The same without the checks and the table. False when memory runs out. */
bool summary_view(struct summary *summary, const struct profile *profile, uint32_t rank) MUST_CHECK;
/* A view of some ranks, for comparing them with each other. Its traffic is that of all. */
bool summary_view_of_ranks(struct summary *summary, const struct profile *profile,
                           const struct rank_set *ranks) MUST_CHECK;
void summary_free(struct summary *summary);

/* Over all ranks in view: one that never entered the node counts as 0. */
struct spread summary_spread(const struct summary *summary, uint32_t node, uint32_t metric);
/* Over those ranks in view that have a value, for metrics that may not be sums. */
struct spread summary_measured(const struct summary *summary, uint32_t node, uint32_t metric);
/* The sum of that for a metric given by name; 0 if there is none. */
profile_number summary_total(const struct summary *summary, uint32_t node, const char *metric);
/* Whether the node's time is an estimate on any rank. `error_metric` may have its bound. */
bool summary_is_estimate(const struct summary *summary, uint32_t node);
/* Whether its self time is one, which it also is if a child's time is. */
bool summary_self_is_estimate(const struct summary *summary, uint32_t node);
/* The 95% bound of an estimated time, on the rank where it is largest; NaN if there is none. */
profile_number summary_error_ns(const struct summary *summary, uint32_t node);
/* What recording took from each rank, in ns. It has no ranks if the profile does not say. */
struct spread summary_own_cost(const struct summary *summary);
/* Ranks in view that entered the node. */
uint32_t summary_entered(const struct summary *summary, uint32_t node);
/* Whether the file shows that this rank entered the node. */
bool summary_entered_by(const struct summary *summary, uint32_t node, uint32_t rank);
/* The longest rank's run time, or the average where the file has no more. */
profile_number summary_elapsed_ns(const struct summary *summary);
/* A node's average time, less MPI_Init and MPI_Finalize. */
profile_number summary_inside_run_ns(const struct summary *summary, uint32_t node);
/* A node's or a function's part of the time, from 0 to 1; NaN if it lies outside the run. */
double summary_share(const struct summary *summary, uint32_t node);
/* Whether the tree has more than MPI calls and sampled code. */
bool summary_has_regions(const struct summary *summary);
bool summary_has_rank(const struct summary *summary, uint32_t rank);
/* Whether a matrix entry concerns the rank in view. */
bool summary_has_pair(const struct summary *summary, const struct profile_pair *pair);
/* Whether the summary's times, calls, traffic or waiting account for this metric. */
bool summary_covers(const char *metric);

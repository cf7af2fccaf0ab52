/* Runs gathered into groups of repeats, with their regions matched by path. Each run is added and
 * may then be freed. */
#pragma once

#include "summary/summary.h"

/* One quantity over a group's runs. Start from {0}. */
struct repeats {
    uint32_t count;
    double mean, min, max;
    double deviation; /* Sum of squared distances from the mean. */
};

enum run_quantity {
    RUN_TIME,
    RUN_MPI_SHARE,
    RUN_PARALLEL,
    RUN_LOAD_BALANCE,
    RUN_COMMUNICATION,
    RUN_QUANTITIES
};

/* Times are ns, averaged over ranks. Calls and bytes sent are sums; bytes include the children's.
 */
enum region_quantity { REGION_TIME, REGION_SELF, REGION_CALLS, REGION_BYTES, REGION_QUANTITIES };

struct study_region {
    uint32_t runs; /* Those that have it. */
    struct repeats values[REGION_QUANTITIES];
    double error_ns; /* The largest bound of its self time, if estimates went into that. */
};

struct study_group {
    const char *label;
    uint32_t runs, size;
    bool sizes_differ;
    struct repeats values[RUN_QUANTITIES];
    ARRAY(struct study_region) regions; /* By node of the study's tree; may end early. */
    struct profile *metadata;           /* Its globals; STUDY_VARIES where the runs differ. */
};

#define STUDY_VARIES "(varies)"

/* The account, or a table of a mode or a plug-in: see study_tables.h. Its strings are the tree's.
 */
struct study_table {
    uint32_t top; /* The node whose children are its rows. */
    const char *key, *title;
    const char *column, *unit; /* Of the value that is compared. Times are averaged over ranks. */
    bool is_account;
};

/* Start from {0}. */
struct study {
    /* Every run's regions and compared tables, without values, MPI_Init or MPI_Finalize. */
    struct profile *tree;
    ARRAY(struct study_group) groups;
    ARRAY(struct study_table) tables;
    bool has_estimates;
};

void study_free(struct study *study);

#define STUDY_ESTIMATES "Some regions' times are estimates: see each run's report for their bounds."

#define STUDY_MIXED_TIMING \
    "Only some runs timed their MPI calls; in the others, the regions hold that time."
bool study_mixes_mpi_timing(const struct study *study);

bool study_has(const struct study_group *group, uint32_t node);
bool study_is_in_every_run(const struct study *study, uint32_t node);
/* Adds them if they are not there yet. NULL when memory runs out. */
struct study_region *study_values_at(struct study_group *group, uint32_t node);
/* A run without the region counts as 0. The count is 0 where the quantity was not measured. */
struct repeats study_region(const struct study_group *group, uint32_t node,
                            enum region_quantity quantity);
/* Adds a node's path; the root stands for the time outside all regions. */
void study_add_path(struct text *text, const struct study *study, uint32_t node, size_t width);

/* Passes over a value that is not finite. */
void repeats_add(struct repeats *repeats, double value, uint32_t times);
/* NaN without a value. */
double repeats_mean(struct repeats repeats);
/* The sample's standard deviation; NaN without two values. */
double repeats_spread(struct repeats repeats);

/* The tables that sampling and call sites add to a profile. share/doc/format.md describes them. */
#pragma once

#include "profile/profile.h"

#include <string.h>

#define TABLE_STACKS "stacks"          /* Regions, then functions, then a line or an MPI call. */
#define TABLE_MPI_THREADS "stacks.mpi" /* The same for MPI's own threads, without regions. */
#define TABLE_SAMPLED "sampled"     /* A row per function, its module as attribute; then lines. */
#define TABLE_CALLSITES "callsites" /* A row per MPI function; then callers, innermost first. */
/* Rows of TABLE_CALLSITES. Beneath a site, the functions that the lead thread ran on its way there.
 */
#define TABLE_WORK_BEFORE "work_before"
/* Of a row's METRIC_SAMPLED, the time after which the rank waited less, or more, than is usual
 * there. The first steps, and unusually long ones, count for neither. */
#define METRIC_SAMPLED_LATE "sampled.late"
#define METRIC_SAMPLED_EARLY "sampled.early"

#define METRIC_SAMPLED "sampled" /* Thread time with the row on the stack. */
#define METRIC_SAMPLED_SELF "sampled.self"
#define METRIC_SAMPLES "sampled.count" /* sampled.self in periods. */
/* On TABLE_SAMPLED itself: the time that a typical sample of the rank stands for. */
#define METRIC_SAMPLE_WEIGHT "sampled.weight"
#define METRIC_SITE_SENT "site.sent"
#define METRIC_SITE_RECEIVED "site.received"

#define ATTRIBUTE_FUNCTION "source.function"
#define ATTRIBUTE_LINE "source.location"
#define ROW_MPI_THREADS "(MPI's threads)"
#define ROW_UNKNOWN "(unknown)" /* Code that is in no file. */
#define ROW_RANKTAP "(ranktap)"
#define ROW_IDLE "(idle)" /* A thread that waits for its team, or for the next parallel region. */
#define ROW_OPENMP_RUNTIME "(OpenMP runtime)"
#define SUFFIX_PARALLEL_BODY " [OpenMP]" /* After the name of the function that has the pragma. */
#define MODULE_MPI "MPI"

/* Regions, then the user's own functions. Beside its callees, a function has a row for each of its
 * lines, and a line one for each library function that it calls. All times are inclusive. */
#define TABLE_USER_STACKS "stacks.user"
/* A rank adds no rows past this number. Later stacks end at the last row that they find. */
enum { USER_STACKS_ROW_LIMIT = 4096 };
#define METRIC_SAMPLED_WORK "sampled.work" /* Outside MPI. */
#define METRIC_SAMPLED_MPI "sampled.mpi"
#define METRIC_SAMPLED_FILES "sampled.files" /* Of the work, the main thread's on files. */
/* Of the work, that in a parallel region or on another thread than the main one. */
#define METRIC_SAMPLED_PARALLEL "sampled.parallel"
#define ATTRIBUTE_LIBRARY_CALL "library.function"
#define ATTRIBUTE_STRIPPED "stripped.module" /* The user's code that has no symbols. */

static inline bool stacks_is_function(const struct profile_node *node) {
    return strcmp(node->attribute, ATTRIBUTE_FUNCTION) == 0;
}

static inline bool stacks_is_line(const struct profile_node *node) {
    return strcmp(node->attribute, ATTRIBUTE_LINE) == 0;
}

/* sample-profile has such nodes in its call tree too, for Caliper's readers. */
static inline bool stacks_is_code(const struct profile_node *node) {
    return stacks_is_function(node) || stacks_is_line(node);
}

static inline bool stacks_has_metric(const char *metric) {
    return strcmp(metric, METRIC_SAMPLED) == 0 || strcmp(metric, METRIC_SAMPLED_SELF) == 0 ||
           strcmp(metric, METRIC_SAMPLES) == 0 || strcmp(metric, METRIC_SAMPLE_WEIGHT) == 0 ||
           strcmp(metric, METRIC_SAMPLED_WORK) == 0 || strcmp(metric, METRIC_SAMPLED_MPI) == 0 ||
           strcmp(metric, METRIC_SAMPLED_FILES) == 0 || strcmp(metric, METRIC_SITE_SENT) == 0 ||
           strcmp(metric, METRIC_SAMPLED_PARALLEL) == 0 ||
           strcmp(metric, METRIC_SAMPLED_LATE) == 0 || strcmp(metric, METRIC_SAMPLED_EARLY) == 0 ||
           strcmp(metric, METRIC_SITE_RECEIVED) == 0;
}

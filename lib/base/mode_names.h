/* What the counter and placement plug-ins call the things that they leave in a profile. */
#pragma once

/* An event's metric is this and its name; a top-down column's is the second and its part's. */
#define COUNTER_PREFIX "papi."
#define TOPDOWN_PREFIX "topdown."

/* Facts of single ranks. CPU lists are as Linux prints them: 0-3,8. */
#define FACT_RECIPE "topdown.recipe"
#define FACT_SCALED "counters.scaled"
#define FACT_CPUS "placement.cpus"
#define FACT_THREADS "placement.threads"   /* COUNT=CPUS for each binding, split by spaces. */
#define FACT_SETTINGS "placement.settings" /* Lines of NAME=VALUE. */
/* RAN QUEUED: the percentages of the run for which the main thread had a CPU, and waited for one.
 */
#define FACT_SCHEDULE "placement.schedule"
/* One rank of each host has these: NUMBER=CPUS for each, split by spaces. */
#define FACT_CORES "topology.cores"
#define FACT_NUMA_NODES "topology.numa_nodes"
#define FACT_PACKAGES "topology.packages"

/* Global Arrays. The table of arrays has a child for each owner, or past GA_OWNER_ROWS ranks for
 * each block of owners, named by its first rank. */
#define GA_FUNCTION "ga.function"
#define GA_ARRAY "ga.array"
#define GA_OPERATIONS "ga.operations"
#define GA_LOCAL_BYTES "ga.bytes.local"
#define GA_REMOTE_BYTES "ga.bytes.remote"
#define GA_LATENCY "ga.latency"
#define GA_WAIT "ga.wait"
#define GA_OWNER_ROWS 256
#define GA_OWNER_BLOCK(ranks) (((ranks) + GA_OWNER_ROWS - 1) / GA_OWNER_ROWS)

/* CUDA. */
#define GPU_LEFT_OUT "profile.cuda and the cuda.* options are left out: "
#define GPU_RUNTIME_CALL "cupti.runtimeAPI"
#define GPU_KERNEL "cupti.kernel.name"
#define GPU_TIME "gpu.time"
#define GPU_BUSY "gpu.busy"
#define GPU_LAUNCHES "gpu.kernels"
#define GPU_BYTES_IN "gpu.bytes.htod"
#define GPU_BYTES_OUT "gpu.bytes.dtoh"
#define GPU_BYTES_OTHER "gpu.bytes.other"
#define GPU_DROPPED "gpu.dropped"

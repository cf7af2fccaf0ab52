/* What the placement mode calls the things that it leaves in a profile. */
#pragma once

/* Facts of single ranks. CPU lists are as Linux prints them: 0-3,8. */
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

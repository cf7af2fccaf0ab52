/* What each rank took of its machine. The timeline mode records it. */
#pragma once

/* A table without rows: its own cells hold each rank's totals. */
#define TABLE_USAGE "usage"
#define METRIC_PEAK_MEMORY "usage.peak_memory"
#define METRIC_WATCHED "usage.time"  /* The time in which the rest were counted. */
#define METRIC_QUEUED "usage.queued" /* The lead thread's wait for a CPU. */

/* These are of all the process's threads. */
#define METRIC_CPU "usage.cpu"
#define METRIC_KERNEL "usage.kernel" /* A part of the CPU time. */
/* Page faults that needed no disk, times the size of a page. */
#define METRIC_FAULTED "usage.faulted"

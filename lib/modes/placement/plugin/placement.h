/* The parts of the placement plug-in. The host calls it under its lock. */
#pragma once

#include "modes/placement/cpus.h"

#include <ranktap/mode.h>

/* Notes the threads that exist as MPI_Init begins or ends: those that it made are MPI's. */
void threads_survey(bool mpi_started);
/* Whether the caller is the only thread, but for ranktap's own. */
bool threads_alone(void);
/* Adds COUNT=CPUS for each binding of the program's threads, and sets `all` to their union. */
void threads_describe(struct text *text, struct cpus *all);
/* Thread 0 is the caller. False if the thread has gone. */
bool threads_binding(int thread, struct cpus *cpus);

/* Loads the host's cores, NUMA nodes and packages, once. Only the host's first rank does so. */
void topology_load(void);
/* Keeps as facts what has been loaded. */
void topology_record(const struct ranktap_host *host, struct ranktap_channel *channel);

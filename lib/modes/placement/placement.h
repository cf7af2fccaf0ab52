/* The parts of the placement plug-in. The host calls it under its lock. */
#pragma once

#include "base/cpus.h"

#include <ranktap/mode.h>

/* Notes the threads that exist as MPI_Init begins or ends: those that it made are MPI's. */
void threads_survey(bool mpi_started);
/* Adds COUNT=CPUS for each binding of the program's threads, and sets `all` to their union. */
void threads_describe(struct text *text, struct cpus *all);
/* Thread 0 is the caller. False if the thread has gone. */
bool threads_binding(int thread, struct cpus *cpus);

/* Keeps the host's cores, NUMA nodes and packages as facts, if this is its first rank. Without
 * `may_load` it does so only if they have been loaded before. */
void topology_record(const struct ranktap_host *host, struct ranktap_channel *channel,
                     bool may_load);

/* The lead thread's times so far, read from its tree by another thread. The wrappers keep those
 * anyway, so the timeline adds nothing to a call. */
#pragma once

#include "journal/journal.h"

/* Both include the visit that is open. */
struct lead_times {
    uint64_t run_ns; /* Of the run, while the channel was recording. */
    uint64_t mpi_ns; /* In all MPI calls, also before the run. */
};

/* Takes time in proportion to the tree. Does not allocate. */
struct lead_times lead_times_read(struct journal *journal, const struct journal_channel *channel);

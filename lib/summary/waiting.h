/* Estimates how much MPI time was waiting for other ranks; share/doc/findings.md has the method. */
#pragma once

#include "summary/summary.h"

/* Of the run, in ns averaged over the ranks in view. */
struct waiting {
    bool known;
    profile_number waiting_ns, transfer_ns;
};

struct waiting waiting_of_run(const struct summary *summary);
/* The same for a row of the table of functions. */
struct waiting waiting_of_function(const struct summary *summary, uint32_t row);

/* Works out a collective's sizes from the trace, and runs the chosen algorithm. */
#pragma once

#include "tools/replay/smpi/world.h"

/* One member's part in a collective of the trace, on a communicator that has just its members. */
void collective_run(const struct job *job, uint32_t collective, MPI_Comm communicator);

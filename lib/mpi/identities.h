/* Names for communicators that all their members arrive at without talking: a hash of the parent's
 * name, of the members, and of how many such communicators came before. */
#pragma once

#include "mpi/library.h"
#include "tracer/tracer.h"

/* NULL if it has members outside the job, or memory ran out. */
const struct tracer_communicator *identity_of(MPI_Comm comm);

/* For a communicator that has just been made. `parent` is MPI_COMM_NULL unless all members made it
 * from that one. `alike` has its members, and can be asked for them: MPI_Comm_idup's cannot yet. */
void identity_create(MPI_Comm made, MPI_Comm alike, MPI_Comm parent, int tag);

/* Names for communicators that all their members arrive at without talking: a hash of the parent's
 * name, of the members, and of how many such communicators came before. */
#pragma once

#include "job/core/tracer.h"
#include "job/mpi/library.h"

/* NULL if it has members outside the job, or memory ran out. */
const struct tracer_communicator *identity_of(MPI_Comm comm);
/* The same with no cache, for a communicator of `size` ranks that cannot be freed meanwhile. */
const struct tracer_communicator *identity_look_up(MPI_Comm comm, int size);

/* For a communicator that has just been made. `parent` is MPI_COMM_NULL unless all members made it
 * from that one. MPI_Comm_idup's is not `usable` yet, but has its parent's members. */
void identity_create(MPI_Comm made, bool usable, MPI_Comm parent, int tag);

/* Counts a persistent collective that was just made on the communicator, and returns its number,
 * from 1. All members make them in one order, so they agree. 0 if memory runs out. */
int identity_number_persistent(const struct tracer_communicator *communicator);

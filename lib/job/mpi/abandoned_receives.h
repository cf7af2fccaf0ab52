/* Keeps the merge from completing a receive that the program never waited for.
 *
 * Its buffer may be gone: mpi4py frees that of a request that is dropped. MPICH's own MPI_Finalize
 * takes in no more messages, so such a program works, until the merge's calls take them in. */
#pragma once

#include "job/mpi/library.h"

/* For each attribute that the program sets. */
void abandoned_receives_notice_attribute(MPI_Comm comm);
/* For MPI_Finalize, once the program can complete no request. */
void abandoned_receives_cancel(void);

/* MPI's start and end. */
#pragma once

#include <stdbool.h>

/* For a channel that the program opens after MPI_Init. Needs the runtime's lock. */
void startup_join_late(void);

/* Whether MPI_Init has been called, through ranktap or not. */
bool startup_mpi_has_run(void);

/* ranktap's own communication, on a communicator that the program never sees. Collective. */
#pragma once

#include "mpi/library.h"

#include <stdbool.h>
#include <stdint.h>

/* At MPI_Init, with the lock held once: ranks take rank 0's config. False if they cannot talk. */
bool exchange_meet(void);
/* The lowest rank whose value is true, else the number of ranks. */
uint32_t exchange_first(bool value);
/* The communicator, which the first use makes. */
MPI_Comm exchange_comm(void);
/* At MPI_Finalize, with the lock held once. */
void exchange_close(void);

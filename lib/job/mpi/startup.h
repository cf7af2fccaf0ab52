/* MPI's start and end. */
#pragma once

/* For a channel that the program opens after MPI_Init. Needs the runtime's lock. */
void startup_join_late(void);

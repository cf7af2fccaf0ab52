/* MPI's file calls. What MPI does beneath them is left out, so each byte counts once. */
#pragma once

#include "job/core/mpi_files.h"

extern INTERNAL const struct mpi_file_listener mpi_io_listener;

#include "job/core/mpi_files.h"

const struct mpi_file_listener *mpi_file_listener;

/* A shared library that ends MPI from its destructor, as a C++ singleton would. */
#include <mpi.h>

__attribute__((destructor)) static void finalize(void) { MPI_Finalize(); }

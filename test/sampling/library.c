/* Built twice, with two values of NAME. */
#include "work.h"

#include <mpi.h>

#ifndef NAME
#define NAME unnamed
#endif

void enter(double seconds);

APART static void NAME(double seconds) {
    BURN(seconds);
    MPI_Barrier(MPI_COMM_WORLD);
    KEEP_FRAME();
}

void enter(double seconds) {
    NAME(seconds);
    KEEP_FRAME();
}

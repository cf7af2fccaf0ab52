/* A program that exports what tells a Python's version and kind, and calls MPI. */
#include <mpi.h>

#ifndef VERSION
#define VERSION "3.8.18"
#endif

const char *Py_GetVersion(void) { return VERSION " (main)"; }

void _PyEval_EvalFrameDefault(void) { MPI_Barrier(MPI_COMM_WORLD); }

#ifdef FREE_THREADED
void _Py_DecRefShared(void) {}
#endif

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    _PyEval_EvalFrameDefault();
    MPI_Finalize();
    return 0;
}

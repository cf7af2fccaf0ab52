/* A program that counts with PAPI itself, after MPI_Init. Prints whether that worked. */
#include <mpi.h>
#include <papi.h>
#include <stdio.h>

int main(int argc, char **argv) {
    int set = PAPI_NULL;
    MPI_Init(&argc, &argv);
    PAPI_library_init(PAPI_VER_CURRENT);
    PAPI_create_eventset(&set);
    PAPI_add_named_event(set, "PAPI_TOT_INS");
    printf("PAPI_start: %d\n", PAPI_start(set));
    return MPI_Finalize();
}

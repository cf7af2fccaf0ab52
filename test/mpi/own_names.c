/* own_names COUNT: each rank sends itself 8 bytes in each of COUNT regions that no other rank has.
 */
#include <caliper/cali.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    int rank;
    double sent = 0, received;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    cali_begin_region("main");
    for (long i = strtol(argv[1], NULL, 10); i > 0; i--) {
        char name[64];
        snprintf(name, sizeof name, "patch %ld of rank %d", i, rank);
        cali_begin_region(name);
        MPI_Sendrecv(&sent, 1, MPI_DOUBLE, rank, 0, &received, 1, MPI_DOUBLE, rank, 0,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        cali_end_region(name);
    }
    cali_end_region("main");
    return MPI_Finalize();
}

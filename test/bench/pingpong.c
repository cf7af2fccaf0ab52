/* Prints the one-way latency of 8 bytes between two ranks, in ns: through MPI_*, then PMPI_*.
 * Given an argument, it only starts and ends. */
#include "batches.h"

#include <mpi.h>
#include <stdio.h>

enum { ROUNDS = 100 };
static int rank;

#define PINGPONG(P)                                                                     \
    static void P##pingpong(void) {                                                     \
        double value = 0;                                                               \
        if (rank == 0)                                                                  \
            P##Send(&value, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);                       \
        P##Recv(&value, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); \
        if (rank == 1)                                                                  \
            P##Send(&value, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);                       \
    }
PINGPONG(MPI_)
PINGPONG(PMPI_)

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (argc == 1) {
        struct fastest best = compare_batches(MPI_pingpong, PMPI_pingpong, ROUNDS);
        if (rank == 0)
            printf("%.1f %.1f\n", best.with_ns / 2, best.without_ns / 2);
    }
    return MPI_Finalize();
}

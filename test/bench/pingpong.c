/* Prints the one-way latency of 8 bytes between two ranks, in ns: through MPI_*, then PMPI_*.
 * Given an argument, it only starts and ends. */
#include "batches.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROUNDS = 201 };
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

static int compare_ratios(const void *left, const void *right) {
    const struct step_times *a = left, *b = right;
    double difference = a->with_ns / a->without_ns - b->with_ns / b->without_ns;
    return (difference > 0) - (difference < 0);
}

/* Latency drifts too much for the fastest batches to be compared, so neighbours in time are. */
static struct step_times median_pair(void) {
    struct step_times pairs[ROUNDS];
    for (int i = 0; i < ROUNDS; i++)
        pairs[i] = compare_batches(MPI_pingpong, PMPI_pingpong, 1);
    qsort(pairs, ROUNDS, sizeof *pairs, compare_ratios);
    return pairs[ROUNDS / 2];
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (argc == 1) {
        struct step_times median = median_pair();
        if (rank == 0)
            printf("%.1f %.1f\n", median.with_ns / 2, median.without_ns / 2);
    }
    return MPI_Finalize();
}

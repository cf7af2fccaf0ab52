/* Prints the one-way latency of 8 bytes between two ranks, in ns: through PMPI_*, through MPI_*,
 * and through PMPI_* between two reads of the clock, which is the least that timing can cost. Given
 * an argument, it only starts and ends. */
#include "base/clock.h"
#include "batches.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROUNDS = 201 };
static int rank;
static volatile uint64_t sink;

#define BARE(name, ...) PMPI_##name(__VA_ARGS__)
#define WRAPPED(name, ...) MPI_##name(__VA_ARGS__)
#define CLOCKED(name, ...) \
    (sink = clock_counter(), PMPI_##name(__VA_ARGS__), sink = clock_counter())

#define PINGPONG(name, CALL)                                                               \
    static void name(void) {                                                               \
        double value = 0;                                                                  \
        if (rank == 0)                                                                     \
            CALL(Send, &value, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);                       \
        CALL(Recv, &value, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); \
        if (rank == 1)                                                                     \
            CALL(Send, &value, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);                       \
    }
PINGPONG(bare, BARE)
PINGPONG(wrapped, WRAPPED)
PINGPONG(clocked, CLOCKED)

static int compare_doubles(const void *left, const void *right) {
    double difference = *(const double *)left - *(const double *)right;
    return (difference > 0) - (difference < 0);
}

static double median(double *values) {
    qsort(values, ROUNDS, sizeof *values, compare_doubles);
    return values[ROUNDS / 2];
}

/* Latency drifts too much for the fastest batches to be compared, so neighbours in time are. */
static void measure(void) {
    double bare_ns[ROUNDS], wrapped_ratio[ROUNDS], clocked_ratio[ROUNDS];
    for (int i = 0; i < ROUNDS; i++) {
        double wrapped_ns = batch_ns(wrapped);
        bare_ns[i] = batch_ns(bare);
        wrapped_ratio[i] = wrapped_ns / bare_ns[i];
        clocked_ratio[i] = batch_ns(clocked) / bare_ns[i];
    }
    double one_way_ns = median(bare_ns) / 2;
    if (rank == 0)
        printf("%.1f %.1f %.1f\n", one_way_ns, one_way_ns * median(wrapped_ratio),
               one_way_ns * median(clocked_ratio));
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (argc == 1)
        measure();
    return MPI_Finalize();
}

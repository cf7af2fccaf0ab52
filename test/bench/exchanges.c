/* exchanges PATTERN [tcp]: communicates much, computes little, and prints its seconds. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

enum { MOST_DOUBLES = 1 << 17 };

static double out[MOST_DOUBLES], in[MOST_DOUBLES];
static int rank, ranks;

static void compute(double seconds) {
    for (double until = MPI_Wtime() + seconds; MPI_Wtime() < until;)
        continue;
}

static void exchange(int count) {
    MPI_Request requests[2];
    MPI_Irecv(in, count, MPI_DOUBLE, (rank + ranks - 1) % ranks, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(out, count, MPI_DOUBLE, (rank + 1) % ranks, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, (MPI_Status[2]){0});
}

/* Like conjugate gradients: a halo and two dot products. */
static void solver(int step) {
    (void)step;
    exchange(512);
    for (int product = 0; product < 2; product++) {
        compute(5e-6);
        MPI_Allreduce(out, in, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
}

/* Like a wavefront: a message of 8 bytes to 128 KiB goes round. */
static void relay(int step) {
    int count = 1 << step % 15;
    if (rank)
        MPI_Recv(in, count, MPI_DOUBLE, rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    compute(2e-6);
    MPI_Send(out, count, MPI_DOUBLE, (rank + 1) % ranks, 0, MPI_COMM_WORLD);
    if (!rank)
        MPI_Recv(in, count, MPI_DOUBLE, ranks - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* Like an FFT: 1 MiB is shared out. */
static void transpose(int step) {
    (void)step;
    compute(50e-6);
    MPI_Alltoall(out, MOST_DOUBLES / ranks, MPI_DOUBLE, in, MOST_DOUBLES / ranks, MPI_DOUBLE,
                 MPI_COMM_WORLD);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(int step);
        int steps;
    } patterns[] = {
        {"solver", solver, 6000}, {"relay", relay, 6000}, {"transpose", transpose, 800}};
    memset(out, 1, sizeof out);
    MPI_Init(&argc, &argv);
    double begin = MPI_Wtime();
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++)
        for (int step = 0; step < patterns[i].steps && strcmp(argv[1], patterns[i].name) == 0;
             step++)
            patterns[i].run(step);
    if (rank == 0)
        printf("%.6f\n", MPI_Wtime() - begin);
    if (argc > 2) { /* Over TCP, which can hang unless the ranks finalize together. */
        MPI_Barrier(MPI_COMM_WORLD);
        compute(0.1);
    }
    return MPI_Finalize();
}

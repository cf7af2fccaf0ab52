/* Ranks that work and pass messages round a ring for a second, and then all wait for a message. */
#include <math.h>
#include <mpi.h>

enum { STEPS = 200, CELLS = 200000, TAG = 7 };

static double cells[CELLS];

static __attribute__((noinline)) void relax(void) {
    for (int i = 0; i < CELLS; i++)
        cells[i] = sin(cells[i] + i);
}

int main(int argc, char **argv) {
    int rank, size;
    double received;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int next = (rank + 1) % size, previous = (rank + size - 1) % size;

    for (int step = 0; step < STEPS; step++) {
        relax();
        MPI_Sendrecv(cells, 1, MPI_DOUBLE, next, TAG, &received, 1, MPI_DOUBLE, previous, TAG,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Allreduce(cells, &received, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }

    MPI_Recv(&received, 1, MPI_DOUBLE, previous, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Finalize();
    return 0;
}

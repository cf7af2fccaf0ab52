/* napping_team CASE STEPS: the ranks take turns at a parallel region, and nap while they wait. */
#include <mpi.h>

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

static volatile double result;

static void work(void) {
#pragma omp parallel for num_threads(1)
    for (int i = 0; i < 4000000; i++)
        result = sin(i * 0.001);
}

static void await_turn(MPI_Request *request) {
    for (int done = 0; !done; MPI_Test(request, &done, MPI_STATUS_IGNORE))
        usleep(500);
}

int main(int argc, char **argv) {
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    for (long turns = size * strtol(argv[2], NULL, 10); turns > 0; turns--) {
        MPI_Request request;
        if (turns % size == rank)
            work();

        MPI_Ibarrier(MPI_COMM_WORLD, &request);
        await_turn(&request);
    }

    return MPI_Finalize();
}

/* roles CASE STEPS [fixed]: as causes.c, for two ranks that run different code. */
#include <mpi.h>

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { CELLS = 600000 };

static int rank, size;
static volatile double result;

__attribute__((noinline)) static void ocean_step(int cells) {
    for (int i = 0; i < cells; i++)
        result = sin(i * 0.001); /* cause: coupled */
}

__attribute__((noinline)) static void air_step(int cells) {
    for (int i = 0; i < cells; i++)
        result = cos(i * 0.001);
}

/* The ocean has three times the work. A paced step lasts a set time on both sides. */
static void couple(long steps, bool fixed, bool paced) {
    bool is_ocean = rank == size - 1;
    MPI_Comm own;
    MPI_Comm_split(MPI_COMM_WORLD, is_ocean, rank, &own);

    for (; steps > 0; steps--) {
        double end = MPI_Wtime() + 0.03;
        while (paced && MPI_Wtime() < end)
            (is_ocean ? ocean_step : air_step)(1000);

        if (!paced && (fixed || is_ocean))
            ocean_step(6 * CELLS / (fixed ? size : 1));
        if (!paced && (fixed || !is_ocean))
            air_step(2 * CELLS / (fixed ? size : 1));

        MPI_Barrier(own);
        MPI_Barrier(MPI_COMM_WORLD);
    }

    MPI_Comm_free(&own);
}

static void hand_out(long tasks) {
    for (long left = tasks; left > 1 - size; left--) {
        MPI_Status status;
        int cells = left > 0 ? 4 * CELLS : 0;
        MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &status);
        MPI_Send(&cells, 1, MPI_INT, status.MPI_SOURCE, 0, MPI_COMM_WORLD);
    }
}

static void do_tasks(void) {
    for (int cells = 1; cells > 0;) {
        MPI_Sendrecv(NULL, 0, MPI_INT, 0, 0, &cells, 1, MPI_INT, 0, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
        ocean_step(cells);
    }
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    long steps = strtol(argv[2], NULL, 10);

    if (strcmp(argv[1], "farm") != 0)
        couple(steps, argc > 3, strcmp(argv[1], "paced") == 0);
    else if (rank == 0)
        hand_out(steps);
    else
        do_tasks();

    return MPI_Finalize();
}

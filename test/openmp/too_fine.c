/* Three regions that clang starts with one call. Two of them cut their work too finely. */
#include <mpi.h>

#include <stdlib.h>

enum { CELLS = 300000 };

double cells[CELLS];

static void take_step(long step) {
    if (step % 3 == 0) {
#pragma omp parallel for schedule(dynamic) /* region: chunks */
        for (int i = 0; i < CELLS; i++)
            cells[i] = i;
    } else if (step % 3 == 1) {
#pragma omp parallel /* region: tasks */
#pragma omp single
        for (int i = 0; i < CELLS; i++) {
#pragma omp task
            cells[i] += 1;
        }
    } else {
#pragma omp parallel for /* region: plain */
        for (int i = 0; i < CELLS; i++)
            cells[i] /= 2;
    }
}

int main(int argc, char **argv) {
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);

    for (long step = strtol(argv[1], NULL, 10); step > 0; step--)
        take_step(step);
    return MPI_Finalize();
}

/* Starts regions as gcc did before 4.9. */
#include <mpi.h>

#include <stdio.h>

void GOMP_parallel_start(void (*body)(void *), void *data, unsigned threads);
void GOMP_parallel_end(void);
void GOMP_barrier(void);

static void body(void *count) {
    GOMP_barrier();
    __atomic_add_fetch((int *)count, 1, __ATOMIC_RELAXED);
}

int main(int argc, char **argv) {
    int count = 0;
    MPI_Init(&argc, &argv);

    for (int i = 0; i < 3; i++) {
        GOMP_parallel_start(body, &count, 0);
        body(&count);
        GOMP_parallel_end();
    }

    printf("%d\n", count);
    return MPI_Finalize();
}

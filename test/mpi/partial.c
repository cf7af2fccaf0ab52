/* Rank 0 posts a receive that matches anything, and all ranks run collectives. Any message of a
 * profiler's that reaches the program shows as wrong data. Run: partial wildcard|collectives */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

enum { TAG = 5, PAYLOAD = 4200 };

static void expect(int found, int wanted) {
    if (found != wanted)
        printf("disturbed: %d in place of %d\n", found, wanted);
    fflush(stdout);
}

static void wildcard(int rank, int size) {
    int value = PAYLOAD;
    MPI_Status status;
    if (rank != 0)
        MPI_Send(&value, 1, MPI_INT, 0, TAG, MPI_COMM_WORLD);
    for (int i = 1; rank == 0 && i < size; i++) {
        MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
        expect(status.MPI_TAG, TAG);
        expect(value, PAYLOAD);
    }
}

static void collectives(int rank, int size) {
    int one = 1, sum = 0, value = rank == size - 1 ? PAYLOAD : 0;
    MPI_Bcast(&value, 1, MPI_INT, size - 1, MPI_COMM_WORLD);
    expect(value, PAYLOAD);
    MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    expect(sum, size);
}

int main(int argc, char **argv) {
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (strcmp(argv[1], "wildcard") == 0)
        wildcard(rank, size);
    collectives(rank, size);
    MPI_Finalize();
    if (rank == 0)
        puts("done");
    return 0;
}

/* Three ranks start three persistent collectives in different orders, twice, around a barrier. */
#include <mpi.h>
#include <stddef.h>

int main(void) {
    int rank, one = 1, sums[2], all[3];
    MPI_Request requests[3];
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    MPI_Allreduce_init(&one, &sums[0], 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL,
                       &requests[0]);
    MPI_Allgather_init(&rank, 1, MPI_INT, all, 1, MPI_INT, MPI_COMM_WORLD, MPI_INFO_NULL,
                       &requests[1]);
    MPI_Allreduce_init(&rank, &sums[1], 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL,
                       &requests[2]);

    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 3; i++)
            MPI_Start(&requests[(i + rank) % 3]);
        MPI_Barrier(MPI_COMM_WORLD);
        for (int i = 0; i < 3; i++)
            MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    }

    for (int i = 0; i < 3; i++)
        MPI_Request_free(&requests[i]);
    MPI_Finalize();
    return sums[0] != 3 || sums[1] != 3 || all[2] != 2;
}

/* Rank 0 sends 10,001 small messages under tag 7, and 3 large ones under tag 9. */
#include <mpi.h>

static void pass(int rank, int tag, int bytes) {
    static char buffer[1000];
    if (rank == 0)
        MPI_Send(buffer, bytes, MPI_BYTE, 1, tag, MPI_COMM_WORLD);
    else
        MPI_Recv(buffer, bytes, MPI_BYTE, 0, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv) {
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    for (int i = 0; i < 10001; i++)
        pass(rank, 7, 8);
    for (int i = 0; i < 3; i++)
        pass(rank, 9, 1000);
    return MPI_Finalize();
}

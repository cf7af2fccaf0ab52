/* On two ranks: rank 1 has too little room for a nonblocking broadcast, and prints whether its post
 * and its wait failed. */
#include <mpi.h>
#include <stdio.h>

int main(void) {
    int rank, data[8] = {0};
    MPI_Request request;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);

    int posted = MPI_Ibcast(data, rank == 0 ? 8 : 4, MPI_INT, 0, MPI_COMM_WORLD, &request);
    int waited = MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (rank == 1)
        printf("%d %d\n", posted != MPI_SUCCESS, waited != MPI_SUCCESS);
    return MPI_Finalize();
}

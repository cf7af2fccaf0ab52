/* Rank 0 sends messages that rank 1 has not received by MPI_Finalize. It never takes the first
 * three, as a worker that has left does not. Under MPICH it waits for the last in a callback. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

enum { LAST_TAG = 3 };

static int last = -1;
static MPI_Request request;

static int receive_last(MPI_Comm comm, int key, void *value, void *extra) {
    (void)comm, (void)key, (void)value, (void)extra;
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    printf("received %d\n", last);
    return MPI_SUCCESS;
}

int main(int argc, char **argv) {
    int rank, key;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, receive_last, &key, NULL);
#ifdef MPICH
    if (rank == 1) {
        MPI_Irecv(&last, 1, MPI_INT, 0, LAST_TAG, MPI_COMM_WORLD, &request);
        MPI_Comm_set_attr(MPI_COMM_WORLD, key, NULL);
    }
#endif

    MPI_Barrier(MPI_COMM_WORLD);
    usleep(rank ? 50000 : 10000);
    for (int tag = 0; rank == 0 && tag <= LAST_TAG; tag++)
        MPI_Send(&tag, 1, MPI_INT, 1, tag, MPI_COMM_WORLD);
    return MPI_Finalize();
}

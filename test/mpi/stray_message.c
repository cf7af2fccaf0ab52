/* Rank 0 sends a message that is never received, as a master does to a worker that has left. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

static int report_queue(MPI_Comm comm, int key, void *value, void *extra) {
    int has_message;
    (void)key, (void)value, (void)extra;
    PMPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &has_message, MPI_STATUS_IGNORE);
    if (has_message)
        puts("a message is left in the queue");
    return MPI_SUCCESS;
}

int main(int argc, char **argv) {
    int rank, key;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    /* MPICH runs this as it frees the communicator, where its later versions abort. */
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, report_queue, &key, NULL);
#ifdef MPICH
    MPI_Comm_set_attr(MPI_COMM_WORLD, key, NULL);
#endif

    MPI_Barrier(MPI_COMM_WORLD);
    usleep(rank ? 50000 : 10000);
    for (int i = 0; rank == 0 && i < 3; i++)
        MPI_Send(&key, 1, MPI_INT, 1, i, MPI_COMM_WORLD);
    return MPI_Finalize();
}

/* Rank 0 leaves receives open at MPI_Finalize, and their buffer is gone. The messages come later,
 * when MPICH no longer looks for any. */
#include <mpi.h>
#include <sys/mman.h>
#include <unistd.h>

enum { BYTES = 64, PLAIN = 0, PERSISTENT, WILDCARD, TAGS };

static void abandon_receives(MPI_Comm comm) {
    MPI_Request requests[TAGS];
    char *buffer = mmap(NULL, BYTES, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    MPI_Irecv(buffer, BYTES, MPI_CHAR, 1, PLAIN, comm, &requests[PLAIN]);
    MPI_Recv_init(buffer, BYTES, MPI_CHAR, 1, PERSISTENT, comm, &requests[PERSISTENT]);
    MPI_Start(&requests[PERSISTENT]);
    MPI_Irecv(buffer, BYTES, MPI_CHAR, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &requests[WILDCARD]);
    mprotect(buffer, BYTES, PROT_NONE);
}

/* ranktap does not see this one end, and so keeps a handle that is no longer valid. */
static void complete_unseen(void) {
    int sent = 0, received;
    MPI_Request request;
    MPI_Irecv(&received, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &request);
    MPI_Send(&sent, 1, MPI_INT, 0, 0, MPI_COMM_SELF);
    PMPI_Wait(&request, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv) {
    static const char message[BYTES];
    int rank;
    MPI_Comm copy;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);

    if (rank == 0) {
        abandon_receives(MPI_COMM_WORLD);
        abandon_receives(copy);
        complete_unseen();
    }
    MPI_Barrier(MPI_COMM_WORLD);

    if (rank == 1)
        usleep(300000);
    for (int tag = 0; rank == 1 && tag < TAGS; tag++) {
        MPI_Send(message, BYTES, MPI_CHAR, 0, tag, MPI_COMM_WORLD);
        MPI_Send(message, BYTES, MPI_CHAR, 0, tag, copy);
    }

    MPI_Comm_free(&copy);
    return MPI_Finalize();
}

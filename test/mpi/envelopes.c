/* Two ranks exchange messages in each of several ways, on three communicators. A message's tag is
 * its size, whose tens give the communicator. */
#include <mpi.h>

static char out[64], in[64];

static void exchange(MPI_Comm comm, int size) {
    int rank;
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Message message;
    MPI_Comm_rank(comm, &rank);
    int peer = 1 - rank;

    MPI_Sendrecv(out, size, MPI_BYTE, peer, size, in, 64, MPI_BYTE, peer, MPI_ANY_TAG, comm,
                 statuses);

    size++;
    MPI_Irecv(in, 64, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &requests[0]);
    MPI_Isend(out, size, MPI_BYTE, peer, size, comm, &requests[1]);
    MPI_Waitall(2, requests, statuses);

    size++;
    MPI_Recv_init(in, 64, MPI_BYTE, peer, size, comm, &requests[0]);
    MPI_Send_init(out, size, MPI_BYTE, peer, size, comm, &requests[1]);
    MPI_Startall(2, requests);
    MPI_Waitall(2, requests, statuses);
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);

    size++;
    MPI_Isend(out, size, MPI_BYTE, peer, size, comm, &requests[0]);
    MPI_Mprobe(peer, MPI_ANY_TAG, comm, &message, statuses);
    MPI_Mrecv(in, 64, MPI_BYTE, &message, statuses);
    MPI_Wait(&requests[0], statuses);

    size++;
    MPI_Allreduce(out, in, size, MPI_BYTE, MPI_BOR, comm);
}

int main(void) {
    MPI_Comm first, second;
    MPI_Init(0, 0);
    MPI_Comm_dup(MPI_COMM_WORLD, &first);
    MPI_Comm_dup(MPI_COMM_WORLD, &second);

    for (int step = 0; step < 3; step++) {
        exchange(MPI_COMM_WORLD, 10);
        exchange(first, 20);
        exchange(second, 30);
    }

    MPI_Comm_free(&first);
    MPI_Comm_free(&second);
    return MPI_Finalize();
}

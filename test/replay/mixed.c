/* Every kind of message and collective, on three ranks or more. */
#include <caliper/cali.h>
#include <mpi.h>
#include <unistd.h>

enum { COUNT = 20000, MOST_RANKS = 8 };

static int out[COUNT * MOST_RANKS], in[COUNT * MOST_RANKS], rank, ranks;

static void messages(void) {
    int next = (rank + 1) % ranks, previous = (rank + ranks - 1) % ranks, done = 0;
    MPI_Request requests[2];
    MPI_Irecv(in, COUNT, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &requests[0]);
    MPI_Issend(out, COUNT, MPI_INT, next, 1, MPI_COMM_WORLD, &requests[1]);
    while (MPI_Testall(2, requests, &done, MPI_STATUSES_IGNORE) == MPI_SUCCESS && !done)
        usleep(100);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Recv_init(in, 1, MPI_INT, previous, 2, MPI_COMM_WORLD, &requests[0]);
    MPI_Send_init(out, 1, MPI_INT, next, 2, MPI_COMM_WORLD, &requests[1]);
    for (int i = 0; i < 2; i++) {
        MPI_Startall(2, requests);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
    MPI_Sendrecv(out, 1, MPI_INT, 0, 3, in, 1, MPI_INT, 0, 3, MPI_COMM_SELF, MPI_STATUS_IGNORE);
}

static void collectives(MPI_Comm all) {
    int counts[MOST_RANKS], offsets[MOST_RANKS] = {0};
    for (int i = 0; i < MOST_RANKS; i++) {
        counts[i] = 10;
        offsets[i] = 10 * i;
    }
    MPI_Request request;
    MPI_Iallreduce(out, in, COUNT, MPI_INT, MPI_SUM, all, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Bcast(in, 10, MPI_INT, 1, all);
    MPI_Reduce(out, in, 10, MPI_INT, MPI_SUM, 1, all);
    MPI_Gather(out, 10, MPI_INT, in, 10, MPI_INT, 0, all);
    MPI_Gatherv(out, 10, MPI_INT, in, counts, offsets, MPI_INT, 1, all);
    MPI_Scatter(out, 10, MPI_INT, in, 10, MPI_INT, 0, all);
    MPI_Scatterv(out, counts, offsets, MPI_INT, in, 10, MPI_INT, 1, all);
    MPI_Allgather(out, 10, MPI_INT, in, 10, MPI_INT, all);
    MPI_Allgatherv(out, 10, MPI_INT, in, counts, offsets, MPI_INT, all);
    MPI_Alltoall(out, 10, MPI_INT, in, 10, MPI_INT, all);
    MPI_Alltoallv(out, counts, offsets, MPI_INT, in, counts, offsets, MPI_INT, all);
    MPI_Reduce_scatter(out, in, counts, MPI_INT, MPI_SUM, all);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Comm side, across;
    MPI_Comm_split(MPI_COMM_WORLD, rank == 0, -rank, &side);
    MPI_Intercomm_create(side, 0, MPI_COMM_WORLD, rank ? 0 : ranks - 1, 9, &across);
    MPI_Bcast(in, 10, MPI_INT, rank ? 0 : MPI_ROOT, across);
    MPI_Allgather(out, 10, MPI_INT, in, 10, MPI_INT, across);
    CALI_MARK_BEGIN("messages");
    messages();
    CALI_MARK_END("messages");
    CALI_MARK_BEGIN("collectives");
    if (rank)
        collectives(side);
    MPI_Scan(out, in, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    CALI_MARK_END("collectives");
    return MPI_Finalize();
}

/* Plants a wait of each kind between two ranks, and prints how long each really was: a loaded
 * machine stretches sleeps. All ranks of one machine share CLOCK_MONOTONIC. */
#include <caliper/cali.h>
#include <mpi.h>

#include <stdio.h>
#include <time.h>

enum { LARGE = 1 << 20 };

static char buffer[LARGE];
static int rank;
static double waiting_since;

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void blocking_receive(void) {
    if (rank == 0)
        MPI_Send(buffer, 8, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    else
        MPI_Recv(buffer, 8, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
}

static void exchange(void) {
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Irecv(buffer, 8, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(buffer + 8, 8, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, &requests[1]);
    waiting_since = seconds();
    MPI_Waitall(2, requests, statuses);
}

static void probe(void) {
    if (rank == 1)
        MPI_Probe(0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    blocking_receive();
}

static void large_send(void) {
    if (rank == 0)
        MPI_Send(buffer, LARGE, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    else
        MPI_Recv(buffer, LARGE, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void barrier(void) { MPI_Barrier(MPI_COMM_WORLD); }

static void allreduce(void) {
    MPI_Request request;
    MPI_Iallreduce(buffer, buffer + 8, 8, MPI_BYTE, MPI_BOR, MPI_COMM_WORLD, &request);
    waiting_since = seconds();
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void broadcast(void) { MPI_Bcast(buffer, 8, MPI_BYTE, 1, MPI_COMM_WORLD); }

static void reduce(void) {
    MPI_Reduce(buffer, buffer + 8, 8, MPI_BYTE, MPI_BOR, 1, MPI_COMM_WORLD);
}

static void plant(const char *name, void (*communicate)(void), int late_rank) {
    MPI_Barrier(MPI_COMM_WORLD);
    cali_begin_region(name);
    if (rank == late_rank) {
        cali_begin_region("delay");
        nanosleep(&(struct timespec){.tv_nsec = 400000000}, NULL);
        cali_end_region("delay");
    }
    double began[2], own = seconds();
    waiting_since = own;
    communicate();
    own = rank == late_rank ? own : waiting_since;
    cali_end_region(name);
    MPI_Allgather(&own, 1, MPI_DOUBLE, began, 1, MPI_DOUBLE, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%s %.9f\n", name, began[late_rank] - began[1 - late_rank]);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    plant("receive", blocking_receive, 0);
    plant("exchange", exchange, 1);
    plant("probe", probe, 0);
    plant("send", large_send, 1);
    plant("barrier", barrier, 1);
    plant("allreduce", allreduce, 0);
    plant("broadcast", broadcast, 1);
    plant("reduce", reduce, 0);
    MPI_Finalize();
}

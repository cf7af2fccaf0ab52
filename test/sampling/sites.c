/* Calls MPI from known lines, on two ranks. */
#include "work.h"

#include <caliper/cali.h>
#include <mpi.h>
#include <pthread.h>

static int numbers[100], sums[100];

APART static void reduce(int count) {
    MPI_Allreduce(numbers, sums, count, MPI_INT, MPI_SUM, MPI_COMM_WORLD); /* line: reduce */
    KEEP_FRAME();
}

__attribute__((always_inline)) static inline void meet(void) {
    MPI_Barrier(MPI_COMM_WORLD); /* line: meet */
}

APART static void exchange(int peer) {
    MPI_Request requests[2];
    MPI_Isend(numbers, 1, MPI_INT, peer, 0, MPI_COMM_WORLD, &requests[0]);  /* line: small */
    MPI_Isend(numbers, 25, MPI_INT, peer, 1, MPI_COMM_WORLD, &requests[1]); /* line: large */
    for (volatile int tag = 0; tag < 2; tag++) {
        MPI_Recv(sums, 100, MPI_INT, peer, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* line: recv */
        MPI_Wait(&requests[tag], MPI_STATUS_IGNORE);
    }
}

static void *in_thread(void *unused) {
    for (volatile int i = 0; i < 3; i++)
        MPI_Barrier(MPI_COMM_SELF); /* line: thread */
    return unused;
}

int main(int argc, char **argv) {
    int rank, provided;
    pthread_t thread;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (volatile int i = 0; i < 5; i++) {
        reduce(1); /* line: first */
        CALI_MARK_BEGIN("inner");
        reduce(10); /* line: second */
        exchange(1 - rank);
        CALI_MARK_END("inner");
        meet(); /* line: inlined */
    }
    pthread_create(&thread, NULL, in_thread, NULL);
    pthread_join(thread, NULL);
    MPI_Finalize();
    return 0;
}

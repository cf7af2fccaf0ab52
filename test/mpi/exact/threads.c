/* MPI_THREAD_MULTIPLE on two ranks, with requests that change hands between threads. */
#include "cases.h"

#include <pthread.h>

enum { THREADS = 3, MESSAGES = 50, ROUNDS = 4, ROOM = 10 };

static MPI_Request requests[THREADS][2 * MESSAGES];
static MPI_Comm comms[THREADS];
static pthread_barrier_t posted;

static void on_threads(void *(*body)(void *)) {
    pthread_t threads[THREADS];
    int numbers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        numbers[i] = i;
        CHECK(pthread_create(&threads[i], NULL, body, &numbers[i]) == 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

/* Thread n exchanges messages of n + 1 ints, on a reversed communicator of its own. */
static void *post(void *number) {
    int n = *(int *)number;
    for (int i = 0; i < MESSAGES; i++) {
        int *room = in + (n * MESSAGES + i) * ROOM;
        MPI_Irecv(room, ROOM, MPI_INT, MPI_ANY_SOURCE, i, comms[n], &requests[n][2 * i]);
        MPI_Isend(out, n + 1, MPI_INT, rank, i, comms[n], &requests[n][2 * i + 1]);
    }
    return NULL;
}

static void *complete(void *number) {
    MPI_Waitall(2 * MESSAGES, requests[*(int *)number], MPI_STATUSES_IGNORE);
    return NULL;
}

static void posters_have_ended(void) {
    on_threads(post);
    for (int i = 0; i < THREADS; i++)
        complete(&i);
}

static void posted_by_main(void) {
    for (int i = 0; i < THREADS; i++)
        post(&i);
    on_threads(complete);
}

/* A handle that one thread's Waitall has just released may at once be another's new request. */
static void *post_and_complete_next(void *number) {
    int next = (*(int *)number + 1) % THREADS;
    for (int round = 0; round < ROUNDS; round++) {
        post(round % 2 ? &next : number);
        pthread_barrier_wait(&posted);
        complete(round % 2 ? number : &next);
    }
    return NULL;
}

static void passed_around(void) {
    pthread_barrier_init(&posted, NULL, THREADS);
    on_threads(post_and_complete_next);
    pthread_barrier_destroy(&posted);
}

static void *start_and_reduce(void *number) {
    int n = *(int *)number;
    MPI_Startall(2, requests[n]);
    MPI_Allreduce(out, in + 100 + n, 1, MPI_INT, MPI_SUM, comms[n]);
    MPI_Waitall(2, requests[n], MPI_STATUSES_IGNORE);
    return NULL;
}

static void persistent_made_by_main(void) {
    for (int n = 0; n < THREADS; n++) {
        MPI_Recv_init(in + n * ROOM, ROOM, MPI_INT, rank, 0, comms[n], &requests[n][0]);
        MPI_Send_init(out, n + 1, MPI_INT, rank, 0, comms[n], &requests[n][1]);
    }
    on_threads(start_and_reduce);
    for (int n = 0; n < THREADS; n++) {
        MPI_Request_free(&requests[n][0]);
        MPI_Request_free(&requests[n][1]);
    }
}

int main(void) {
    start_job(2, MPI_THREAD_MULTIPLE);
    for (int i = 0; i < THREADS; i++)
        comms[i] = reversed_world();
    RUN(posters_have_ended);
    RUN(posted_by_main);
    RUN(passed_around);
    RUN(persistent_made_by_main);
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_free(&comms[i]);
    MPI_Finalize();
    return 0;
}

/* Correct programs that look like faulty ones: legal CASE. Each but `collectives` stands still
 * until the file "go" exists, and then finishes. */
#include <mpi.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE

static int rank, peer, values[64], results[64];

static int may_go(void) { return access("go", F_OK) == 0; }

static void stand_still(void) {
    while (!may_go())
        usleep(20000);
}

static void *send_late(void *unused) {
    stand_still();
    MPI_Send(values, 1, MPI_INT, peer, 1, WORLD);
    return unused;
}

/* Both receive first, but a thread that has never called MPI will send. */
static void thread(void) {
    pthread_t sender;
    pthread_create(&sender, NULL, send_late, NULL);
    MPI_Recv(results, 1, MPI_INT, peer, 1, WORLD, IGNORE);
    pthread_join(sender, NULL);
}

/* Both poll in vain until a time that they read from MPI. */
static void deadline(void) {
    for (int found; MPI_Wtime() >= 0 && !may_go(); usleep(5000))
        MPI_Iprobe(peer, 1, WORLD, &found, IGNORE);
}

static void *work(void *is_done) {
    stand_still();
    __atomic_store_n((int *)is_done, 1, __ATOMIC_RELAXED);
    return NULL;
}

/* Both poll in vain until a thread that may not call MPI has done its work. */
static void worker(void) {
    pthread_t helper;
    int is_done = 0;
    pthread_create(&helper, NULL, work, &is_done);
    for (int found; !__atomic_load_n(&is_done, __ATOMIC_RELAXED); usleep(5000))
        MPI_Iprobe(peer, 1, WORLD, &found, IGNORE);
    pthread_join(helper, NULL);
}

/* Both poll in vain until a program that they have started ends. */
static void child(void) {
    char *words[] = {"sh", "-c", "while [ ! -e go ] && kill -0 $PPID; do sleep 0.3; done", NULL};
    pid_t task;
    if (posix_spawnp(&task, "sh", NULL, NULL, words, (char *[]){NULL}) != 0)
        abort();

    for (int found; !waitpid(task, NULL, WNOHANG); usleep(5000))
        MPI_Iprobe(peer, 1, WORLD, &found, IGNORE);
}

static void add_slowly(void *in, void *both, int *count, MPI_Datatype *type) {
    (void)in, (void)both, (void)count, (void)type;
    stand_still();
}

/* All have entered the call, and it is slow. */
static void operation(void) {
    MPI_Op slow;
    MPI_Op_create(add_slowly, 1, &slow);
    MPI_Reduce(values, results, 1, MPI_INT, slow, 0, WORLD);
    MPI_Sendrecv(values, 1, MPI_INT, peer, 1, results, 1, MPI_INT, peer, 1, WORLD, IGNORE);
}

static int send_in_finalize(MPI_Comm comm, int key, void *value, void *extra) {
    (void)comm, (void)key, (void)value, (void)extra;
    send_late(NULL);
    return MPI_SUCCESS;
}

/* Rank 1 waits for a rank that is in MPI_Finalize. */
static void finalizer(void) {
    int key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, send_in_finalize, &key, NULL);
    if (rank == 0)
        MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    else
        MPI_Recv(results, 1, MPI_INT, 0, 1, WORLD, IGNORE);
}

static int query(void *extra, MPI_Status *status) {
    (void)extra;
    stand_still();
    MPI_Status_set_elements(status, MPI_BYTE, 0);
    return MPI_Status_set_cancelled(status, 0);
}

static int release(void *extra) { return extra ? MPI_ERR_OTHER : MPI_SUCCESS; }

static int cancel(void *extra, int complete) { return extra && complete; }

/* Stands for a slow transfer: each waits for a message that was sent, and not yet counted. */
static void in_flight(void) {
    MPI_Request requests[4];
    MPI_Status statuses[4];
    MPI_Grequest_start(query, release, cancel, NULL, &requests[0]);
    MPI_Grequest_complete(requests[0]);
    MPI_Irecv(results, 1, MPI_INT, peer, 17, WORLD, &requests[1]);
    MPI_Irecv(results + 1, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &requests[2]);
    MPI_Send(values, 1, MPI_INT, peer, 17, WORLD);
    MPI_Issend(values, 1, MPI_INT, peer, 33, WORLD, &requests[3]);
    MPI_Waitall(4, requests, statuses);
}

/* Each also waits for a message that will never be sent, but has cancelled that receive. */
static void cancelled(void) {
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Grequest_start(query, release, cancel, NULL, &requests[0]);
    MPI_Grequest_complete(requests[0]);
    MPI_Irecv(results, 1, MPI_INT, peer, 1, WORLD, &requests[1]);
    MPI_Cancel(&requests[1]);
    MPI_Waitall(2, requests, statuses);
}

/* Rank 1 is behind at every step, and never for long. */
static void uneven(void) {
    for (int done = 0; !done;) {
        usleep(rank ? 1500000 : 0);
        values[0] = may_go();
        MPI_Allreduce(values, &done, 1, MPI_INT, MPI_MAX, WORLD);
    }
}

/* Unlike MPI_Barrier, it leaves the core to others. */
static void meet(void) {
    MPI_Request request;
    MPI_Ibarrier(WORLD, &request);
    for (int done = 0; !done; usleep(5000))
        MPI_Test(&request, &done, IGNORE);
}

/* Rank 1 has a serial part with many steps. */
static void counting(void) {
    for (volatile long step = 0; rank && step < 1000000 && !may_go(); step++)
        usleep(5000);
    meet();
}

/* The same as one sleep, which outlasts the patience. */
static void asleep(void) {
    sleep(rank ? 6 : 0);
    meet();
}

/* Both poll in vain, up to a number of times. */
static void tries(void) {
    for (int found, left = 1000000; left > 0 && !may_go(); left--, usleep(5000))
        MPI_Iprobe(peer, 1, WORLD, &found, IGNORE);
}

/* The same up to a time, while a message waits for its turn. */
static void timed(void) {
    int found;
    MPI_Send(values, 1, MPI_INT, peer, 2, WORLD);
    for (time_t end = time(NULL) + 1000; time(NULL) < end && !may_go(); usleep(5000))
        MPI_Iprobe(peer, 1, WORLD, &found, IGNORE);
    MPI_Recv(results, 1, MPI_INT, peer, 2, WORLD, IGNORE);
}

/* Rank 1 waits for a time. */
static void dozing(void) {
    for (time_t end = time(NULL) + 1000; rank && time(NULL) < end && !may_go();)
        usleep(5000);
    meet();
}

/* Rank 1 waits in one call that has a time-out. */
static void patient(void) {
    while (rank && !may_go())
        poll(NULL, 0, 7000);
    meet();
}

static void *sleep_long(void *unused) {
    while (rank && !may_go())
        sleep(1);
    return unused;
}

/* Rank 1 waits for a thread that sleeps. */
static void joining(void) {
    pthread_t sleeper;
    pthread_create(&sleeper, NULL, sleep_long, NULL);
    pthread_join(sleeper, NULL);
    meet();
}

static void add(void *in, void *both, int *count, MPI_Datatype *type) {
    (void)type;
    for (int i = 0; i < *count; i++)
        ((int *)both)[i] += ((int *)in)[i];
}

static void differ_in_arguments(void) {
    MPI_Datatype pair;
    MPI_Op operations[2];
    int counts[] = {1, 2, 3}, places[] = {0, 8, 16};
    MPI_Type_contiguous(2, MPI_INT, &pair);
    MPI_Type_commit(&pair);
    MPI_Op_create(add, 1, &operations[0]);
    MPI_Op_create(add, 1, &operations[1]);

    MPI_Bcast(values, rank ? 4 : 2, rank ? MPI_INT : pair, 0, WORLD);
    MPI_Bcast(values, 0, rank ? MPI_DOUBLE : pair, 0, WORLD);
    MPI_Gather(rank ? values : MPI_IN_PLACE, rank ? 2 : 99, MPI_INT, results, rank ? -1 : 1,
               rank ? MPI_DATATYPE_NULL : pair, 0, WORLD);
    MPI_Scatter(values, rank ? 7 : 2, MPI_INT, rank ? results : MPI_IN_PLACE, rank ? 1 : 5, pair, 0,
                WORLD);
    MPI_Allgather(MPI_IN_PLACE, rank, MPI_INT, results, rank ? 2 : 1, rank ? MPI_INT : pair, WORLD);
    MPI_Gatherv(values, rank + 1, MPI_INT, results, counts, places, MPI_INT, 0, WORLD);
    MPI_Allreduce(values, results, 1, MPI_INT, operations[rank % 2], WORLD);
#if MPI_VERSION >= 4
    if (rank)
        MPI_Bcast_c(values, 1, MPI_INT, 0, WORLD);
    else
        MPI_Bcast(values, 1, MPI_INT, 0, WORLD);
#endif
}

static void differ_in_order(void) {
    MPI_Comm twins[2];
    MPI_Request requests[2];
    MPI_Comm_dup(WORLD, &twins[0]);
    MPI_Comm_idup(WORLD, &twins[1], &requests[0]);
    MPI_Wait(&requests[0], IGNORE);

    for (int i = 0; i < 2; i++) {
        int which = (rank + i) % 2;
        MPI_Ibcast(values + which, 1, MPI_INT, which, twins[which], &requests[which]);
    }
    for (int i = 0; i < 2; i++) {
        MPI_Wait(&requests[(rank + i) % 2], IGNORE);
        MPI_Comm_free(&twins[(rank + i) % 2]);
    }
}

static void differ_by_side(void) {
    MPI_Comm side, both;
    int roots[] = {MPI_ROOT, MPI_PROC_NULL, 0};
    MPI_Comm_split(WORLD, rank / 2, 0, &side);
    MPI_Intercomm_create(side, 0, WORLD, rank < 2 ? 2 : 0, 9, &both);

    MPI_Bcast(values, rank == 1 ? 0 : 3, MPI_INT, roots[rank], both);
    MPI_Allgather(values, 1 + rank / 2, MPI_INT, results, 2 - rank / 2, MPI_INT, both);
    for (int i = 0; i < 1 + rank / 2; i++)
        MPI_Barrier(side);
}

/* The first of these outlives many that are made alike, and each is used differently. */
static void churn(void) {
    MPI_Comm kept, passing;
    MPI_Comm_dup(WORLD, &kept);
    for (int i = 0; i < 80; i++) {
        MPI_Comm_split(WORLD, i % 3 == rank ? MPI_UNDEFINED : 0, 0, &passing);
        if (passing == MPI_COMM_NULL)
            continue;

        MPI_Bcast(values, i % 5, MPI_INT, i % 2, passing);
        if (rank || i % 7)
            MPI_Comm_free(&passing);
    }
    MPI_Barrier(kept);
}

/* For three ranks. */
static void collectives(void) {
    differ_in_arguments();
    differ_in_order();
    differ_by_side();
    churn();

    MPI_Pcontrol(rank);
    MPI_Barrier(WORLD);
    MPI_Pcontrol(1);

    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    if (rank == 0 && MPI_Bcast(values, 1, MPI_INT, 99, WORLD) == MPI_SUCCESS)
        abort();
    MPI_Barrier(WORLD);
}

static void stop_here(MPI_Comm *comm, int *code, ...) {
    (void)comm, (void)code;
    usleep(200000); /* For the others to reach their barrier. */
    printf("%d\n", (int)getpid());
    fflush(stdout);
    raise(SIGSTOP);
}

/* Rank 0 is stopped inside a collective that fails, and that the others never make. */
static void refused(void) {
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(stop_here, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);

    if (rank == 0)
        MPI_Allreduce(values, results, 1, MPI_INT, MPI_OP_NULL, WORLD);
    MPI_Barrier(WORLD);
}

int main(int count, char **words) {
#define ROW(name) \
    { #name, name }
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {ROW(thread),    ROW(worker),  ROW(deadline),    ROW(operation), ROW(finalizer),
                 ROW(in_flight), ROW(uneven),  ROW(collectives), ROW(child),     ROW(cancelled),
                 ROW(counting),  ROW(asleep),  ROW(tries),       ROW(timed),     ROW(dozing),
                 ROW(refused),   ROW(patient), ROW(joining)};

    int level = strcmp(words[1], "thread") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED;
    MPI_Init_thread(&count, &words, level, &level);
    MPI_Comm_rank(WORLD, &rank);
    peer = 1 - rank;

    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(words[1], cases[i].name) == 0)
            cases[i].run();
    }

    MPI_Finalize();
    return 0;
}

/* Programs that hang or mismatch their collectives, each for a known reason: planted CASE.
 * The comments at the ends of lines are marks that the tests look for. */
#include <mpi.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { LARGE = 1 << 20 };

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE
#define CASE __attribute__((noinline)) static void

static int rank, size, next, previous, value, other;
static char large[LARGE];

static void swap_some(void) {
    for (int step = 0; step < 5; step++)
        MPI_Sendrecv(&value, 1, MPI_INT, next, 42, &other, 1, MPI_INT, previous, 42, WORLD, IGNORE);
}

static void reduce_many(int count) {
    for (int step = 0; step < count; step++)
        MPI_Allreduce(&value, &other, 1, MPI_INT, MPI_SUM, WORLD);
}

CASE receives(void) {
    swap_some();
    MPI_Recv(&value, 1, MPI_INT, previous, 42, WORLD, IGNORE); /* receive first */
    MPI_Send(&value, 1, MPI_INT, next, 42, WORLD);
}

CASE sends(void) {
    MPI_Send(large, LARGE, MPI_CHAR, next, 3, WORLD); /* send first */
    MPI_Recv(large, LARGE, MPI_CHAR, previous, 3, WORLD, IGNORE);
}

/* The wrong tag has the low bits of the right one, and many messages follow it. */
CASE tag(void) {
    if (rank == 1)
        MPI_Send(&value, 1, MPI_INT, 0, 16 + 7, WORLD); /* wrong tag */
    for (int step = 0; step < 100; step++)
        swap_some();
    if (rank == 0)
        MPI_Recv(&value, 1, MPI_INT, 1, 7, WORLD, IGNORE); /* right tag */
}

CASE communicator(void) {
    MPI_Comm halo;
    MPI_Comm_split(WORLD, 0, -rank, &halo);
    MPI_Comm_set_name(halo, "halo");

    if (rank == 1)
        MPI_Send(&value, 1, MPI_INT, 0, 7, WORLD); /* wrong communicator */
    else
        MPI_Recv(&value, 1, MPI_INT, 0, 7, halo, IGNORE);
    MPI_Barrier(WORLD);
}

/* Two of the three messages come. */
CASE waitall(void) {
    MPI_Request requests[5];
    MPI_Status statuses[5];
    for (int i = 0; i < 3; i++)
        MPI_Irecv(large + 8 * i, 1, MPI_INT, previous, 5, WORLD, &requests[i]); /* three posts */
    for (int i = 3; i < 5; i++)
        MPI_Isend(&value, 1, MPI_INT, next, 5, WORLD, &requests[i]);
    MPI_Waitall(5, requests, statuses); /* wait for all */
}

/* All these tags have the same low bits. Rank 0 leaves one out, and rank 1 gets one wrong. */
CASE tags(void) {
    MPI_Request requests[4];
    MPI_Status statuses[4];
    for (int i = 0; i < 4; i++) {
        MPI_Irecv(large + 8 * i, 1, MPI_INT, previous, 16 * i, WORLD, &requests[i]);
        if (rank == 1 || i != 1)
            MPI_Send(&value, 1, MPI_INT, next, rank == 1 && i == 2 ? 160 : 16 * i, WORLD);
    }
    MPI_Waitall(4, requests, statuses);
}

CASE waitany(void) {
    MPI_Request requests[2];
    MPI_Recv_init(&value, 1, MPI_INT, previous, 1, WORLD, &requests[0]);
    MPI_Start(&requests[0]);
    MPI_Issend(&other, 1, MPI_INT, next, 2, WORLD, &requests[1]);
    MPI_Waitany(2, requests, &other, IGNORE); /* wait for any */
}

/* As under Python. The posts are then remembered, in case they fail. */
CASE returning(void) {
    MPI_Request request;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    if (rank == 0)
        MPI_Issend(&other, 1, MPI_INT, next, 2, WORLD, &request);
    else
        MPI_Ibarrier(WORLD, &request);
    MPI_Wait(&request, IGNORE);
}

CASE wildcard(void) {
    swap_some();
    MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, IGNORE); /* from anyone */
}

CASE barriers(void) {
    MPI_Comm twin;
    MPI_Comm_dup(WORLD, &twin);
    MPI_Barrier(rank ? twin : WORLD); /* crossed barriers */
    MPI_Barrier(rank ? WORLD : twin);
}

CASE sides(void) {
    MPI_Comm half, both;
    MPI_Comm_split(WORLD, rank, 0, &half);
    MPI_Intercomm_create(half, 0, WORLD, 1 - rank, 9, &both);
    MPI_Probe(0, 4, both, IGNORE); /* across sides */
}

/* The program has a clock, but the loop does not read it. */
CASE polls(void) {
    value = (int)time(NULL);
    for (int found = 0; !found; usleep(rank ? 1000 : 5000))
        MPI_Iprobe(previous, 8, WORLD, &found, IGNORE); /* endless probe */
}

static void *receive_on_thread(void *unused) {
    MPI_Recv(&value, 1, MPI_INT, previous, 6, WORLD, IGNORE); /* on a thread */
    return unused;
}

CASE threads(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, receive_on_thread, NULL);
    pthread_join(thread, NULL);
}

CASE lock(void) {
    MPI_Win window;
    int *memory;
    MPI_Win_allocate(sizeof *memory, 1, MPI_INFO_NULL, WORLD, &memory, &window);
    if (rank == 0)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window); /* held lock */
    MPI_Barrier(WORLD);

    if (rank == 0) {
        MPI_Recv(&value, 1, MPI_INT, 1, 0, WORLD, IGNORE);
    } else {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
        MPI_Put(&value, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
        MPI_Win_unlock(0, window);
    }
}

/* Both expose their window, and neither begins an access. */
CASE epochs(void) {
    MPI_Win window;
    MPI_Group all, origin;
    int *memory;
    MPI_Win_allocate(sizeof *memory, 1, MPI_INFO_NULL, WORLD, &memory, &window);
    MPI_Comm_group(WORLD, &all);
    MPI_Group_incl(all, 1, &previous, &origin);

    MPI_Win_post(origin, 0, window);
    MPI_Win_wait(window); /* no origin */
}

CASE buffer(void) {
    int bytes = LARGE + MPI_BSEND_OVERHEAD;
    void *room = malloc((size_t)bytes);
    MPI_Buffer_attach(room, bytes);
    MPI_Bsend(large, LARGE, MPI_CHAR, next, 9, WORLD); /* buffered */
    MPI_Buffer_detach(&room, &bytes);
}

#if MPI_VERSION >= 4

/* The second partition is never marked as ready. */
CASE partitions(void) {
    MPI_Request request;
    if (rank == 0)
        MPI_Psend_init(large, 2, 8, MPI_CHAR, 1, 4, WORLD, MPI_INFO_NULL, &request);
    else
        MPI_Precv_init(large, 2, 8, MPI_CHAR, 0, 4, WORLD, MPI_INFO_NULL, &request);

    MPI_Start(&request);
    if (rank == 0)
        MPI_Pready(0, request);
    MPI_Wait(&request, IGNORE);
}

CASE session(void) {
    MPI_Session own;
    MPI_Group all;
    MPI_Comm comm;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &own);
    MPI_Group_from_session_pset(own, "mpi://WORLD", &all);
    MPI_Comm_create_from_group(all, "planted", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);

    MPI_Comm_rank(comm, &rank);
    MPI_Recv(&value, 1, MPI_INT, 1 - rank, 2, comm, IGNORE); /* in a session */
}

#else
static void partitions(void) { abort(); }
static void session(void) { abort(); }
#endif

static volatile int residual = 1;

CASE iterate(void) {
    while (residual)
        usleep(1000); /* endless loop */
}

CASE stuck(void) {
    if (rank == 1)
        iterate();
    MPI_Barrier(WORLD);
}

CASE skipped(void) {
    reduce_many(3);
    if (rank != 1)
        MPI_Barrier(WORLD); /* skipped barrier */
}

/* A root does not wait, so the job hangs only some calls later. */
CASE later(void) {
    if (rank == 0)
        MPI_Bcast(&value, 1, MPI_INT, 0, WORLD); /* extra broadcast */
    else
        MPI_Reduce(&value, &other, 1, MPI_INT, MPI_SUM, 0, WORLD); /* lone reduction */

    swap_some();
    if (rank == 0)
        MPI_Recv(&value, 1, MPI_INT, 1, 1, WORLD, IGNORE);
}

CASE view(void) {
    MPI_File file;
    MPI_File_open(WORLD, "view.dat", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    if (rank == 0)
        MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL); /* lone view */
    MPI_Barrier(WORLD);
}

/* The rest finish. */

CASE roots(void) {
    MPI_Comm twin;
    MPI_Comm_dup(WORLD, &twin);
    if (rank == 0)
        MPI_Bcast(&value, 1, MPI_INT, 0, twin); /* first root */
    else
        MPI_Bcast(&value, 1, MPI_INT, 1, twin); /* second root */
    MPI_Comm_free(&twin);
}

/* Once among many, and long before the end. */
CASE old(void) {
    for (int step = 0; step < 100; step++) {
        MPI_Op operation = rank == 1 && step == 20 ? MPI_MIN : MPI_MAX;
        MPI_Allreduce(&value, &other, 1, MPI_INT, operation, WORLD); /* one operation */
        reduce_many(1);
    }
}

/* The calls after the skipped one look just like it. */
CASE alike(void) {
    if (rank == 0)
        MPI_Allreduce(&value, &other, 1, MPI_INT, MPI_SUM, WORLD); /* skipped reduction */
    reduce_many(100);
    swap_some();
}

CASE stray(void) {
    for (int step = 0; step < 16; step++) {
        if (rank == 1)
            MPI_Send(&value, 1, MPI_INT, 0, step == 1 ? 999 : step, WORLD);
        else
            MPI_Recv(&value, 1, MPI_INT, 1, step, WORLD, IGNORE);
    }
}

/* It goes on, so one rank is often a call ahead. */
CASE moving(void) {
    MPI_Allreduce(&value, &other, 1, MPI_INT, rank ? MPI_MIN : MPI_MAX, WORLD);
    for (int step = 0; residual; step++) {
        usleep(rank && step > 50 ? 20000 : 0);
        MPI_Barrier(WORLD);
    }
}

CASE sizes(void) {
    MPI_Datatype pair;
    MPI_Type_contiguous(2, MPI_INT, &pair);
    MPI_Type_commit(&pair);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Reduce(large, large + 64, 0, MPI_INT, MPI_SUM, 0, WORLD);
    MPI_Gather(large, 1, rank ? MPI_INT : pair, large + 64, 1, pair, 0, WORLD); /* short block */
}

int main(int count, char **words) {
#define ROW(name) \
    { #name, name }
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {ROW(receives),  ROW(sends),    ROW(tag),      ROW(communicator), ROW(waitall),
                 ROW(waitany),   ROW(wildcard), ROW(barriers), ROW(sides),        ROW(polls),
                 ROW(threads),   ROW(lock),     ROW(stuck),    ROW(skipped),      ROW(later),
                 ROW(roots),     ROW(old),      ROW(sizes),    ROW(view),         ROW(tags),
                 ROW(returning), ROW(epochs),   ROW(buffer),   ROW(partitions),   ROW(alike),
                 ROW(stray),     ROW(moving)};

    if (strcmp(words[1], "session") == 0)
        session();

    int level = strcmp(words[1], "threads") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
    MPI_Init_thread(&count, &words, level, &level);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    next = (rank + 1) % size;
    previous = (rank + size - 1) % size;

    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(words[1], cases[i].name) == 0)
            cases[i].run();
    }

    MPI_Finalize();
    return 0;
}

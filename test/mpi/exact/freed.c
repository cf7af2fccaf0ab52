/* Communicators and datatypes are freed during a call that uses them, which MPI allows. Each is one
 * that the calling thread has not used before, and new objects at once take over the handles.
 *
 * So that the order is certain, this program is also a PMPI tool behind ranktap: built with
 * -DHOOKS it is a library that runs `when_returning` between MPI's return and ranktap's counting.
 * That is the last moment for another thread's free, and the only one that a quick call offers. */
#include <mpi.h>

#ifdef HOOKS

void (*when_returning)(void);

static int returning(int result) {
    void (*hook)(void) = when_returning;
    when_returning = 0;
    if (hook)
        hook();
    return result;
}

#define HOOK(name, parameters, ...) \
    int MPI_##name parameters { return returning(PMPI_##name(__VA_ARGS__)); }

HOOK(Isend, (const void *b, int n, MPI_Datatype t, int to, int tag, MPI_Comm c, MPI_Request *r), b,
     n, t, to, tag, c, r)
HOOK(Irecv, (void *b, int n, MPI_Datatype t, int from, int tag, MPI_Comm c, MPI_Request *r), b, n,
     t, from, tag, c, r)
HOOK(Send_init, (const void *b, int n, MPI_Datatype t, int to, int tag, MPI_Comm c, MPI_Request *r),
     b, n, t, to, tag, c, r)
HOOK(Sendrecv_replace,
     (void *b, int n, MPI_Datatype t, int to, int tag, int from, int wanted, MPI_Comm c,
      MPI_Status *s),
     b, n, t, to, tag, from, wanted, c, s)
HOOK(Mprobe, (int from, int tag, MPI_Comm c, MPI_Message *m, MPI_Status *s), from, tag, c, m, s)
HOOK(Wait, (MPI_Request * r, MPI_Status *s), r, s)
HOOK(Gather,
     (const void *b, int n, MPI_Datatype t, void *all, int m, MPI_Datatype u, int root, MPI_Comm c),
     b, n, t, all, m, u, root, c)
HOOK(Alltoallw,
     (const void *b, const int n[], const int at[], const MPI_Datatype t[], void *all,
      const int m[], const int to[], const MPI_Datatype u[], MPI_Comm c),
     b, n, at, t, all, m, to, u, c)
HOOK(Neighbor_alltoall,
     (const void *b, int n, MPI_Datatype t, void *all, int m, MPI_Datatype u, MPI_Comm c), b, n, t,
     all, m, u, c)
HOOK(Put,
     (const void *b, int n, MPI_Datatype t, int to, MPI_Aint at, int m, MPI_Datatype u, MPI_Win w),
     b, n, t, to, at, m, u, w)
HOOK(File_write_at,
     (MPI_File f, MPI_Offset at, const void *b, int n, MPI_Datatype t, MPI_Status *s), f, at, b, n,
     t, s)
HOOK(Comm_split, (MPI_Comm c, int color, int key, MPI_Comm *made), c, color, key, made)

#else

#include "cases.h"

#include <pthread.h>

/* The second round of a case takes the lean wrappers. */
enum { ROUNDS = 2, TAG = 1 };

extern void (*when_returning)(void);

static MPI_Comm comm, next_comm;       /* In `comm` each rank has its peer's number. */
static MPI_Datatype triple, next_type; /* Of 12 bytes, and of 400. */
static void (*current_case)(void);
static int on_another_thread, deletions, errors;

static int count_deletion(MPI_Comm deleted, int key, void *value, void *extra) {
    (void)deleted, (void)key, (void)value, (void)extra;
    deletions++;
    return MPI_SUCCESS;
}

static MPI_Datatype ints(int count) {
    MPI_Datatype type;
    MPI_Type_contiguous(count, MPI_INT, &type);
    MPI_Type_commit(&type);
    return type;
}

static void *free_and_replace(void *unused) {
    MPI_Comm comm_copy = comm;
    MPI_Datatype type_copy = triple;
    MPI_Comm_free(&comm_copy);
    MPI_Type_free(&type_copy);

    MPI_Comm_dup(MPI_COMM_SELF, &next_comm);
    next_type = ints(100);
    /* Whatever is cached for the new objects must not be taken for the old ones'. */
    MPI_Bcast(in, 1, next_type, 0, next_comm);
    return unused;
}

static void free_handles(void) {
    pthread_t thread;
    if (on_another_thread) {
        CHECK(pthread_create(&thread, NULL, free_and_replace, NULL) == 0);
        pthread_join(thread, NULL);
    } else {
        free_and_replace(NULL);
    }
}

#define FREED_DURING(call) (when_returning = free_handles, (call), CHECK(!when_returning))

static void exchange(void) {
    FREED_DURING(MPI_Sendrecv_replace(in, 2, triple, rank, TAG, MPI_ANY_SOURCE, TAG, comm,
                                      MPI_STATUS_IGNORE));
}

static void posted_send(void) {
    MPI_Request requests[2];
    MPI_Irecv(in, 6, MPI_INT, rank, TAG, comm, &requests[0]);
    FREED_DURING(MPI_Isend(out, 2, triple, rank, TAG, comm, &requests[1]));
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void persistent_send(void) {
    MPI_Request requests[2];
    MPI_Irecv(in, 6, MPI_INT, rank, TAG, comm, &requests[0]);
    FREED_DURING(MPI_Send_init(out, 2, triple, rank, TAG, comm, &requests[1]));
    MPI_Start(&requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Request_free(&requests[1]);
}

static void posted_wildcard(void) {
    MPI_Request requests[2];
    MPI_Isend(out, 6, MPI_INT, rank, TAG, comm, &requests[0]);
    FREED_DURING(MPI_Irecv(in, 2, triple, MPI_ANY_SOURCE, TAG, comm, &requests[1]));
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void completed_wildcard(void) {
    MPI_Request request;
    MPI_Irecv(in, 2, triple, MPI_ANY_SOURCE, TAG, comm, &request);
    MPI_Send(out, 6, MPI_INT, rank, TAG, comm);
    FREED_DURING(MPI_Wait(&request, MPI_STATUS_IGNORE));
}

static void matched_probe(void) {
    MPI_Request request;
    MPI_Message message;
    MPI_Isend(out, 6, MPI_INT, rank, TAG, comm, &request);
    FREED_DURING(MPI_Mprobe(MPI_ANY_SOURCE, TAG, comm, &message, MPI_STATUS_IGNORE));
    MPI_Mrecv(in, 6, MPI_INT, &message, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void gather(void) { FREED_DURING(MPI_Gather(out, 1, triple, in, 1, triple, 0, comm)); }

static void array_of_types(void) {
    const int counts[] = {1, 1}, plain_counts[] = {3, 3}, offsets[] = {0, 64};
    const MPI_Datatype types[] = {triple, triple}, plain[] = {MPI_INT, MPI_INT};
    FREED_DURING(
        MPI_Alltoallw(out, counts, offsets, types, in, plain_counts, offsets, plain, comm));
}

static void neighbours(void) {
    FREED_DURING(MPI_Neighbor_alltoall(out, 1, triple, in, 3, MPI_INT, comm));
}

static void one_sided(void) {
    MPI_Win window;
    MPI_Win_create(in, sizeof in, sizeof(int), MPI_INFO_NULL, WORLD, &window);
    MPI_Win_fence(0, window);
    FREED_DURING(MPI_Put(out, 2, triple, peer, 0, 6, MPI_INT, window));
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
}

static void file(void) {
    MPI_File handle;
    MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &handle);
    FREED_DURING(MPI_File_write_at(handle, 64L * rank, out, 2, triple, MPI_STATUS_IGNORE));
    MPI_File_close(&handle);
}

static void creation(void) {
    MPI_Comm made;
    FREED_DURING(MPI_Comm_split(comm, 0, 0, &made));
    MPI_Barrier(made);
    MPI_Comm_free(&made);
}

static void run_rounds(void) {
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Comm reversed = reversed_world();
        int key, before = deletions;
        MPI_Cart_create(reversed, 1, (int[]){2}, (int[]){0}, 0, &comm);
        MPI_Comm_free(&reversed);
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, count_deletion, &key, NULL);
        MPI_Comm_set_attr(comm, key, NULL);
        triple = ints(3);

        current_case();

        CHECK(deletions == before + 1);
        MPI_Comm_free_keyval(&key);
        /* Nor may what was saved of the old objects be taken for the new ones'. */
        MPI_Bcast(in, 1, next_type, 0, next_comm);
        MPI_Comm_free(&next_comm);
        MPI_Type_free(&next_type);
    }
}

/* With no hook: the peer's probe proves that the send has begun. */
static void *free_when_told(void *unused) {
    MPI_Recv(NULL, 0, MPI_INT, peer, TAG, WORLD, MPI_STATUS_IGNORE);
    free_and_replace(NULL);
    MPI_Send(NULL, 0, MPI_INT, peer, TAG, WORLD);
    return unused;
}

static void blocked_send(void) {
    pthread_t thread;
    if (rank == 0) {
        CHECK(pthread_create(&thread, NULL, free_when_told, NULL) == 0);
        MPI_Ssend(out, 2, triple, rank, TAG, comm);
        pthread_join(thread, NULL);
    } else {
        MPI_Probe(rank, TAG, comm, MPI_STATUS_IGNORE);
        MPI_Send(NULL, 0, MPI_INT, peer, TAG, WORLD);
        MPI_Recv(NULL, 0, MPI_INT, peer, TAG, WORLD, MPI_STATUS_IGNORE);
        MPI_Recv(in, 6, MPI_INT, rank, TAG, comm, MPI_STATUS_IGNORE);
        free_and_replace(NULL);
    }
}

static void count_error(MPI_Comm *where, int *code, ...) { /* NOLINT: MPI fixes the types. */
    (void)where, (void)code;
    errors++;
}

/* Each call gives the program one error, as it does alone. */
static void invalid_frees(void) {
    MPI_Errhandler handler;
    MPI_Comm no_comm = MPI_COMM_NULL;
    MPI_Datatype no_type = MPI_DATATYPE_NULL;
    MPI_Comm_create_errhandler(count_error, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);

    MPI_Send(out, 1, no_type, peer, TAG, WORLD);
    MPI_Type_free(&no_type);
    MPI_Comm_free(&no_comm);
    CHECK(errors == 3);
#ifdef MPICH /* Open MPI's handles are pointers, which it cannot check. */
    no_comm = no_type = 0x1234;
    MPI_Send(out, 1, no_type, peer, TAG, no_comm);
    MPI_Type_free(&no_type);
    MPI_Comm_free(&no_comm);
    CHECK(errors == 6);
#endif
    MPI_Errhandler_free(&handler);
}

#define RUN_ROUNDS(name) (current_case = (name), run_case(#name, run_rounds))

int main(int argc, char **argv) {
    on_another_thread = argc > 1 && strcmp(argv[1], "thread") == 0;
    start_job(2, on_another_thread ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE);
    RUN_ROUNDS(exchange);
    RUN_ROUNDS(posted_send);
    RUN_ROUNDS(persistent_send);
    RUN_ROUNDS(posted_wildcard);
    RUN_ROUNDS(completed_wildcard);
    RUN_ROUNDS(matched_probe);
    RUN_ROUNDS(gather);
    RUN_ROUNDS(array_of_types);
    RUN_ROUNDS(neighbours);
    RUN_ROUNDS(one_sided);
    RUN_ROUNDS(file);
    RUN_ROUNDS(creation);
    if (on_another_thread)
        RUN_ROUNDS(blocked_send);
    RUN(invalid_frees);
    return MPI_Finalize();
}

#endif

/* Point-to-point calls on two ranks; test_exact_messages.py has the expected numbers. */
#include "cases.h"

#define IGNORE MPI_STATUS_IGNORE

enum { MODES = 4, ROOM = 100 };

/*
 * Rank 0 sends 1, 2, 3 and 4 ints in the four modes, by the statement given, to receives that
 * rank 1 has posted before, as ready mode demands.
 */
#define IN_EACH_MODE(SEND, standard, buffered, synchronous, ready)              \
    do {                                                                        \
        MPI_Request receives[MODES];                                            \
        for (int i = 0; rank == 1 && i < MODES; i++)                            \
            MPI_Irecv(in + ROOM * i, ROOM, MPI_INT, 0, 0, WORLD, &receives[i]); \
        MPI_Barrier(WORLD);                                                     \
        if (rank == 0) {                                                        \
            SEND(standard, 1);                                                  \
            SEND(buffered, 2);                                                  \
            SEND(synchronous, 3);                                               \
            SEND(ready, 4);                                                     \
        } else {                                                                \
            MPI_Waitall(MODES, receives, MPI_STATUSES_IGNORE);                  \
            CHECK(in[3 * ROOM + 3] == out[3]);                                  \
        }                                                                       \
    } while (0)

static MPI_Request request;

static void finish(void) { MPI_Wait(&request, IGNORE); }

static void start_once(void) {
    MPI_Start(&request);
    finish();
    MPI_Request_free(&request);
}

#define BLOCKING(call, ints) call(out, ints, MPI_INT, 1, 0, WORLD)
#define IMMEDIATE(call, ints) (call(out, ints, MPI_INT, 1, 0, WORLD, &request), finish())
#define PERSISTENT(call, ints) (call(out, ints, MPI_INT, 1, 0, WORLD, &request), start_once())

static void blocking_modes(void) {
    IN_EACH_MODE(BLOCKING, MPI_Send, MPI_Bsend, MPI_Ssend, MPI_Rsend);
}

static void immediate_modes(void) {
    IN_EACH_MODE(IMMEDIATE, MPI_Isend, MPI_Ibsend, MPI_Issend, MPI_Irsend);
}

static void persistent_modes(void) {
    IN_EACH_MODE(PERSISTENT, MPI_Send_init, MPI_Bsend_init, MPI_Ssend_init, MPI_Rsend_init);
}

/* Rank 0 sends 10 ints and rank 1 sends 20, each into room for more. */
static void sendrecv(void) {
    MPI_Status status;
    MPI_Sendrecv(out, 10 + 10 * rank, MPI_INT, peer, 0, in, ROOM, MPI_INT, peer, 0, WORLD, &status);
    CHECK(ints_in(&status) == 10 + 10 * peer && status.MPI_SOURCE == peer);
}

/* Rank 1 sends to nobody, and gets 5 ints into a buffer of 100. */
static void sendrecv_replace(void) {
    if (rank == 0)
        MPI_Sendrecv_replace(in, 5, MPI_INT, 1, 0, MPI_PROC_NULL, 0, WORLD, IGNORE);
    else
        MPI_Sendrecv_replace(in, ROOM, MPI_INT, MPI_PROC_NULL, 0, MPI_ANY_SOURCE, 0, WORLD, IGNORE);
}

static void to_self(void) {
    MPI_Sendrecv(out, 7, MPI_INT, 0, 0, in, ROOM, MPI_INT, 0, 0, MPI_COMM_SELF, IGNORE);
}

/* Sizes on both sides of the histogram's class limits. */
static void size_classes(void) {
    static const int sizes[] = {0, 1, 2, 3, 4, 7, 8, 1023, 1024, 65535, 65536};
    for (size_t i = 0; i < sizeof sizes / sizeof sizes[0]; i++) {
        if (rank == 0)
            MPI_Send(out, sizes[i], MPI_BYTE, 1, 0, WORLD);
        else
            MPI_Recv(in, sizeof in, MPI_BYTE, 0, 0, WORLD, IGNORE);
    }
}

static void probes(void) {
    int found;
    MPI_Status status;
    MPI_Message message;
    if (rank == 0) {
        MPI_Send(out, 10, MPI_INT, 1, 0, WORLD);
        MPI_Send(out, 20, MPI_INT, 1, 1, WORLD);
        return;
    }
    MPI_Probe(0, 1, WORLD, &status);
    MPI_Iprobe(0, 1, WORLD, &found, &status);
    MPI_Improbe(0, 99, WORLD, &found, &message, &status);
    CHECK(!found);
    MPI_Improbe(MPI_ANY_SOURCE, 1, WORLD, &found, &message, IGNORE);
    CHECK(found);
    MPI_Imrecv(in, ROOM, MPI_INT, &message, &request);
    finish();
    MPI_Mprobe(0, MPI_ANY_TAG, WORLD, &message, &status);
    MPI_Mrecv(in, ROOM, MPI_INT, &message, &status);
    CHECK(ints_in(&status) == 10);
}

static void message_no_proc(void) {
    MPI_Message message;
    MPI_Mprobe(MPI_PROC_NULL, 0, WORLD, &message, IGNORE);
    CHECK(message == MPI_MESSAGE_NO_PROC);
    MPI_Mrecv(in, ROOM, MPI_INT, &message, IGNORE);
    message = MPI_MESSAGE_NO_PROC;
    MPI_Imrecv(in, ROOM, MPI_INT, &message, &request);
    finish();
}

/* MPICH 4.0.2 reports source 0 for the Irecv, so its status looks like an empty message's. */
static void proc_null_requests(void) {
    MPI_Status status;
    MPI_Irecv(in, ROOM, MPI_INT, MPI_PROC_NULL, 0, WORLD, &request);
    MPI_Wait(&request, &status);
    MPI_Recv_init(in, ROOM, MPI_INT, MPI_PROC_NULL, 0, WORLD, &request);
    start_once();
    MPI_Send_init(out, ROOM, MPI_INT, MPI_PROC_NULL, 0, WORLD, &request);
    start_once();
}

/* One persistent wildcard receive gets 3, 0 and 9 ints. */
static void persistent_sizes_vary(void) {
    static const int sizes[] = {3, 0, 9};
    if (rank == 0) {
        for (int i = 0; i < 3; i++)
            MPI_Send(out, sizes[i], MPI_INT, 1, i, WORLD);
        return;
    }
    MPI_Recv_init(in, ROOM, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &request);
    for (int i = 0; i < 3; i++) {
        MPI_Start(&request);
        finish();
    }
    MPI_Request_free(&request);
}

static void comm_freed_before_completion(void) {
    MPI_Comm reversed = reversed_world();
    MPI_Request requests[2];
    MPI_Irecv(in, ROOM, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, reversed, &requests[0]);
    MPI_Issend(out, 5 + rank, MPI_INT, rank, 0, reversed, &requests[1]);
    MPI_Comm_free(&reversed);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    CHECK(in[4] == out[4]);
}

/* The communicator and the type are gone when the persistent requests start. */
static void handles_freed_before_start(void) {
    MPI_Comm reversed = reversed_world();
    MPI_Datatype triple;
    MPI_Type_contiguous(3, MPI_INT, &triple);
    MPI_Type_commit(&triple);
    if (rank == 0)
        MPI_Send_init(out, 2, triple, 0, 0, reversed, &request);
    else
        MPI_Recv_init(in, 9, triple, MPI_ANY_SOURCE, 0, reversed, &request);
    MPI_Type_free(&triple);
    MPI_Comm_free(&reversed);
    start_once();
    CHECK(rank == 0 || in[5] == out[5]);
}

/* Each round's handles are likely the last round's, with the ranks turned and the type longer. */
static void handles_reused(void) {
    for (int round = 1; round <= 4; round++) {
        MPI_Comm comm;
        MPI_Datatype type;
        int turned = round % 2;
        MPI_Comm_split(WORLD, 0, turned ? -rank : rank, &comm);
        MPI_Type_contiguous(round, MPI_INT, &type);
        MPI_Type_commit(&type);
        if (rank == 0)
            MPI_Send(out, 1, type, !turned, 0, comm);
        else
            MPI_Recv(in, 1, type, turned, 0, comm, IGNORE);
        MPI_Type_free(&type);
        MPI_Comm_free(&comm);
    }
}

static void intercomm_both_ways(void) {
    MPI_Comm inter = make_intercomm();
    MPI_Sendrecv(out, 1 + rank, MPI_INT, 0, 0, in, ROOM, MPI_INT, MPI_ANY_SOURCE, 0, inter, IGNORE);
    MPI_Comm_free(&inter);
}

static void exchange(int count, MPI_Datatype type, int room, MPI_Datatype room_type) {
    MPI_Irecv(in, room, room_type, peer, 0, WORLD, &request);
    MPI_Send(out, count, type, peer, 0, WORLD);
    finish();
}

/* Sizes that are not extents, a message that ends within an element, and a type of no size. */
static void derived_types(void) {
    MPI_Datatype strided, empty;
    MPI_Type_vector(5, 2, 4, MPI_INT, &strided);
    MPI_Type_contiguous(0, MPI_INT, &empty);
    MPI_Type_commit(&strided);
    MPI_Type_commit(&empty);
    exchange(2, strided, ROOM, MPI_INT);
    exchange(13, MPI_INT, 2, strided);
    exchange(3, MPI_DOUBLE_INT, 5, MPI_DOUBLE_INT);
    exchange(5, empty, 5, empty);
    MPI_Type_free(&strided);
    MPI_Type_free(&empty);
}

#if MPI_VERSION >= 4

static void blocking_modes_c(void) {
    IN_EACH_MODE(BLOCKING, MPI_Send_c, MPI_Bsend_c, MPI_Ssend_c, MPI_Rsend_c);
}

static void immediate_modes_c(void) {
    IN_EACH_MODE(IMMEDIATE, MPI_Isend_c, MPI_Ibsend_c, MPI_Issend_c, MPI_Irsend_c);
}

static void persistent_modes_c(void) {
    IN_EACH_MODE(PERSISTENT, MPI_Send_init_c, MPI_Bsend_init_c, MPI_Ssend_init_c, MPI_Rsend_init_c);
}

static void receives_c(void) {
    MPI_Message message;
    MPI_Sendrecv_c(out, 6, MPI_INT, peer, 0, in, ROOM, MPI_INT, peer, 0, WORLD, IGNORE);
    MPI_Sendrecv_replace_c(in, 7, MPI_INT, peer, 0, peer, 0, WORLD, IGNORE);
    if (rank == 0) {
        for (int ints = 1; ints <= 3; ints++)
            MPI_Send(out, ints, MPI_INT, 1, 0, WORLD);
        return;
    }
    MPI_Mprobe(0, 0, WORLD, &message, IGNORE);
    MPI_Mrecv_c(in, ROOM, MPI_INT, &message, IGNORE);
    MPI_Mprobe(0, 0, WORLD, &message, IGNORE);
    MPI_Imrecv_c(in, ROOM, MPI_INT, &message, &request);
    finish();
    MPI_Recv_init_c(in, ROOM, MPI_INT, 0, 0, WORLD, &request);
    start_once();
}

/*
 * MPICH 4.0.2 leaves in an Isendrecv's status whatever the request object last held. The real size
 * of a short message cannot be learnt there, so these receives are filled exactly.
 */
static void isendrecv(void) {
    MPI_Isendrecv(out, 1 + rank, MPI_INT, peer, 0, in, 1 + peer, MPI_INT, peer, 0, WORLD, &request);
    finish();
    MPI_Isendrecv_c(out, 3, MPI_INT, peer, 0, in, 3, MPI_INT, peer, 0, WORLD, &request);
    finish();
    MPI_Isendrecv_replace(in, 4, MPI_INT, peer, 0, peer, 0, WORLD, &request);
    finish();
    MPI_Isendrecv_replace_c(in, 5, MPI_INT, peer, 0, peer, 0, WORLD, &request);
    finish();
    CHECK(in[2] == out[2]);
}

static void isendrecv_one_way(void) {
    int to = rank == 0 ? 1 : MPI_PROC_NULL, from = rank == 1 ? 0 : MPI_PROC_NULL;
    MPI_Isendrecv(out, 6, MPI_INT, to, 0, in, 6, MPI_INT, from, 0, WORLD, &request);
    finish();
}

/* 4 x 10 ints arrive as 2 x 20, three times. MPICH 4.0.2 repeats the status when inactive. */
static void partitioned(void) {
    int some[] = {3, 2}, arrived;
    if (rank == 0)
        MPI_Psend_init(out, 4, 10, MPI_INT, 1, 0, WORLD, MPI_INFO_NULL, &request);
    else
        MPI_Precv_init(in, 2, 20, MPI_INT, 0, 0, WORLD, MPI_INFO_NULL, &request);
    for (int i = 0; i < 3; i++) {
        MPI_Start(&request);
        if (rank == 0) {
            MPI_Pready_range(0, 1, request);
            MPI_Pready_list(2, some, request);
        } else {
            MPI_Parrived(request, 0, &arrived);
        }
        finish();
    }
    finish();
    MPI_Request_free(&request);
    CHECK(rank == 0 || in[39] == out[39]);
}

#endif

int main(void) {
    static char buffer[4096];
    start_job(2, MPI_THREAD_SINGLE);
    MPI_Buffer_attach(buffer, sizeof buffer);
    RUN(blocking_modes);
    RUN(immediate_modes);
    RUN(persistent_modes);
    RUN(sendrecv);
    RUN(sendrecv_replace);
    RUN(to_self);
    RUN(size_classes);
    RUN(probes);
    RUN(message_no_proc);
    RUN(proc_null_requests);
    RUN(persistent_sizes_vary);
#ifndef I_MPI_VERSION /* Intel MPI crashes on these by itself. */
    RUN(comm_freed_before_completion);
    RUN(handles_freed_before_start);
#endif
    RUN(handles_reused);
    RUN(intercomm_both_ways);
    RUN(derived_types);
#if MPI_VERSION >= 4
    RUN(blocking_modes_c);
    RUN(immediate_modes_c);
    RUN(persistent_modes_c);
    RUN(receives_c);
    RUN(isendrecv);
    RUN(isendrecv_one_way);
    RUN(partitioned);
#endif
    MPI_Finalize();
    return 0;
}

/* Completing, cancelling and freeing requests, and failing to, on two ranks. */
#include "cases.h"

enum { MESSAGES = 70, MAX_REQUESTS = 3 * MESSAGES, ROOM = 100 };
enum call { WAIT, TEST, WAITANY, TESTANY, WAITSOME, TESTSOME, WAITALL, TESTALL, CALLS };

static const char *const call_names[] = {"Wait",     "Test",     "Waitany", "Testany",
                                         "Waitsome", "Testsome", "Waitall", "Testall"};
static enum call call;
static MPI_Status *statuses; /* Null to ignore them. */
static MPI_Status kept[MAX_REQUESTS];
static MPI_Request requests[MAX_REQUESTS];

/* One call on the first `count` requests, of which Wait and Test take only `index`. */
static int complete_once(int count, int index) {
    MPI_Status *one = statuses ? statuses : MPI_STATUS_IGNORE;
    MPI_Status *many = statuses ? statuses : MPI_STATUSES_IGNORE;
    int flag, done, indices[MAX_REQUESTS];
    switch (call) {
    case WAIT:
        return MPI_Wait(&requests[index], one);
    case TEST:
        return MPI_Test(&requests[index], &flag, one);
    case WAITANY:
        return MPI_Waitany(count, requests, &done, one);
    case TESTANY:
        return MPI_Testany(count, requests, &done, &flag, one);
    case WAITSOME:
        return MPI_Waitsome(count, requests, &done, indices, many);
    case TESTSOME:
        return MPI_Testsome(count, requests, &done, indices, many);
    case WAITALL:
        return MPI_Waitall(count, requests, many);
    default:
        return MPI_Testall(count, requests, &flag, many);
    }
}

/* `count` calls of those that take one request at a time, else one. Returns the last's code. */
static int complete(int count) {
    int code = MPI_SUCCESS;
    for (int i = 0; i < (call < WAITSOME ? count : 1); i++)
        code = complete_once(count, i);
    return code;
}

static void check_all_null(int count) {
    for (int i = 0; i < count; i++)
        CHECK(requests[i] == MPI_REQUEST_NULL);
}

/* Null requests, sends and receives of 0 to 69 ints take turns in one long array. */
static void many(void) {
    for (int i = 0; i < MESSAGES; i++) {
        requests[3 * i] = MPI_REQUEST_NULL;
        MPI_Isend(out, i, MPI_INT, peer, i, WORLD, &requests[3 * i + 1]);
        MPI_Irecv(in + ROOM * i, ROOM, MPI_INT, peer, i, WORLD, &requests[3 * i + 2]);
    }
    settle(MAX_REQUESTS, requests);
    complete(MAX_REQUESTS);
    check_all_null(MAX_REQUESTS);
}

/* Persistent requests are completed before their first start, after each of two, and again. */
static void inactive(void) {
    MPI_Recv_init(in, ROOM, MPI_INT, peer, 0, WORLD, &requests[0]);
    MPI_Send_init(out, 5, MPI_INT, peer, 0, WORLD, &requests[1]);
    complete(2);
    for (int i = 0; i < 2; i++) {
        MPI_Startall(2, requests);
        settle(2, requests);
        complete(2);
        complete(2);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

/* A cancelled receive stands before one that gets 6 ints. */
static void cancelled(void) {
    MPI_Irecv(in + ROOM, ROOM, MPI_INT, peer, 99, WORLD, &requests[0]);
    MPI_Irecv(in, ROOM, MPI_INT, peer, 0, WORLD, &requests[1]);
    MPI_Send(out, 6, MPI_INT, peer, 0, WORLD);
    MPI_Cancel(&requests[0]);
    settle(2, requests);
    complete(2);
    check_all_null(2);
}

/* Of two receives, the first gets 7 ints and the second is truncated. */
static void truncated(void) {
    int error_class;
    MPI_Irecv(in, ROOM, MPI_INT, peer, 0, WORLD, &requests[0]);
    MPI_Irecv(in + ROOM, 2, MPI_INT, peer, 0, WORLD, &requests[1]);
    MPI_Send(out, 7, MPI_INT, peer, 0, WORLD);
    MPI_Send(out, 8, MPI_INT, peer, 0, WORLD);
    settle(2, requests);
    MPI_Error_class(complete(2), &error_class);
    CHECK(error_class == (call < WAITSOME ? MPI_ERR_TRUNCATE : MPI_ERR_IN_STATUS));
    CHECK(requests[0] == MPI_REQUEST_NULL);
}

/* One receive is done, and one has no sender yet. Only Testall may leave the first alone. */
static void partly_done(void) {
    MPI_Irecv(in + ROOM, ROOM, MPI_INT, peer, 1, WORLD, &requests[0]);
    MPI_Irecv(in, ROOM, MPI_INT, peer, 0, WORLD, &requests[1]);
    MPI_Send(out, 1, MPI_INT, peer, 0, WORLD);
    settle(1, &requests[1]);
    complete_once(2, 1);
    CHECK((requests[1] == MPI_REQUEST_NULL) == (call != TESTALL));
    MPI_Barrier(WORLD);
    MPI_Send(out, 2, MPI_INT, peer, 1, WORLD);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void run_with_each_call(const char *case_name, void (*body)(void)) {
    for (call = WAIT; call < CALLS; call++) {
        for (int ignoring = 0; ignoring < 2; ignoring++) {
            char name[64];
            snprintf(name, sizeof name, "%s %s %s", case_name, call_names[call],
                     ignoring ? "ignored" : "kept");
            statuses = ignoring ? NULL : kept;
            if (body != partly_done || call != WAITALL)
                run_case(name, body);
        }
    }
}

static int wait_was_cancelled(MPI_Request *request) {
    int flag;
    MPI_Wait(request, kept);
    MPI_Test_cancelled(kept, &flag);
    return flag;
}

static void cancel_persistent_then_restart(void) {
    MPI_Recv_init(in, ROOM, MPI_INT, peer, 0, WORLD, requests);
    MPI_Start(requests);
    MPI_Cancel(requests);
    CHECK(wait_was_cancelled(requests));
    MPI_Barrier(WORLD);
    MPI_Start(requests);
    MPI_Send(out, 3, MPI_INT, peer, 0, WORLD);
    CHECK(!wait_was_cancelled(requests));
    MPI_Request_free(requests);
}

/* The Barrier follows the receive's completion, so neither cancel can succeed. */
static void cancel_too_late(void) {
    MPI_Issend(out, 4, MPI_INT, peer, 0, WORLD, &requests[0]);
    MPI_Irecv(in, ROOM, MPI_INT, peer, 0, WORLD, &requests[1]);
    settle(1, &requests[1]);
    MPI_Barrier(WORLD);
    for (int i = 0; i < 2; i++) {
        MPI_Cancel(&requests[i]);
        CHECK(!wait_was_cancelled(&requests[i]));
    }
}

/* Neither MPICH 4.0.2 over UCX nor Open MPI 4.1 ever cancels a send, even an unmatched one. */
static void cancel_unmatched_send(void) {
    MPI_Issend(out, 5, MPI_INT, peer, 0, WORLD, requests);
    MPI_Cancel(requests);
    MPI_Barrier(WORLD);
    MPI_Recv(in, ROOM, MPI_INT, peer, 0, WORLD, MPI_STATUS_IGNORE);
    CHECK(!wait_was_cancelled(requests));
}

static void free_completed_receive(void) {
    MPI_Irecv(in, ROOM, MPI_INT, peer, 0, WORLD, requests);
    MPI_Send(out, 6, MPI_INT, peer, 0, WORLD);
    settle(1, requests);
    MPI_Request_free(requests);
}

/* The Ibarrier is likely to get the freed receive's handle. */
static void free_cancelled_receive(void) {
    MPI_Irecv(in, ROOM, MPI_INT, peer, 99, WORLD, requests);
    MPI_Cancel(requests);
    settle(1, requests);
    MPI_Request_free(requests);
    MPI_Ibarrier(WORLD, requests);
    MPI_Wait(requests, kept);
}

/* Nothing may be read through these arguments, nor from the requests that were never made. */
static void bad_arguments(void) {
    MPI_Status *ignore = MPI_STATUS_IGNORE;
    CHECK(MPI_Send(out, -1, MPI_INT, peer, 0, WORLD) != MPI_SUCCESS);
    CHECK(MPI_Send(out, 1, MPI_DATATYPE_NULL, peer, 0, WORLD) != MPI_SUCCESS);
    CHECK(MPI_Send(out, 1, MPI_INT, peer, -5, WORLD) != MPI_SUCCESS);
    CHECK(MPI_Send(out, 1, MPI_INT, peer, 0, MPI_COMM_NULL) != MPI_SUCCESS);
    CHECK(MPI_Isend(out, 1, MPI_INT, 99, 0, WORLD, requests) != MPI_SUCCESS);
    CHECK(MPI_Send_init(out, 1, MPI_INT, 99, 0, WORLD, requests) != MPI_SUCCESS);
    CHECK(MPI_Recv(in, 1, MPI_INT, 99, 0, WORLD, kept) != MPI_SUCCESS);
    CHECK(MPI_Irecv(in, 1, MPI_DATATYPE_NULL, peer, 0, WORLD, requests) != MPI_SUCCESS);
    CHECK(MPI_Sendrecv(out, 1, MPI_INT, 99, 0, in, 1, MPI_INT, 99, 0, WORLD, ignore) !=
          MPI_SUCCESS);
    CHECK(MPI_Bcast(in, 1, MPI_INT, 99, WORLD) != MPI_SUCCESS);
    CHECK(MPI_Allreduce(out, in, 1, MPI_INT, MPI_OP_NULL, WORLD) != MPI_SUCCESS);
    CHECK(MPI_Wait(NULL, ignore) != MPI_SUCCESS);
#ifdef MPI_ABI /* MPICH's translation from the standard ABI crashes on NULL. */
    CHECK(MPI_Waitall(-2, requests, MPI_STATUSES_IGNORE) != MPI_SUCCESS);
#else
    CHECK(MPI_Waitall(2, NULL, MPI_STATUSES_IGNORE) != MPI_SUCCESS);
#endif
    CHECK(MPI_Waitall(-1, requests, MPI_STATUSES_IGNORE) != MPI_SUCCESS);
    CHECK(MPI_Start(NULL) != MPI_SUCCESS);
    CHECK(MPI_Request_free(NULL) != MPI_SUCCESS);
}

static void truncated_blocking(void) {
    if (rank == 0)
        MPI_Send(out, 8, MPI_INT, 1, 0, WORLD);
    else
        CHECK(MPI_Recv(in, 2, MPI_INT, 0, 0, WORLD, kept) != MPI_SUCCESS);
}

int main(void) {
    start_job(2, MPI_THREAD_SINGLE);
    run_with_each_call("many", many);
    run_with_each_call("inactive", inactive);
    run_with_each_call("cancelled", cancelled);
    run_with_each_call("partly_done", partly_done);
    RUN(cancel_persistent_then_restart);
    RUN(cancel_too_late);
    RUN(cancel_unmatched_send);
    RUN(free_completed_receive);
    RUN(free_cancelled_receive);

    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    run_with_each_call("truncated", truncated);
    RUN(bad_arguments);
    RUN(truncated_blocking);
    MPI_Finalize();
    return 0;
}

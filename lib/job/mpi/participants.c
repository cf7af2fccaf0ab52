#include "job/mpi/participants.h"

#include "job/mpi/exchange.h"

#include <sched.h>

enum { TRACE_TAG = 2, TESTS_BEFORE_YIELDING = 500 };

/* On a machine with more ranks than cores, MPI's spinning would keep the clocks' round trips at a
 * time slice. */
static void pace(int *tests) {
    if (*tests < TESTS_BEFORE_YIELDING)
        ++*tests;
    else
        sched_yield();
}

static bool finish(int result, MPI_Request *request) {
    for (int tests = 0, done = 0; result == MPI_SUCCESS && !done;) {
        pace(&tests);
        result = PMPI(Test)(request, &done, MPI_STATUS_IGNORE);
    }
    return result == MPI_SUCCESS;
}

static bool all(bool mine) {
    int fails = !mine, any = 1;
    MPI_Request request;
    return finish(PMPI(Iallreduce)(&fails, &any, 1, MPI_INT, MPI_MAX, exchange_comm(), &request),
                  &request) &&
           !any;
}

static bool broadcast(void *bytes, size_t length) {
    MPI_Request request;
    return finish(PMPI(Ibcast)(bytes, (int)length, MPI_BYTE, 0, exchange_comm(), &request),
                  &request);
}

static bool allgather(const void *mine, void *everyones, size_t length) {
    MPI_Request request;
    return finish(PMPI(Iallgather)(mine, (int)length, MPI_BYTE, everyones, (int)length, MPI_BYTE,
                                   exchange_comm(), &request),
                  &request);
}

static bool send(uint32_t rank, const void *bytes, size_t length) {
    return PMPI(Send)(bytes, (int)length, MPI_BYTE, (int)rank, TRACE_TAG, exchange_comm()) ==
           MPI_SUCCESS;
}

/* Not by a request, whose error MPICH would raise on the program's MPI_COMM_WORLD. */
static bool receive(uint32_t rank, void *bytes, size_t length) {
    int result = MPI_SUCCESS;
    for (int tests = 0, found = 0; result == MPI_SUCCESS && !found;) {
        pace(&tests);
        result = PMPI(Iprobe)((int)rank, TRACE_TAG, exchange_comm(), &found, MPI_STATUS_IGNORE);
    }

    return PMPI(Recv)(bytes, (int)length, MPI_BYTE, (int)rank, TRACE_TAG, exchange_comm(),
                      MPI_STATUS_IGNORE) == MPI_SUCCESS;
}

static bool add_up(uint64_t *values, size_t count) {
    MPI_Request request;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): MPI_IN_PLACE is such a cast. */
    return finish(PMPI(Iallreduce)(MPI_IN_PLACE, values, (int)count, MPI_UINT64_T, MPI_SUM,
                                   exchange_comm(), &request),
                  &request);
}

const struct tracer_participants participants_all = {all,  broadcast, allgather,
                                                     send, receive,   add_up};

/* One-sided calls on two ranks. Each rank is the origin of every operation. */
#include "cases.h"

#define IGNORE MPI_STATUS_IGNORE

/* Aligned, because MPICH 4.0.2 returns wrong data from windows that are not. */
static _Alignas(64) int memory[256];
static MPI_Win window;
static MPI_Request request;
static int target;

static void transfers(void) {
    MPI_Put(out, 1, MPI_INT, target, 0, 1, MPI_INT, window);
    MPI_Get(in, 2, MPI_INT, target, 10, 2, MPI_INT, window);
    MPI_Accumulate(out, 3, MPI_INT, target, 20, 3, MPI_INT, MPI_SUM, window);
    MPI_Get_accumulate(out, 4, MPI_INT, in + 30, 4, MPI_INT, target, 30, 4, MPI_INT, MPI_SUM,
                       window);
    MPI_Fetch_and_op(out, in + 40, MPI_INT, target, 40, MPI_SUM, window);
    MPI_Compare_and_swap(out, out + 2, in + 50, MPI_INT64_T, target, 50, window);
}

static void with_requests(void) {
    MPI_Request requests[4];
    MPI_Rput(out, 5, MPI_INT, target, 0, 5, MPI_INT, window, &requests[0]);
    MPI_Rget(in, 6, MPI_INT, target, 10, 6, MPI_INT, window, &requests[1]);
    MPI_Raccumulate(out, 7, MPI_INT, target, 20, 7, MPI_INT, MPI_SUM, window, &requests[2]);
    MPI_Rget_accumulate(out, 8, MPI_INT, in + 30, 8, MPI_INT, target, 30, 8, MPI_INT, MPI_SUM,
                        window, &requests[3]);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

/* MPI_NO_OP ignores the origin arguments, be they null or plausible. */
static void no_op(void) {
    MPI_Get_accumulate(NULL, 0, MPI_DATATYPE_NULL, in, 3, MPI_INT, target, 0, 3, MPI_INT, MPI_NO_OP,
                       window);
    MPI_Get_accumulate(out, 3, MPI_INT, in + 10, 3, MPI_INT, target, 0, 3, MPI_INT, MPI_NO_OP,
                       window);
    MPI_Fetch_and_op(NULL, in + 20, MPI_INT, target, 0, MPI_NO_OP, window);
    MPI_Rget_accumulate(out, 5, MPI_INT, in + 30, 5, MPI_INT, target, 0, 5, MPI_INT, MPI_NO_OP,
                        window, &request);
    MPI_Wait(&request, IGNORE);
}

/* Two strided elements of 40 bytes each on one side, and plain ints on the other. */
static void derived_types(void) {
    MPI_Datatype strided;
    MPI_Type_vector(5, 2, 4, MPI_INT, &strided);
    MPI_Type_commit(&strided);
    MPI_Put(out, 2, strided, target, 0, 20, MPI_INT, window);
    MPI_Get(in, 20, MPI_INT, target, 100, 2, strided, window);
    MPI_Type_free(&strided);
}

#if MPI_VERSION >= 4
static void large_counts(void) {
    MPI_Request requests[4];
    MPI_Put_c(out, 1, MPI_INT, target, 0, 1, MPI_INT, window);
    MPI_Get_c(in, 2, MPI_INT, target, 10, 2, MPI_INT, window);
    MPI_Accumulate_c(out, 3, MPI_INT, target, 20, 3, MPI_INT, MPI_SUM, window);
    MPI_Get_accumulate_c(out, 4, MPI_INT, in + 30, 4, MPI_INT, target, 30, 4, MPI_INT, MPI_SUM,
                         window);
    MPI_Rput_c(out, 5, MPI_INT, target, 40, 5, MPI_INT, window, &requests[0]);
    MPI_Rget_c(in + 50, 6, MPI_INT, target, 50, 6, MPI_INT, window, &requests[1]);
    MPI_Raccumulate_c(out, 7, MPI_INT, target, 60, 7, MPI_INT, MPI_SUM, window, &requests[2]);
    MPI_Rget_accumulate_c(out, 8, MPI_INT, in + 70, 8, MPI_INT, target, 70, 8, MPI_INT, MPI_SUM,
                          window, &requests[3]);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}
#endif

static void run_locked(const char *name, void (*body)(void)) {
    MPI_Win_lock_all(0, window);
    run_case(name, body);
    MPI_Win_unlock_all(window);
}

static void fence(void) {
    MPI_Win_fence(0, window);
    transfers();
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    CHECK(memory[0] == out[0]);
}

static void post_and_start(void) {
    MPI_Group everyone;
    MPI_Win_get_group(window, &everyone);
    MPI_Win_post(everyone, 0, window);
    MPI_Win_start(everyone, 0, window);
    transfers();
    MPI_Win_complete(window);
    MPI_Win_wait(window);
    MPI_Group_free(&everyone);
}

static void failed(void) {
    CHECK(MPI_Put(out, 1, MPI_INT, 99, 0, 1, MPI_INT, window) != MPI_SUCCESS);
    CHECK(MPI_Get(in, 1, MPI_DATATYPE_NULL, target, 0, 1, MPI_INT, window) != MPI_SUCCESS);
}

int main(void) {
    start_job(2, MPI_THREAD_SINGLE);
    MPI_Win_create(memory, sizeof memory, sizeof(int), MPI_INFO_NULL, WORLD, &window);
    target = peer;
    RUN(fence);
    RUN(post_and_start);
    run_locked("locked", transfers);
    run_locked("with_requests", with_requests);
    run_locked("no_op", no_op);
    run_locked("derived_types", derived_types);
#if MPI_VERSION >= 4
    run_locked("large_counts", large_counts);
#endif
    target = MPI_PROC_NULL;
    run_locked("proc_null", transfers);
    run_locked("proc_null_with_requests", with_requests);
    target = peer;
    MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
    run_locked("failed", failed);
    MPI_Win_free(&window);
    MPI_Finalize();
    return 0;
}

/* Many short MPI calls of very unequal length, for time.period. One rank.
 *
 *   skewed rhythm   every 64th call takes 16 us, and prints the seconds that those took at least
 *   skewed tail     the same for a random 1% of calls, which take 5 to 45 us
 *   skewed halo     30,000 messages of 32 bytes
 *   skewed late     in each of 20 regions, the 10,002nd call takes 5 ms
 *   skewed die      is killed inside the 20,001st call */
#include <caliper/cali.h>
#include <mpi.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { CALLS = 640000, MESSAGES = 30000, LAST_CALL = 20001, LATE_CALL = 10002 };
static const char *pattern;
static long call, spun_ns;

static long now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static long planned_ns(void) {
    static uint64_t state = 1;
    if (*pattern == 'r')
        return call % 64 == 0 ? 16000 : 0;
    if (*pattern == 'l')
        return call == LATE_CALL ? 5000000 : 0;
    state = state * UINT64_C(6364136223846793005) + 1;
    return (state >> 33) % 100 == 0 ? 5000 + (long)(state >> 13 & 0xffff) * 40000 / 0xffff : 0;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI_User_function's type. */
static void operate(void *in, void *inout, int *count, MPI_Datatype *type) {
    (void)in, (void)inout, (void)count, (void)type;
    if (*pattern == 'd' && call == LAST_CALL)
        raise(SIGKILL);
    long ns = planned_ns();
    for (long start = ns ? now_ns() : 0; ns && now_ns() - start < ns;)
        continue;
    spun_ns += ns;
}

static void reduce(void) {
    MPI_Op operation;
    int in = 0, inout = 0;
    MPI_Op_create(operate, 1, &operation);
    CALI_MARK_BEGIN("calls");
    for (call = 1; call <= CALLS; call++) {
        MPI_Reduce_local(&in, &inout, 1, MPI_INT, operation);
        /* Time outside MPI, so that an estimate that is too high has room to show. */
        for (long start = call % 1000 ? 0 : now_ns(); start && now_ns() - start < 200000;)
            continue;
    }
    CALI_MARK_END("calls");
    MPI_Op_free(&operation);
    printf("%.6f\n", (double)spun_ns / 1e9);
}

static void reduce_in_rounds(void) {
    MPI_Op operation;
    int in = 0, inout = 0;
    MPI_Op_create(operate, 1, &operation);
    for (char name[] = "a"; *name < 'a' + 20; ++*name) {
        CALI_MARK_BEGIN(name);
        for (call = 1; call <= LATE_CALL; call++)
            MPI_Reduce_local(&in, &inout, 1, MPI_INT, operation);
        CALI_MARK_END(name);
    }
    MPI_Op_free(&operation);
}

static void exchange(void) {
    for (int i = 0; i < MESSAGES; i++) {
        double in[4], out[4] = {0};
        MPI_Request request;
        MPI_Irecv(in, 4, MPI_DOUBLE, 0, 1, MPI_COMM_WORLD, &request);
        MPI_Send(out, 4, MPI_DOUBLE, 0, 1, MPI_COMM_WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    pattern = argc > 1 ? argv[1] : "tail";
    if (strcmp(pattern, "halo") == 0)
        exchange();
    else if (strcmp(pattern, "late") == 0)
        reduce_in_rounds();
    else
        reduce();
    return MPI_Finalize();
}

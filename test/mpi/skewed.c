/* A million short MPI calls a second, and a few long ones, for estimated times. One rank.
 *
 *   skewed rhythm SECONDS   one call in each millisecond of the system's clock takes 85 us
 *   skewed tail SECONDS     random calls take 20 to 100 us, and very few take 12 ms
 *   skewed late SECONDS     all calls are short, but for one more at the end, which takes 0.2 s
 *   skewed die SECONDS      is killed inside that call
 *   skewed halo SECONDS     messages of 32 bytes, each in a region
 *
 * It prints the number of calls, and the seconds that they took. */
#include <caliper/cali.h>
#include <mpi.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { CYCLE_NS = 1000000, CALLS_IN_CYCLE = 1024 };

static char pattern;
static long calls, planned_ns, spun_ns;

static long now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static long spin_until(long end_ns) {
    long ns = now_ns();
    while (ns < end_ns)
        ns = now_ns();
    return ns;
}

static long plan_ns(void) {
    static uint64_t state = 1;
    if (pattern == 'r')
        return calls % CALLS_IN_CYCLE == 0 ? 85000 : 0;
    if (pattern != 't')
        return 0;

    state = state * UINT64_C(6364136223846793005) + 1;
    if (state >> 45 == 0)
        return 12000000;
    return state >> 54 == 0 ? 20000 + (long)(state >> 20 & 0xffff) * 80000 / 0xffff : 0;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI_User_function's type. */
static void operate(void *in, void *inout, int *count, MPI_Datatype *type) {
    (void)in, (void)inout, (void)count, (void)type;
    if (!planned_ns)
        return;
    if (pattern == 'd')
        raise(SIGKILL);

    long start_ns = now_ns();
    spun_ns += spin_until(start_ns + planned_ns) - start_ns;
}

/* What a cycle's short calls take where no profiler sees them. A shared host changes that within a
 * run, so it is measured in each cycle. */
static long bare_calls_ns(MPI_Op operation) {
    int in = 0, inout = 0;
    long start_ns = now_ns();

    planned_ns = 0;
    for (int i = 0; i < CALLS_IN_CYCLE; i++)
        PMPI_Reduce_local(&in, &inout, 1, MPI_INT, operation);
    return now_ns() - start_ns;
}

static void reduce(long run_ns) {
    MPI_Op operation;
    int in = 0, inout = 0;
    MPI_Op_create(operate, 1, &operation);
    long short_ns = 0;

    CALI_MARK_BEGIN("calls");
    for (long ns = now_ns(), end_ns = ns + run_ns; ns < end_ns;) {
        for (int i = 0; i < CALLS_IN_CYCLE; i++, calls++) {
            planned_ns = plan_ns();
            MPI_Reduce_local(&in, &inout, 1, MPI_INT, operation);
        }

        CALI_MARK_BEGIN("cool");
        short_ns += bare_calls_ns(operation);
        ns = spin_until((now_ns() / CYCLE_NS + 1) * CYCLE_NS);
        CALI_MARK_END("cool");
    }

    if (pattern == 'l' || pattern == 'd') {
        planned_ns = 200000000;
        calls++;
        MPI_Reduce_local(&in, &inout, 1, MPI_INT, operation);
    }
    CALI_MARK_END("calls");

    MPI_Op_free(&operation);
    printf("%ld %.6f\n", calls, (double)(spun_ns + short_ns) / 1e9);
}

static void exchange(long run_ns) {
    for (long end_ns = now_ns() + run_ns; now_ns() < end_ns; calls++) {
        double in[4], out[4] = {0};
        MPI_Request request;
        CALI_MARK_BEGIN("hot");
        MPI_Irecv(in, 4, MPI_DOUBLE, 0, 1, MPI_COMM_WORLD, &request);
        MPI_Send(out, 4, MPI_DOUBLE, 0, 1, MPI_COMM_WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        CALI_MARK_END("hot");
    }

    printf("%ld %.6f\n", calls, (double)run_ns / 1e9);
}

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;

    MPI_Init(&argc, &argv);
    pattern = argv[1][0];
    long run_ns = (long)(strtod(argv[2], NULL) * 1e9);
    if (pattern == 'h')
        exchange(run_ns);
    else
        reduce(run_ns);
    return MPI_Finalize();
}

/* What sampling and call sites cost. Run on one rank.
 *
 * `compute` prints the percentage by which sampling slows a loop 20 frames deep. Slices of it
 * alternate with the sampling signal blocked and not, and the median pair is taken. The CPU time
 * of ranktap's own threads is added, as if they had no other core.
 * `sites` prints what a call adds to PMPI's, over two reads of the cycle counter: from one line,
 * and from two in turn. */
#include "base/clock.h"
#include "modes/sampling/job/sample_signal.h"

#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { PAIRS = 101, SLICE = 8000000, DEPTH = 20, BATCH = 2000, ROUNDS = 500 };
static volatile uint64_t sink;

__attribute__((noinline)) static void compute(int depth) { /* NOLINT(misc-no-recursion) */
    uint64_t value = sink;
    if (depth)
        compute(depth - 1);
    for (int i = 0; !depth && i < SLICE; i++)
        value = (value ^ value >> 29) * 6364136223846793005u + 1;
    sink = value;
}

static double cpu_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* The thread's CPU time has the handler's and the kernel's part in it, but no other job's. */
static double slice_ns(int how) {
    /* libc will not block this signal. One held back from the last slice arrives here. */
    uint64_t sampling = UINT64_C(1) << (SAMPLE_SIGNAL - 1);
    syscall(SYS_rt_sigprocmask, how, &sampling, NULL, sizeof sampling);

    double start = cpu_ns(CLOCK_THREAD_CPUTIME_ID);
    compute(DEPTH);
    return cpu_ns(CLOCK_THREAD_CPUTIME_ID) - start;
}

static int compare(const void *left, const void *right) {
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

static void time_compute(void) {
    double ratios[PAIRS], all = -cpu_ns(CLOCK_PROCESS_CPUTIME_ID),
                          own = -cpu_ns(CLOCK_THREAD_CPUTIME_ID);
    for (int i = 0; i < PAIRS; i++) {
        double without = slice_ns(SIG_BLOCK);
        ratios[i] = slice_ns(SIG_UNBLOCK) / without;
    }
    all += cpu_ns(CLOCK_PROCESS_CPUTIME_ID);
    own += cpu_ns(CLOCK_THREAD_CPUTIME_ID);

    qsort(ratios, PAIRS, sizeof *ratios, compare);
    printf("%.2f\n", 100 * (ratios[PAIRS / 2] - 1 + (all - own) / own));
}

static void nothing(void) {}

static void two_clock_reads(void) {
    sink = clock_counter();
    sink = clock_counter();
}

#define PATTERNS(P)                                                     \
    static void P##one_line(void) {                                     \
        double in = 1, out;                                             \
        P##Allreduce(&in, &out, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_SELF); \
    }                                                                   \
    static void P##two_lines(void) {                                    \
        double in = 1, out;                                             \
        P##Allreduce(&in, &out, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_SELF); \
        P##Allreduce(&out, &in, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_SELF); \
    }
PATTERNS(MPI_)
PATTERNS(PMPI_)

static double added_ticks(void (*with)(void), void (*without)(void)) {
    void (*const volatile steps[2])(void) = {with, without};
    uint64_t best[2] = {UINT64_MAX, UINT64_MAX};
    for (int round = 0; round < 2 * ROUNDS; round++) {
        uint64_t start = clock_counter();
        for (int i = 0; i < BATCH; i++)
            steps[round % 2]();
        uint64_t ticks = clock_counter() - start;
        best[round % 2] = ticks < best[round % 2] ? ticks : best[round % 2];
    }
    return (double)best[0] - (double)best[1];
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    if (strcmp(argv[1], "compute") == 0) {
        time_compute();
    } else {
        double pair = added_ticks(two_clock_reads, nothing);
        printf("%.3f ", added_ticks(MPI_one_line, PMPI_one_line) / pair);
        printf("%.3f\n", added_ticks(MPI_two_lines, PMPI_two_lines) / 2 / pair);
    }
    return MPI_Finalize();
}

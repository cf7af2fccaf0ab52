/* Added cost per call of whichever profiler is loaded: each pattern runs through MPI_* and
 * through PMPI_* in alternating batches, and the fastest batch of each is compared.
 * Prints "name added_ns ratio". The ratio is to the "clock" row: two back-to-back reads of the
 * cycle counter, which is about what timing a call must cost. Run on one rank. */
#include "base/clock.h"

#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <time.h>

enum { BATCH = 2000, ROUNDS = 1000 };
static void (*region_begin)(const char *), (*region_end)(const char *);
static volatile uint64_t sink;
/* Not a constant, which GCC would take for an array of no statuses. */
static MPI_Status *volatile no_statuses = MPI_STATUSES_IGNORE;

static double now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void nothing(void) {}

static void two_clock_reads(void) {
    sink = clock_counter();
    sink = clock_counter();
}

static void region(void) {
    region_begin("kernel");
    region_end("kernel");
}

#define PATTERNS(P)                                                       \
    static void P##allreduce(void) {                                      \
        double in = 1, out;                                               \
        P##Allreduce(&in, &out, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_SELF);   \
    }                                                                     \
    static void P##halo(void) {                                           \
        double in[4], out[4] = {0};                                       \
        MPI_Request requests[2];                                          \
        P##Irecv(in, 4, MPI_DOUBLE, 0, 1, MPI_COMM_WORLD, &requests[0]);  \
        P##Isend(out, 4, MPI_DOUBLE, 0, 1, MPI_COMM_WORLD, &requests[1]); \
        P##Waitall(2, requests, no_statuses);                             \
    }
PATTERNS(MPI_)
PATTERNS(PMPI_)

static double batch_ns(void (*step)(void)) {
    double start = now_ns();
    for (int i = 0; i < BATCH; i++)
        step();
    return (now_ns() - start) / BATCH;
}

static double added_ns(void (*with)(void), void (*without)(void), int calls) {
    double best_with = 1e30, best_without = 1e30;
    for (int round = 0; round < ROUNDS; round++) {
        double loaded = batch_ns(with), bare = batch_ns(without);
        best_with = loaded < best_with ? loaded : best_with;
        best_without = bare < best_without ? bare : best_without;
    }
    return (best_with - best_without) / calls;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    region_begin = (void (*)(const char *))dlsym(RTLD_DEFAULT, "cali_begin_region");
    region_end = (void (*)(const char *))dlsym(RTLD_DEFAULT, "cali_end_region");
    if (region_begin) {
        region_begin("main");
        region_begin("step");
    }
    double clock_ns = added_ns(two_clock_reads, nothing, 1), ns;
    printf("clock %.1f 1.00\n", clock_ns);
    ns = added_ns(MPI_allreduce, PMPI_allreduce, 1);
    printf("allreduce %.1f %.2f\n", ns, ns / clock_ns);
    ns = added_ns(MPI_halo, PMPI_halo, 3);
    printf("halo %.1f %.2f\n", ns, ns / clock_ns);
    if (region_begin) {
        ns = added_ns(region, nothing, 1);
        printf("region %.1f %.2f\n", ns, ns / clock_ns);
        region_end("step");
        region_end("main");
    }
    return MPI_Finalize();
}

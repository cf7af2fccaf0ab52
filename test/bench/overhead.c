/* Added cost per call of whichever profiler is loaded: each pattern runs through MPI_* and
 * through PMPI_*. Prints "name added_ns ratio". The ratio is to the "clock" row: two back-to-back
 * reads of the cycle counter, which is about what timing a call must cost. Run on one rank.
 *
 *   overhead [SETTING]
 *     nodes      the tree has 10,000 nodes
 *     walk       the same, and each step is made from the next of its 2,000 regions
 *     requests   1,000 receives are outstanding
 *     threads    under MPI_THREAD_MULTIPLE, on a worker, while the main thread records too */
#include "base/clock.h"
#include "batches.h"

#include <dlfcn.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum { ROUNDS = 600, REGIONS = 2000, OUTSTANDING = 1000 };
static void (*region_begin)(const char *), (*region_end)(const char *);
static volatile uint64_t sink;
/* Not a constant, which GCC would take for an array of no statuses. */
static MPI_Status *volatile no_statuses = MPI_STATUSES_IGNORE;
static char names[REGIONS][16];
static bool walking, measured;

static void nothing(void) {}

static void two_clock_reads(void) {
    sink = clock_counter();
    sink = clock_counter();
}

static void region(void) {
    region_begin("kernel");
    region_end("kernel");
}

static void in_next_region(void (*step)(void)) {
    static unsigned next;
    const char *name = names[next++ % REGIONS];
    region_begin(name);
    step();
    region_end(name);
}

static void walk_region(void) { in_next_region(nothing); }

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
    }                                                                     \
    static void P##walk_allreduce(void) { in_next_region(P##allreduce); } \
    static void P##walk_halo(void) { in_next_region(P##halo); }
PATTERNS(MPI_)
PATTERNS(PMPI_)

static double added_ns(void (*with)(void), void (*without)(void), int calls) {
    struct step_times best = compare_batches(with, without, ROUNDS);
    return (best.with_ns - best.without_ns) / calls;
}

static void *measure(void *unused) {
    if (region_begin) {
        region_begin("main");
        region_begin("step");
    }
    double clock_ns = added_ns(two_clock_reads, nothing, 1), ns;
    printf("clock %.1f 1.00\n", clock_ns);
    ns = walking ? added_ns(MPI_walk_allreduce, PMPI_walk_allreduce, 1)
                 : added_ns(MPI_allreduce, PMPI_allreduce, 1);
    printf("allreduce %.1f %.2f\n", ns, ns / clock_ns);
    ns = walking ? added_ns(MPI_walk_halo, PMPI_walk_halo, 3) : added_ns(MPI_halo, PMPI_halo, 3);
    printf("halo %.1f %.2f\n", ns, ns / clock_ns);
    if (region_begin) {
        ns = added_ns(walking ? walk_region : region, nothing, 1);
        printf("region %.1f %.2f\n", ns, ns / clock_ns);
        region_end("step");
        region_end("main");
    }
    PUBLISH(measured, true);
    return unused;
}

/* Each region gets four MPI calls beneath it. */
static void grow_tree(void) {
    for (int i = 0; i < REGIONS; i++)
        MPI_walk_allreduce();
    for (int i = 0; i < REGIONS; i++)
        MPI_walk_halo();
}

/* They are matched at once, or MPI's search through them would drown what is being measured. */
static void measure_with_requests(void) {
    static MPI_Request requests[OUTSTANDING];
    for (int i = 0; i < OUTSTANDING; i++) {
        MPI_Irecv(NULL, 0, MPI_BYTE, 0, 2, MPI_COMM_SELF, &requests[i]);
        MPI_Send(NULL, 0, MPI_BYTE, 0, 2, MPI_COMM_SELF);
    }
    measure(NULL);
    MPI_Waitall(OUTSTANDING, requests, no_statuses);
}

static void measure_on_worker(void) {
    pthread_t worker;
    if (pthread_create(&worker, NULL, measure, NULL) != 0)
        MPI_Abort(MPI_COMM_WORLD, 1);
    while (!ACQUIRE(measured))
        region();
    pthread_join(worker, NULL);
}

int main(int argc, char **argv) {
    const char *setting = argc > 1 ? argv[1] : "";
    bool threads = strcmp(setting, "threads") == 0;
    int provided;
    MPI_Init_thread(&argc, &argv, threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
    region_begin = (void (*)(const char *))dlsym(RTLD_DEFAULT, "cali_begin_region");
    region_end = (void (*)(const char *))dlsym(RTLD_DEFAULT, "cali_end_region");
    for (int i = 0; i < REGIONS; i++)
        snprintf(names[i], sizeof names[i], "region %d", i);
    walking = strcmp(setting, "walk") == 0;
    if (strcmp(setting, "nodes") == 0)
        grow_tree();
    if (threads)
        measure_on_worker();
    else if (strcmp(setting, "requests") == 0)
        measure_with_requests();
    else
        measure(NULL);
    return MPI_Finalize();
}

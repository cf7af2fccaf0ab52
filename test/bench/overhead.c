/* Added cost per call of whichever profiler is loaded: each pattern runs through MPI_* and
 * through PMPI_*. Prints "name added_ns ratio". The ratio is to the "clock" row: two back-to-back
 * reads of the cycle counter, which is about what timing a call must cost. Run on one rank.
 *
 *   overhead [SETTING]
 *     nodes      the tree has 10,000 nodes
 *     walk       the same, and each step is made from the next of its 2,000 regions
 *     requests   1,000 receives are outstanding
 *     derived    on a copy of the communicator, with a derived type
 *     phase      the regions are phases
 *     comm       the regions are comm regions
 *     threads    under MPI_THREAD_MULTIPLE, on a worker, while the main thread records too
 *     outermost  on a worker that is in no region, while the main thread waits
 *     restless   the same, while the main thread does nothing but enter and leave a region
 *     counted    times nothing, and only repeats each step for the script `instructions` */
#include "base/clock.h"
#include "batches.h"

#include <dlfcn.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum { ROUNDS = 600, REGIONS = 2000, OUTSTANDING = 1000, WARM_UP_BATCHES = 6 };
enum { COUNTED_STEPS = 44000 }; /* Enough to fill the smallest trace buffer twice. */
static void (*region_begin)(const char *), (*region_end)(const char *);
static volatile uint64_t sink;
/* Not a constant, which GCC would take for an array of no statuses. */
static MPI_Status *volatile no_statuses = MPI_STATUSES_IGNORE;
static char names[REGIONS][16];
static const char *setting;
static MPI_Comm world;
static MPI_Datatype element;
static bool measured;

static bool is_set(const char *name) { return strcmp(setting, name) == 0; }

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
        P##Irecv(in, 4, element, 0, 1, world, &requests[0]);              \
        P##Isend(out, 4, element, 0, 1, world, &requests[1]);             \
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
    bool walking = is_set("walk"),
         enclosed = region_begin && !is_set("outermost") && !is_set("restless");
    if (enclosed)
        region_begin("step");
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
    }
    if (enclosed)
        region_end("step");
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

static void measure_with_derived_type(void) {
    MPI_Comm_dup(MPI_COMM_WORLD, &world);
    MPI_Type_contiguous(1, MPI_DOUBLE, &element);
    MPI_Type_commit(&element);
    measure(NULL);
    MPI_Type_free(&element);
    MPI_Comm_free(&world);
}

static void measure_on_worker(void) {
    pthread_t worker;
    if (pthread_create(&worker, NULL, measure, NULL) != 0)
        MPI_Abort(MPI_COMM_WORLD, 1);
    while (!is_set("outermost") && !ACQUIRE(measured))
        region();
    pthread_join(worker, NULL);
}

static void find_markers(const char *kind) {
    char name[32];
    snprintf(name, sizeof name, "cali_begin_%s", kind);
    region_begin = (void (*)(const char *))dlsym(RTLD_DEFAULT, name);
    snprintf(name, sizeof name, "cali_end_%s", kind);
    region_end = (void (*)(const char *))dlsym(RTLD_DEFAULT, name);
}

/* Callgrind counts inside this function, and finds it by its name. */
void repeat_counted(void (*step)(void));
OUT_OF_LINE void repeat_counted(void (*step)(void)) {
    for (int i = 0; i < COUNTED_STEPS; i++)
        step();
}

/* Prints the name, and how many calls each of the two counts covers. */
static void count_both(const char *name, void (*with)(void), void (*without)(void), int calls) {
    /* First visits cost more, and with no config so do the first thousands. */
    for (int i = 0; i < WARM_UP_BATCHES; i++)
        batch_ns(with);

    repeat_counted(with);
    repeat_counted(without);
    printf("%s %d\n", name, calls * COUNTED_STEPS);
}

static void count_instructions(void) {
    region_begin("step");
    count_both("allreduce", MPI_allreduce, PMPI_allreduce, 1);
    count_both("halo", MPI_halo, PMPI_halo, 3);
    count_both("region", region, nothing, 1);
    region_end("step");

    find_markers("comm_region");
    count_both("comm_region", region, nothing, 1);
    region_begin("step");
    count_both("halo_inside", MPI_halo, PMPI_halo, 3);
    region_end("step");
}

int main(int argc, char **argv) {
    setting = argc > 1 ? argv[1] : "";
    bool threads = is_set("threads") || is_set("outermost") || is_set("restless");
    int provided;
    MPI_Init_thread(&argc, &argv, threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
    world = MPI_COMM_WORLD;
    element = MPI_DOUBLE;
    if (is_set("comm"))
        find_markers("comm_region");
    else
        find_markers(is_set("phase") ? "phase" : "region");
    for (int i = 0; i < REGIONS; i++)
        snprintf(names[i], sizeof names[i], "region %d", i);
    if (is_set("nodes"))
        grow_tree();
    if (threads)
        measure_on_worker();
    else if (is_set("requests"))
        measure_with_requests();
    else if (is_set("counted"))
        count_instructions();
    else if (is_set("derived"))
        measure_with_derived_type();
    else
        measure(NULL);
    return MPI_Finalize();
}

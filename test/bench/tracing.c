/* What tracing adds to a call. Usage: tracing allreduce|halo|poll, on one rank.
 * Prints the clock pair's ns, the added ns without and with flushes, and the number of calls. */
#include "base/clock.h"
#include "batches.h"

#include <mpi.h>
#include <stdio.h>
#include <string.h>

enum { ROUNDS = 200 };
static volatile uint64_t sink;
/* Not a constant, which GCC would take for an array of no statuses. */
static MPI_Status *volatile no_statuses = MPI_STATUSES_IGNORE;
static double in[128], out[128];

static void nothing(void) {}

static void clock_pair(void) { sink = clock_counter() + clock_counter(); }

#define STEPS(P)                                                                                   \
    static void P##reduce(void) { P##Allreduce(out, in, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD); } \
    static void P##swap(void) {                                                                    \
        MPI_Request both[2];                                                                       \
        P##Irecv(in, 128, MPI_DOUBLE, 0, 1, MPI_COMM_WORLD, both);                                 \
        P##Isend(out, 128, MPI_DOUBLE, 0, 1, MPI_COMM_WORLD, both + 1);                            \
        P##Waitall(2, both, no_statuses);                                                          \
    }                                                                                              \
    static void P##poll(void) {                                                                    \
        int found;                                                                                 \
        P##Iprobe(MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);                   \
    }
STEPS(MPI_)
STEPS(PMPI_)

static double cpu_ns(void (*step)(void)) {
    clock_t start = clock();
    for (int i = 0; i < ROUNDS * BATCH; i++)
        step();
    return (double)(clock() - start) * 1e9 / CLOCKS_PER_SEC / (ROUNDS * BATCH);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*traced)(void), (*bare)(void);
        int calls;
    } patterns[] = {{"allreduce", MPI_reduce, PMPI_reduce, 1},
                    {"halo", MPI_swap, PMPI_swap, 3},
                    {"poll", MPI_poll, PMPI_poll, 1}};
    MPI_Init(&argc, &argv);
    for (size_t i = 0; argc > 1 && i < COUNT_OF(patterns); i++) {
        if (strcmp(argv[1], patterns[i].name) != 0)
            continue;
        int calls = patterns[i].calls;
        struct step_times pair = compare_batches(clock_pair, nothing, ROUNDS),
                          call = compare_batches(patterns[i].traced, patterns[i].bare, ROUNDS);
        printf("%f %f %f %d\n", pair.with_ns - pair.without_ns,
               (call.with_ns - call.without_ns) / calls,
               (cpu_ns(patterns[i].traced) - cpu_ns(patterns[i].bare)) / calls,
               2 * ROUNDS * BATCH * calls);
    }
    return MPI_Finalize();
}

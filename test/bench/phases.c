/* The cost of a framework's phase, in clock pairs. It calls a preloaded ranktap as Kokkos would. */
#include "base/clock.h"
#include "batches.h"

#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

enum { ROUNDS = 600 };

static void (*begin)(const char *name, uint32_t device, uint64_t *id);
static void (*end)(uint64_t id);
static volatile uint64_t sink;

static void kernel(void) {
    uint64_t id;
    begin("Solver::update_residual", 0, &id);
    end(id);
}

static void clock_pair(void) {
    uint64_t start = clock_counter();
    sink = clock_counter() - start;
}

int main(int argc, char **argv) {
    begin = (__typeof__(begin))dlsym(RTLD_DEFAULT, "kokkosp_begin_parallel_for");
    end = (__typeof__(end))dlsym(RTLD_DEFAULT, "kokkosp_end_parallel_for");
    if (!begin || !end) {
        fputs("Usage: ranktap run -- phases\n", stderr);
        return 1;
    }

    MPI_Init(&argc, &argv);
    struct step_times best = compare_batches(kernel, clock_pair, ROUNDS);
    printf("  %-36s %7.1f ns %5.2f\n", "begin and end", best.with_ns,
           best.with_ns / best.without_ns);
    return MPI_Finalize();
}

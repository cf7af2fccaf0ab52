/* What the OpenMP mode adds to an empty parallel region, in pairs of clock reads. Batches through
 * the wrapper take turns with batches that call libgomp directly. */
#include <mpi.h>

#include "base/clock.h"

#include <dlfcn.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { BATCHES = 401, CALLS = 500 };

typedef void start_function(void (*body)(void *), void *data, unsigned threads, unsigned flags);
start_function GOMP_parallel;

static void body(void *data) { __asm__ volatile("" : : "r"(*(int *)data)); }

static void read_clock_twice(void (*unused)(void *), void *data, unsigned threads, unsigned flags) {
    (void)unused, (void)data, (void)threads, (void)flags;
    uint64_t first = clock_counter();
    __asm__ volatile("" : : "r"(clock_counter() - first));
}

static double ticks_of(start_function *start) {
    uint64_t began = clock_counter();
    for (int i = 0; i < CALLS; i++)
        start(body, &i, 0, 0);
    return (double)(clock_counter() - began) / CALLS;
}

static int compare(const void *left, const void *right) {
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

static double median(double *values) {
    qsort(values, BATCHES, sizeof *values, compare);
    return values[BATCHES / 2];
}

int main(int argc, char **argv) {
    static double bare[BATCHES], added[BATCHES];
    start_function *direct =
        (start_function *)dlsym(dlopen("libgomp.so.1", RTLD_NOW), "GOMP_parallel");
    MPI_Init(&argc, &argv);

    for (int i = 0; i < BATCHES; i++) {
        double pair = ticks_of(read_clock_twice);
        bare[i] = ticks_of(direct) / pair;
        added[i] = ticks_of(GOMP_parallel) / pair - bare[i];
    }

    int threads = omp_get_max_threads();
    printf("An empty region of %d thread%s takes %.1f clock pairs. ranktap adds %.1f, or %.1f a "
           "thread; the limit is 3.\n",
           threads, threads == 1 ? "" : "s", median(bare), median(added), median(added) / threads);
    return MPI_Finalize();
}

/* Added cost per Global Arrays operation: each pattern runs through the wrappers and past them in
 * alternating batches, and the median difference is taken. Prints "column added_ns ratio",
 * the ratio being to two reads of the cycle counter. Run on one rank. */
#include "base/array.h"
#include "base/clock.h"

#include <ga-papi.h>
#include <ga.h>
#include <macdecls.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { BATCH = 20, ROUNDS = 1500 };

extern __typeof__(pnga_get) __real_pnga_get, passed_get;
extern __typeof__(pnga_nbget) __real_pnga_nbget, passed_nbget;
extern __typeof__(pnga_nbwait) __real_pnga_nbwait, passed_nbwait;

/* The build points the wrappers at these three, so that GA's own work can be left out. */
static volatile bool skips_ga;

OUT_OF_LINE void passed_get(Integer array, Integer *lo, Integer *hi, void *buffer, Integer *ld) {
    if (!skips_ga)
        __real_pnga_get(array, lo, hi, buffer, ld);
}

OUT_OF_LINE void passed_nbget(Integer array, Integer *lo, Integer *hi, void *buffer, Integer *ld,
                              Integer *request) {
    if (skips_ga)
        ++*request;
    else
        __real_pnga_nbget(array, lo, hi, buffer, ld, request);
}

OUT_OF_LINE void passed_nbwait(Integer *request) {
    if (!skips_ga)
        __real_pnga_nbwait(request);
}

static Integer array, lo[] = {2, 3}, hi[] = {3, 3}, ld[] = {2}, request;
static double buffer[2];
static volatile uint64_t sink;

static void read_clock(bool wrapped) {
    for (int i = 0; wrapped && i < 2; i++)
        sink = clock_counter();
}

static void get(bool wrapped) { (wrapped ? pnga_get : passed_get)(array, lo, hi, buffer, ld); }

static void get_and_wait(bool wrapped) {
    (wrapped ? pnga_nbget : passed_nbget)(array, lo, hi, buffer, ld, &request);
    (wrapped ? pnga_nbwait : passed_nbwait)(&request);
}

static double batch_ns(void (*step)(bool wrapped), bool wrapped) {
    /* GA's speed depends on where its stack lies, and a wrapper shifts that. */
    volatile char shift[1 + rand() % 4096];
    shift[0] = 0;
    step(wrapped);
    double start = PMPI_Wtime();
    for (int i = 0; i < BATCH; i++)
        step(wrapped);
    return (PMPI_Wtime() - start) * 1e9 / BATCH;
}

static int compare(const void *left, const void *right) {
    return COMPARE(*(const double *)left, *(const double *)right);
}

/* GA's own cost is fifty times ours and drifts, so neighbouring batches are compared. */
static double added_ns(void (*step)(bool wrapped)) {
    double added[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        bool wrapped_first = round % 2;
        double first = batch_ns(step, wrapped_first), second = batch_ns(step, !wrapped_first);
        added[round] = wrapped_first ? first - second : second - first;
    }
    qsort(added, ROUNDS, sizeof *added, compare);
    return added[ROUNDS / 2];
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    GA_Initialize();
    array = NGA_Create(C_DBL, 2, (int[]){8, 8}, "bench", NULL);
    double clock_ns = added_ns(read_clock);
    printf("0 %.1f 1.00\n", clock_ns);
    for (int i = 0; i < 4; i++) {
        skips_ga = i < 2;
        double ns = i % 2 ? added_ns(get_and_wait) / 2 : added_ns(get);
        printf("%d %.1f %.2f\n", i + 1, ns, ns / clock_ns);
    }
    GA_Terminate();
    return MPI_Finalize();
}

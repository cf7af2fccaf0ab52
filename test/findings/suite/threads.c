/* threads CASE STEPS [fixed]: as causes.c, for one rank with two threads. */
#include <mpi.h>

#include <math.h>
#include <omp.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { CELLS = 400000, ROWS = 400, PATCH_CELLS = 16 };

static bool fixed;
static double cells[CELLS], sums[ROWS];

static void relax(void) {
#pragma omp parallel for schedule(dynamic, 2000)
    for (int i = 0; i < CELLS; i++)
        cells[i] = cos(i) + sin(i);
}

static void healthy(void) { relax(); }

static void serial(void) {
    if (fixed) {
#pragma omp parallel for schedule(dynamic, 2000)
        for (int i = 0; i < 4 * CELLS; i++)
            cells[i / 4] = log(i + 1.0) + exp(i * 1e-7);
        return;
    }

    for (int i = 0; i < 4 * CELLS; i++)
        cells[i / 4] = log(i + 1.0) + exp(i * 1e-7); /* cause: serial */
}

static void sum_row(int row) {
    double sum = 0;
    for (int i = 0; i < row * row / 10; i++)
        sum += sin(i * 0.001);
    sums[row] = sum;
}

static void uneven(void) {
    omp_set_schedule(fixed ? omp_sched_dynamic : omp_sched_static, 0);
#pragma omp parallel for schedule(runtime) /* cause: uneven */
    for (int row = 0; row < ROWS; row++)
        sum_row(row);
}

static double wave(int row) {
    double sum = 0;
    for (int i = 0; i < 5000; i++)
        sum += sin((i + row) * 0.001);
    return sum;
}

static void critical(void) {
#pragma omp parallel for schedule(dynamic)
    for (int row = 0; row < ROWS; row++) {
        double ready = fixed ? wave(row) : 0;
#pragma omp critical /* cause: critical */
        sums[0] += fixed ? ready : wave(row);
    }
}

static void locked(void) {
    omp_lock_t lock;
    omp_init_lock(&lock);

#pragma omp parallel for schedule(dynamic)
    for (int row = 0; row < ROWS; row++) {
        double ready = fixed ? wave(row) : 0;
        omp_set_lock(&lock); /* cause: locked */
        sums[0] += fixed ? ready : wave(row);
        omp_unset_lock(&lock);
    }

    omp_destroy_lock(&lock);
}

/* Millions of locks, of which none is ever wanted by two threads. */
static void free_locks(void) {
#pragma omp parallel for schedule(dynamic)
    for (int row = 0; row < ROWS; row++) {
        omp_lock_t lock;
        double sum = 0;
        omp_init_lock(&lock);

        for (int i = 0; i < 2000; i++) {
            omp_set_lock(&lock);
            sum += i;
            omp_unset_lock(&lock);
        }

        omp_destroy_lock(&lock);
        sums[row] = sum;
    }
}

static void smooth(double *patch) {
#pragma omp parallel for /* cause: small */
    for (int i = 0; i < PATCH_CELLS; i++)
        patch[i] = patch[i] / 2 + 1;
}

static void small(void) {
    if (fixed) {
#pragma omp parallel for
        for (int i = 0; i < CELLS; i++)
            cells[i] = cells[i] / 2 + 1;
        return;
    }

    for (int first = 0; first < CELLS; first += PATCH_CELLS)
        smooth(cells + first);
}

static void chunks(void) {
    omp_set_schedule(omp_sched_dynamic, fixed ? 1000 : 1);
#pragma omp parallel for schedule(runtime) /* cause: chunks */
    for (int i = 0; i < CELLS; i++)
        sums[omp_get_thread_num() * ROWS / 2] += i;
}

static void tasks(void) {
    int block = fixed ? 10000 : 2;
#pragma omp parallel /* cause: tasks */
#pragma omp single
    for (int first = 0; first < CELLS; first += block) {
#pragma omp task
        for (int i = first; i < first + block; i++)
            cells[i] = cells[i] / 2 + 1;
    }
}

static void histogram(void) {
    if (fixed) {
#pragma omp parallel for reduction(+ : sums)
        for (int i = 0; i < 8 * CELLS; i++)
            sums[i % ROWS] += cells[i / 8];
        return;
    }

#pragma omp parallel for
    for (int i = 0; i < 8 * CELLS; i++) {
#pragma omp atomic
        sums[i % ROWS] += cells[i / 8]; /* cause: histogram */
    }
}

/* Each task jumps to memset, whose caller then seems to be the runtime. */
static void clearing_tasks(void) {
    static char blocks[ROWS][1 << 17];
#pragma omp parallel
#pragma omp single
    for (int row = 0; row < ROWS; row++) {
        char *volatile block = blocks[row];
#pragma omp task
        memset(block, row, sizeof *blocks + (size_t)row % 2 - 1);
    }
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {
        {"healthy", healthy},       {"paced", healthy},       {"serial", serial},
        {"uneven", uneven},         {"critical", critical},   {"locked", locked},
        {"free_locks", free_locks}, {"small", small},         {"chunks", chunks},
        {"tasks", tasks},           {"histogram", histogram}, {"clearing_tasks", clearing_tasks}};

    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    omp_set_num_threads(2);
    fixed = argc > 3;

    size_t chosen = 0;
    while (strcmp(cases[chosen].name, argv[1]) != 0) {
        if (++chosen == sizeof cases / sizeof *cases)
            MPI_Abort(MPI_COMM_WORLD, 1);
    }

    for (long steps = strtol(argv[2], NULL, 10); steps > 0; steps--) {
        relax();
        cases[chosen].run();
        MPI_Barrier(MPI_COMM_WORLD);
    }

    return MPI_Finalize() || isnan(cells[0] + sums[0]);
}

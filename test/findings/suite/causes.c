/* causes CASE STEPS [fixed]: a program without annotations that has one planted cause of lost time.
 * A comment "cause: CASE" marks the line that its first finding must name. */
#include <mpi.h>

#include <fcntl.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { CELLS = 100000, PARTICLES = 1200000 };

static int rank, size;
static bool fixed;
static double cells[CELLS], step_start;
static volatile double result;

static void check(bool succeeded) {
    if (!succeeded)
        MPI_Abort(MPI_COMM_WORLD, 1);
}

static void relax(void) {
    for (int sweep = 0; sweep < 3; sweep++) {
        for (int i = 0; i < CELLS; i++)
            cells[i] = cos(i + sweep);
    }
}

static void push_particles(int count) {
    for (int i = 0; i < count; i++)
        result = sin(i * 0.001); /* cause: uneven */
}

static void healthy(void) { push_particles(PARTICLES); }

/* Balanced even where one core is slower than another. */
static void paced(void) {
    while (MPI_Wtime() < step_start + 0.03)
        push_particles(1000);
}

static void uneven(void) {
    int share = rank == size - 1 ? 3 * size + 1 : 1;
    push_particles(PARTICLES / 4 * (fixed ? 4 : share));
}

static void collide(int count) {
    for (int i = 0; i < count; i++)
        result = cos(i * 0.001); /* cause: turns */
}

/* The ranks take turns at a job that is shorter than their even work. */
static void turns(void) {
    static int turn;
    for (int step = 0; step < 10; step++) {
        int share = ++turn % size == rank ? size : 0;
        push_particles(PARTICLES / 4);
        collide(PARTICLES / 8 * (fixed ? 1 : share));
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

static void serial(void) {
    int count = rank == 0 ? 2 * PARTICLES : 0;
    if (fixed)
        count = 2 * PARTICLES / size;

    for (int i = 0; i < count; i++)
        result = log(i + 1.0) + exp(i * 1e-7); /* cause: serial */
}

static void write_text(FILE *file) {
    for (int i = 0; i < CELLS; i++)
        fprintf(file, "%.12e\n", cells[i]); /* cause: text */
}

static void text(void) {
    if (rank != 0)
        return;

    FILE *file = fopen("output", "a");
    check(file);
    if (fixed)
        check(fwrite(cells, sizeof cells, 1, file) == 1);
    else
        write_text(file);
    fclose(file);
}

static int open_own_file(void) {
    char name[32];
    snprintf(name, sizeof name, "output.%d", rank);

    int file = open(name, O_WRONLY | O_CREAT, 0644);
    check(file >= 0);
    return file;
}

static void syncs(void) {
    enum { BLOCKS = 100, BLOCK_BYTES = 4096 };
    if (rank != 0)
        return;

    int file = open_own_file();
    for (int block = 1; block <= BLOCKS; block++) {
        check(write(file, cells, BLOCK_BYTES) == BLOCK_BYTES);
        if (!fixed || block == BLOCKS)
            fsync(file); /* cause: syncs */
    }

    close(file);
}

static void small_writes(void) {
    int file = open_own_file(), at_once = fixed ? CELLS / 2 : 1;
    for (int i = 0; i < CELLS / 2; i += at_once)
        check(write(file, cells + i, at_once * sizeof *cells) > 0); /* cause: small_writes */
    close(file);
}

static void small_messages(void) {
    int at_once = fixed ? CELLS / 2 : 1, next = (rank + 1) % size, last = (rank + size - 1) % size;
    for (double *cell = cells; cell < cells + CELLS / 2; cell += at_once)
        MPI_Sendrecv_replace(cell, at_once, MPI_DOUBLE, next, 0, last, /* cause: small_messages */
                             0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* Each rank needs only a number from the one before, but gets it after all of that rank's work. */
static void chain(void) {
    int next = rank + 1 < size ? rank + 1 : MPI_PROC_NULL, last = rank ? rank - 1 : MPI_PROC_NULL;
    double edge = 0;

    MPI_Recv(&edge, 1, MPI_DOUBLE, last, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* cause: chain */
    push_particles(fixed ? 0 : 4 * PARTICLES);
    MPI_Send(&edge, 1, MPI_DOUBLE, next, 0, MPI_COMM_WORLD);
    push_particles(fixed ? 4 * PARTICLES : 0);
}

static void check_energy(void) {
    for (int i = 0; i < 2 * PARTICLES; i++)
        result = cos(i * 0.002); /* cause: late_send */
}

/* All do the same work, but the first rank does a part of it before the send that the next needs.
 */
static void late_send(void) {
    double edge = 0;
    push_particles(PARTICLES);

    if (rank == 0 && !fixed)
        check_energy();
    if (rank == 0)
        MPI_Send(&edge, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
    if (rank == 1)
        MPI_Recv(&edge, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank != 0 || fixed)
        check_energy();
}

/* The first rank waits for the first message, but the longer work comes before the second. */
static void two_sends(void) {
    double edge = 0;
    if (rank == 0) {
        MPI_Recv(&edge, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        collide(3 * PARTICLES);
        MPI_Recv(&edge, 1, MPI_DOUBLE, 1, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else if (rank == 1) {
        push_particles(PARTICLES);
        MPI_Send(&edge, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
        check_energy();
        MPI_Send(&edge, 1, MPI_DOUBLE, 0, 1, MPI_COMM_WORLD);
    }
}

/* Two ranks each have a task, but never at the same time. */
static void alternate(void) {
    push_particles(rank == 0 ? 2 * PARTICLES : 0);
    MPI_Barrier(MPI_COMM_WORLD);
    collide(rank == 1 ? 2 * PARTICLES : 0);
}

static void radiate(int count) {
    for (int i = 0; i < count; i++)
        result = sin(i * 0.003); /* cause: phases */
}

/* The first rank is slow in one phase and the last in the next, so their totals differ little. */
static void phases(void) {
    push_particles(rank == 0 ? 3 * PARTICLES / 2 : 0);
    MPI_Barrier(MPI_COMM_WORLD);

    int count = rank == size - 1 ? 5 * PARTICLES / 2 : PARTICLES / 4;
    radiate(fixed ? 11 * PARTICLES / 8 : count);
}

static void diffuse(int count) {
    for (int i = 0; i < count; i++)
        result = sin(i * 0.004); /* cause: species */
}

/* The same, with one function in both phases. */
static void species(void) {
    diffuse(rank == 0 ? 3 * PARTICLES / 2 : 0);
    MPI_Barrier(MPI_COMM_WORLD);

    int count = rank == size - 1 ? 5 * PARTICLES / 2 : 0;
    diffuse(fixed ? 5 * PARTICLES / 2 / size : count);
}

static int compare_cells(const void *left, const void *right) {
    double a = exp(*(const double *)left), b = exp(*(const double *)right);
    return (a > b) - (a < b);
}

static void sorts(void) {
    int count = rank == 0 ? CELLS : 0;
    qsort(cells, fixed ? CELLS / size : count, sizeof *cells, compare_cells); /* cause: sorts */
    result = cells[0];
}

static void splits(void) {
    for (int i = 0; i < (fixed ? 1 : 4000); i++) {
        MPI_Comm row;
        MPI_Comm_split(MPI_COMM_WORLD, 0, rank, &row); /* cause: splits */
        MPI_Comm_free(&row);
    }
}

static void epochs(void) {
    enum { COUNT = 20000 };
    int at_once = fixed ? COUNT : 1, next = (rank + 1) % size;
    double *shared;
    MPI_Win window;
    MPI_Win_allocate(sizeof cells, sizeof *cells, MPI_INFO_NULL, MPI_COMM_WORLD, &shared, &window);

    for (int i = 0; i < COUNT; i += at_once) {
        MPI_Win_fence(0, window); /* cause: epochs */
        MPI_Put(cells + i, at_once, MPI_DOUBLE, next, i, at_once, MPI_DOUBLE, window);
    }

    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
}

static void assemble(int count) {
    for (int i = 0; i < count; i++)
        result = sin(i * 0.005); /* cause: counter */
}

static int take_task(MPI_Win window) {
    int one = 1, task;
    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window);
    MPI_Fetch_and_op(&one, &task, MPI_INT, 0, 0, MPI_SUM, window);
    MPI_Win_unlock(0, window);
    return task;
}

/* The first rank has a task of its own, and holds the counter by which the rest are shared. */
static void counter(void) {
    enum { OWN_PARTS = 1600, SHARED_TASKS = 40 };
    int next = 0, ignored;
    MPI_Win window;
    MPI_Win_create(&next, sizeof next, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);

    for (int part = 0; rank == 0 && part < OWN_PARTS; part++) {
        assemble(PARTICLES / 400);
        for (int poll = 0; fixed && poll < 10; poll++)
            MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &ignored, MPI_STATUS_IGNORE);
    }

    while (take_task(window) < SHARED_TASKS)
        push_particles(PARTICLES / 10);
    MPI_Win_free(&window);
}

static void timed_polls(void) {
    struct timespec now;
    for (int found; MPI_Wtime() < step_start + 0.1;) {
        MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
        for (int look = 0; look < 3; look++)
            clock_gettime(CLOCK_MONOTONIC, &now);
    }
}

static void naps(void) {
    for (int step = 0; step < 4; step++) {
        MPI_Request request;
        int done = 0;
        MPI_Ibarrier(MPI_COMM_WORLD, &request);

        for (; !done; MPI_Test(&request, &done, MPI_STATUS_IGNORE)) {
            if (!fixed)
                usleep(5000); /* cause: naps */
        }
    }
}

static void commands(void) {
    for (int i = 0; i < 4; i++) {
        if (!fixed)                            /* NOLINTNEXTLINE(cert-env33-c) */
            check(system("sleep 0.005") == 0); /* cause: commands */
    }
}

/* The block is so large that libc maps it anew each time. */
static void temporaries(void) {
    enum { BYTES = 40 << 20, STRIDE = 1024 };
    static volatile char kept[BYTES];

    for (int step = 0; step < 2; step++) {
        volatile char *block = fixed ? kept : malloc(BYTES);
        check(block);
        for (int i = 0; i < BYTES; i += STRIDE)
            block[i] = 1;
        if (!fixed)
            free((void *)block); /* cause: temporaries */
    }
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"healthy", healthy},
                 {"paced", paced},
                 {"uneven", uneven},
                 {"turns", turns},
                 {"serial", serial},
                 {"text", text},
                 {"syncs", syncs},
                 {"small_writes", small_writes},
                 {"small_messages", small_messages},
                 {"chain", chain},
                 {"late_send", late_send},
                 {"two_sends", two_sends},
                 {"alternate", alternate},
                 {"phases", phases},
                 {"species", species},
                 {"sorts", sorts},
                 {"splits", splits},
                 {"epochs", epochs},
                 {"counter", counter},
                 {"timed_polls", timed_polls},
                 {"naps", naps},
                 {"commands", commands},
                 {"temporaries", temporaries}};

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    fixed = argc > 3;

    size_t chosen = 0;
    while (strcmp(cases[chosen].name, argv[1]) != 0)
        check(++chosen < sizeof cases / sizeof *cases);

    for (long steps = strtol(argv[2], NULL, 10); steps > 0; steps--) {
        step_start = MPI_Wtime();
        relax();
        cases[chosen].run();
        MPI_Barrier(MPI_COMM_WORLD); /* wait: all */
    }

    return MPI_Finalize();
}

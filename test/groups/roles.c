/* roles CASE, or roles plain UNITS: ranks that do or do not run different code. They work by
 * sleeping, so the times hold on any number of cores. */
#include <mpi.h>

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { STEPS = 10, UNIT_US = 10000 };

static int rank, size;

static void work(int units) { usleep((useconds_t)units * UNIT_US); }

/* The empty statements keep these two from being merged, or left by a jump. */
__attribute__((noinline)) static void ocean_step(int units, MPI_Comm own) {
    work(units); /* cause: ocean */
    MPI_Barrier(own);
    __asm__ volatile("nop");
}

__attribute__((noinline)) static void air_step(int units, MPI_Comm own) {
    work(units);
    MPI_Barrier(own);
    __asm__ volatile("");
}

/* The first half of the ranks are the ocean. */
static void couple(int ocean_units, int air_units) {
    MPI_Comm own;
    MPI_Comm_split(MPI_COMM_WORLD, rank < size / 2, rank, &own);

    for (int step = 0; step < STEPS; step++) {
        if (rank < size / 2)
            ocean_step(ocean_units, own);
        else
            air_step(air_units, own);
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

static void coupled(void) { couple(6, 2); }
static void even(void) { couple(4, 4); }
static void uneven_within(void) { couple(rank == 1 ? 7 : 1, 4); }

__attribute__((noinline)) static void master(void) {
    int tasks = STEPS * (size - 1), answer;
    for (int task = 0; task < tasks + size - 1; task++) {
        MPI_Status status;
        int units = task < tasks ? 4 : 0;
        MPI_Recv(&answer, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &status);
        MPI_Send(&units, 1, MPI_INT, status.MPI_SOURCE, 0, MPI_COMM_WORLD);
    }
}

__attribute__((noinline)) static void worker(void) {
    for (int units = 1; units;) {
        MPI_Sendrecv_replace(&units, 1, MPI_INT, 0, 0, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        work(units);
    }
}

static void farm(void) { (rank ? worker : master)(); }

__attribute__((noinline)) static void collect_and_write(void) {
    int value;
    for (int from = 1; from < size; from++)
        MPI_Recv(&value, 1, MPI_INT, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    work(4);
}

/* Rank 0 has a communicator, call sites and most of its time to itself, but shares the solver. */
static void extra_output(void) {
    MPI_Comm writers;
    MPI_Comm_split(MPI_COMM_WORLD, rank == 0, rank, &writers);

    for (int step = 0; step < STEPS; step++) {
        work(2);
        if (rank == 0)
            collect_and_write();
        else
            MPI_Ssend(&step, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    }
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"coupled", coupled},
                 {"even", even},
                 {"uneven_within", uneven_within},
                 {"farm", farm},
                 {"extra_output", extra_output}};

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(cases[i].name, argv[1]) == 0)
            cases[i].run();
    }

    for (int step = 0; argc > 2 && step < STEPS; step++) {
        work((int)strtol(argv[2], NULL, 10));
        MPI_Barrier(MPI_COMM_WORLD);
    }

    return MPI_Finalize();
}

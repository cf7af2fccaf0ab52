/* stencil: the program whose profile the benchmark copies to many ranks. For some seconds it uses
 * all that `diagnose` records: 2,000 regions and MPI calls, deep stacks, OpenMP, communicators of
 * its own, a file for each rank and a shared one. */
#include <caliper/cali.h>
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

/* Each region has up to five regions beneath it. The outer ones also have three MPI calls. */
enum { REGIONS = 1430, REGIONS_WITH_CALLS = 190, BRANCHES = 5 };
enum { STEPS = 30, CELLS = 4096, HALO_CELLS = 512 };

static double cells[CELLS], halo[HALO_CELLS];
static MPI_Comm ring, alone;
static int rank, size;

#define KERNEL(name, function)                                  \
    static __attribute__((noinline)) void name(int repeats) {   \
        for (int i = 0; i < repeats * CELLS; i++)               \
            cells[i % CELLS] += function(cells[i % CELLS] + i); \
    }

KERNEL(advect, sin)
KERNEL(diffuse, cos)
KERNEL(react, atan)
KERNEL(limit, cbrt)

static __attribute__((noinline)) void smooth(void) {
#pragma omp parallel for
    for (int i = 0; i < CELLS; i++)
        cells[i] = fabs(sin(cells[i]));
}

static __attribute__((noinline)) void exchange(int doubles) {
    MPI_Request requests[2];
    MPI_Irecv(halo, doubles, MPI_DOUBLE, (rank + size - 1) % size, 0, ring, &requests[0]);
    MPI_Isend(cells, doubles, MPI_DOUBLE, (rank + 1) % size, 0, ring, &requests[1]);
    MPI_Waitall(2, requests, (MPI_Status[2]){0});
}

static void solve(int region) {
    static void (*const kernels[])(int) = {advect, diffuse, react, limit};
    char name[32];
    snprintf(name, sizeof name, "solve_phase_%d", region);
    cali_begin_region(name);

    kernels[region % 4](1 + (region % 16 == rank));
    if (region % 64 == 0)
        smooth();
    if (region < REGIONS_WITH_CALLS)
        exchange(HALO_CELLS >> region % 8);

    for (int i = 1; i <= BRANCHES && region * BRANCHES + i < REGIONS; i++)
        solve(region * BRANCHES + i);
    cali_end_region(name);
}

static void write_checkpoint(int step) {
    char name[64];
    snprintf(name, sizeof name, "checkpoint-%03d.%07d", step, rank);
    FILE *own = fopen(name, "w");
    if (!own || !fwrite(cells, sizeof cells, 1, own) || fclose(own) != 0)
        MPI_Abort(MPI_COMM_WORLD, 1);

    MPI_File shared;
    MPI_File_open(MPI_COMM_WORLD, "field", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL,
                  &shared);
    MPI_File_write_at_all(shared, rank * (MPI_Offset)sizeof cells, cells, CELLS, MPI_DOUBLE,
                          MPI_STATUS_IGNORE);
    MPI_File_close(&shared);
}

int main(int argc, char **argv) {
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_dup(MPI_COMM_WORLD, &ring);
    MPI_Comm_split(MPI_COMM_WORLD, rank, 0, &alone);

    for (int step = 0; step < STEPS; step++) {
        double sum = 0;
        solve(0);
        MPI_Allreduce(cells, &sum, 1, MPI_DOUBLE, MPI_SUM, alone);
        MPI_Allreduce(cells, &sum, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
        MPI_Bcast(&sum, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
        write_checkpoint(step);
    }

    MPI_Finalize();
    return 0;
}

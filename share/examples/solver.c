/* Heat diffusion in a plate with a reacting layer along its top edge, by Jacobi iteration.
 *
 *     mpicc -O2 -g solver.c -o solver -lm
 *     mpiexec -n 2 ./solver [--balance] [STEPS]
 *
 * Each rank owns a band of rows. Rows in the reacting layer cost far more than the others, so
 * bands of equal height leave most of the work to rank 0. --balance cuts bands of equal cost. */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS = 512, COLUMNS = 512, REACTING_ROWS = 128, REACTING_ROW_COST = 7, CHECK_EVERY = 10 };

struct band {
    int first_row, rows;
    int above, below;   /* Ranks, or MPI_PROC_NULL at the plate's edges. */
    double *now, *next; /* With a halo row on each side. */
};

static double *row_of(double *field, int row) { return field + (size_t)(row + 1) * COLUMNS; }

static int first_row_of(int rank, int ranks, int balance) {
    int layer_cost = balance ? REACTING_ROW_COST : 1;
    int layer = REACTING_ROWS * layer_cost;
    int before = (layer + ROWS - REACTING_ROWS) * rank / ranks;
    return before < layer ? before / layer_cost : REACTING_ROWS + before - layer;
}

static struct band make_band(int rank, int ranks, int balance) {
    struct band band = {.first_row = first_row_of(rank, ranks, balance)};
    band.rows = first_row_of(rank + 1, ranks, balance) - band.first_row;
    band.above = rank > 0 ? rank - 1 : MPI_PROC_NULL;
    band.below = rank < ranks - 1 ? rank + 1 : MPI_PROC_NULL;

    band.now = calloc((size_t)(band.rows + 2) * COLUMNS, sizeof(double));
    band.next = calloc((size_t)(band.rows + 2) * COLUMNS, sizeof(double));
    if (!band.now || !band.next || band.rows < 1) {
        fprintf(stderr, "solver: out of memory, or too many ranks for %d rows\n", ROWS);
        MPI_Abort(MPI_COMM_WORLD, 1);
        exit(1);
    }

    for (int row = 0; row < band.rows; row++) { /* Warm inside; the edges stay at zero. */
        for (int i = 1; i < COLUMNS - 1; i++)
            row_of(band.now, row)[i] = 1;
    }

    return band;
}

static void exchange_halos(struct band *band) {
    MPI_Request requests[4];
    MPI_Status statuses[4];

    MPI_Irecv(row_of(band->now, -1), COLUMNS, MPI_DOUBLE, band->above, 0, MPI_COMM_WORLD,
              &requests[0]);
    MPI_Irecv(row_of(band->now, band->rows), COLUMNS, MPI_DOUBLE, band->below, 1, MPI_COMM_WORLD,
              &requests[1]);
    MPI_Isend(row_of(band->now, 0), COLUMNS, MPI_DOUBLE, band->above, 1, MPI_COMM_WORLD,
              &requests[2]);
    MPI_Isend(row_of(band->now, band->rows - 1), COLUMNS, MPI_DOUBLE, band->below, 0,
              MPI_COMM_WORLD, &requests[3]);
    MPI_Waitall(4, requests, statuses);
}

static void diffuse(struct band *band) {
    for (int row = 0; row < band->rows; row++) {
        const double *up = row_of(band->now, row - 1), *here = row_of(band->now, row),
                     *down = row_of(band->now, row + 1);
        double *next = row_of(band->next, row);
        for (int i = 1; i < COLUMNS - 1; i++)
            next[i] = 0.25 * (up[i] + down[i] + here[i - 1] + here[i + 1]);
    }
}

/* Heat released at an Arrhenius rate. */
static void react(struct band *band) {
    for (int row = 0; row < band->rows && band->first_row + row < REACTING_ROWS; row++) {
        double *next = row_of(band->next, row);
        for (int i = 1; i < COLUMNS - 1; i++)
            next[i] += 0.01 * exp(-1 / (0.5 + next[i]));
    }
}

static double residual(struct band *band) {
    double own = 0, total;

    for (size_t i = COLUMNS; i < (size_t)(band->rows + 1) * COLUMNS; i++)
        own += (band->next[i] - band->now[i]) * (band->next[i] - band->now[i]);
    MPI_Allreduce(&own, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);

    return sqrt(total);
}

int main(int argc, char **argv) {
    int rank, ranks, balance = argc > 1 && strcmp(argv[1], "--balance") == 0;
    int steps = argc > 1 + balance ? atoi(argv[1 + balance]) : 1000;
    double change = 0;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    struct band band = make_band(rank, ranks, balance);
    for (int step = 1; step <= steps; step++) {
        exchange_halos(&band);
        diffuse(&band);
        react(&band);
        if (step % CHECK_EVERY == 0 || step == steps)
            change = residual(&band);

        double *old = band.now;
        band.now = band.next;
        band.next = old;
    }

    if (rank == 0)
        printf("residual %.6f after %d steps\n", change, steps);

    free(band.now);
    free(band.next);
    return MPI_Finalize();
}

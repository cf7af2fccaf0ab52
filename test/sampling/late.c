/* late [killed]: each of two ranks is late for a different call, after a different function. */
#include "work.h"

#include <mpi.h>
#include <signal.h>
#include <unistd.h>

enum { STEPS = 4 };

APART static void assemble(void) { BURN(0.04); }

APART static void save(void) {
    usleep(40000);
    KEEP_FRAME();
}

APART static void smooth(void) { BURN(0.05); }

static void step(int rank) {
    MPI_Request requests[2];
    int other = 1 - rank, received;

    if (rank == 1)
        assemble();
    MPI_Irecv(&received, 1, MPI_INT, other, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(&rank, 1, MPI_INT, other, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, (MPI_Status[2]){0}); /* line: halo */

    if (rank == 0)
        save();
    MPI_Barrier(MPI_COMM_WORLD);

    if (rank == 1)
        smooth();
    MPI_Send(&rank, 1, MPI_INT, other, 0, MPI_COMM_WORLD);
    MPI_Recv(&received, 1, MPI_INT, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv) {
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    for (int i = 0; i < STEPS; i++)
        step(rank);

    if (argc > 1) {
        usleep(500000); /* Samples reach the journal every 100 ms. */
        raise(SIGKILL);
    }
    return MPI_Finalize();
}

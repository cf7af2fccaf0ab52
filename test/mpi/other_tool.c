/* Another PMPI tool: each rank that sends says how often. */
#include <mpi.h>
#include <stdio.h>

static int sends;

int MPI_Init(int *argc, char ***argv) { return PMPI_Init(argc, argv); }

int MPI_Send(const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm) {
    sends++;
    return PMPI_Send(data, count, type, to, tag, comm);
}

int MPI_Finalize(void) {
    if (sends)
        printf("tool saw %d\n", sends);
    return PMPI_Finalize();
}

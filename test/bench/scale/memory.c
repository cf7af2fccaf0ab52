/* memory regions|messages: a tree of 1,000 nodes on each rank. Prints, in kB, rank 0's resident
 * memory before MPI_Finalize, its peak afterwards, and how much then comes from files. */
#include "../../process_status.h"

#include <caliper/cali.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NODES = 1000 };

int main(int argc, char **argv) {
    int rank, size, sends = argc > 1 && strcmp(argv[1], "messages") == 0;
    double sent = 0, received;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int i = 0; i < NODES / (1 + sends); i++) {
        char name[32];
        snprintf(name, sizeof name, "solve_phase_%d", i);
        cali_begin_region(name);
        if (sends)
            MPI_Sendrecv(&sent, 1, MPI_DOUBLE, (rank + 1) % size, 0, &received, 1, MPI_DOUBLE,
                         (rank + size - 1) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        cali_end_region(name);
    }
    long running = status_kib("VmRSS:");
    MPI_Finalize();
    if (rank == 0)
        printf("%ld %ld %ld\n", running, status_kib("VmHWM:"), status_kib("RssFile:"));
    return 0;
}

/* named REGION ENDING [FILE] [ARGUMENT]...: one barrier in a region of that name. ENDING is ok,
 * abort, or a signal's number. Given a FILE other than "-", it first makes REGION.up and waits
 * until FILE exists. If CHILD is set, rank 0 runs that command. If FLUSH is, it flushes first. */
#include <caliper/cali.h>
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void wait_for(const char *region, const char *file) {
    char name[64];
    snprintf(name, sizeof name, "%s.up", region);
    fclose(fopen(name, "w"));
    while (access(file, F_OK) != 0)
        usleep(20000);
}

int main(int argc, char **argv) {
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    CALI_MARK_BEGIN(argv[1]);

    const char *child = getenv("CHILD");
    if (child && rank == 0 && system(child) != 0)
        return 1;
    MPI_Barrier(MPI_COMM_WORLD);
    if (getenv("FLUSH"))
        cali_flush(0);
    if (argc > 3 && strcmp(argv[3], "-") != 0)
        wait_for(argv[1], argv[3]);

    if (strcmp(argv[2], "abort") == 0)
        MPI_Abort(MPI_COMM_WORLD, 3);
    if (strcmp(argv[2], "ok") != 0)
        raise((int)strtol(argv[2], NULL, 10));

    CALI_MARK_END(argv[1]);
    return MPI_Finalize();
}

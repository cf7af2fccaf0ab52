/* Only rank 0 gives its manager a config.
 *
 *   lone_flush barrier   the others wait for it in a barrier
 *   lone_flush again     all have a config and flush it; then rank 0 alone flushes again */
#include <caliper/cali-manager.h>
#include <caliper/cali.h>
#include <mpi.h>
#include <string.h>

int main(int argc, char **argv) {
    cali_ConfigManager manager;
    int rank, again = argc > 1 && strcmp(argv[1], "again") == 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    cali_ConfigManager_new(&manager);
    cali_ConfigManager_add(&manager, rank == 0 || again ? "spot(output=own.cali)" : "");
    cali_ConfigManager_start(&manager);
    CALI_MARK_BEGIN("work");
    CALI_MARK_END("work");
    cali_ConfigManager_flush(&manager);
    if (again && rank == 0)
        cali_ConfigManager_flush(&manager);
    else if (argc > 1 && !again)
        MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}

/* Only rank 0 gives its manager a config. With an argument, the others wait for it in a barrier. */
#include <caliper/cali-manager.h>
#include <caliper/cali.h>
#include <mpi.h>

int main(int argc, char **argv) {
    cali_ConfigManager manager;
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    cali_ConfigManager_new(&manager);
    cali_ConfigManager_add(&manager, rank == 0 ? "spot(output=own.cali)" : "");
    cali_ConfigManager_start(&manager);
    CALI_MARK_BEGIN("work");
    CALI_MARK_END("work");
    cali_ConfigManager_flush(&manager);
    if (argc > 1)
        MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}

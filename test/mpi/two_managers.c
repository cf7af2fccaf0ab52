/* Two managers each record a region. Only rank 0 flushes the first; all flush the second. With an
 * argument they share one output, and the first is flushed again. */
#include <caliper/cali-manager.h>
#include <caliper/cali.h>
#include <mpi.h>

static void record(cali_ConfigManager *manager, const char *config, const char *region) {
    cali_ConfigManager_new(manager);
    cali_ConfigManager_add(manager, config);
    cali_ConfigManager_start(manager);
    CALI_MARK_BEGIN(region);
    CALI_MARK_END(region);
    cali_ConfigManager_stop(manager);
}

int main(int argc, char **argv) {
    cali_ConfigManager first, second;
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    record(&first, argc > 1 ? "spot(output=run.cali)" : "spot(output=first.cali)", "first");
    record(&second, argc > 1 ? "spot(output=run.cali)" : "spot(output=second.cali)", "second");

    if (rank == 0)
        cali_ConfigManager_flush(&first);
    cali_ConfigManager_flush(&second);
    if (argc > 1)
        cali_ConfigManager_flush(&first);
    return MPI_Finalize();
}

/* Ranks that flush a manager at different times, or never. By default only rank 0 has a config.
 *
 *   lone_flush barrier   it flushes three times while the others wait for it in a barrier
 *   lone_flush all       all have a config, and flush it
 *   lone_flush again     the same; then rank 0 alone flushes again
 *   lone_flush late      rank 1 flushes a report only once rank 0 has; then both flush together */
#include <mpi.h>
#include <string.h>

#ifdef WITHOUT_RANKTAP

static void run(int rank, const char *chosen) { (void)rank, (void)chosen; }

#else

#include <caliper/cali-manager.h>
#include <caliper/cali.h>

static const char *config_of(int rank, const char *chosen) {
    if (strcmp(chosen, "late") == 0)
        return "runtime-report(output=stdout)";
    if (rank == 0 || strcmp(chosen, "all") == 0 || strcmp(chosen, "again") == 0)
        return "spot(output=own.cali)";
    return "";
}

static void run(int rank, const char *chosen) {
    cali_ConfigManager manager;
    cali_ConfigManager_new(&manager);
    cali_ConfigManager_add(&manager, config_of(rank, chosen));
    cali_ConfigManager_start(&manager);
    CALI_MARK_BEGIN("work");
    CALI_MARK_END("work");

    if (strcmp(chosen, "late") == 0) {
        for (int turn = 0; turn < 2; turn++) {
            if (rank == turn)
                cali_ConfigManager_flush(&manager);
            MPI_Barrier(MPI_COMM_WORLD);
        }
    }

    cali_ConfigManager_flush(&manager);
    if (strcmp(chosen, "again") == 0 && rank == 0)
        cali_ConfigManager_flush(&manager);

    if (strcmp(chosen, "barrier") == 0) {
        cali_ConfigManager_flush(&manager);
        cali_ConfigManager_flush(&manager);
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

#endif

int main(int argc, char **argv) {
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    run(rank, argc > 1 ? argv[1] : "");
    return MPI_Finalize();
}

/* Lives of a run that an overhead budget must follow. It needs no MPI call, but for `pause`.
 *
 *   budget_cases die        visits a short region for 0.3 s, and is then killed outside it
 *   budget_cases pause      records 50 ms, and then nothing for 1 s
 *   budget_cases managers   runs a config without a budget to its end, and then one with it */
#include <caliper/cali-manager.h>
#include <caliper/cali.h>
#include <mpi.h>
#include <signal.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static double now_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void visit_for(double seconds) {
    for (double end = now_seconds() + seconds; now_seconds() < end;) {
        CALI_MARK_BEGIN("hot");
        for (double until = now_seconds() + 1e-6; now_seconds() < until;) {
        }
        CALI_MARK_END("hot");
    }
}

static void manage(const char *config, double seconds) {
    cali_ConfigManager manager;
    cali_ConfigManager_new(&manager);
    cali_ConfigManager_add(&manager, config);
    cali_ConfigManager_start(&manager);
    visit_for(seconds);
    cali_ConfigManager_flush(&manager);
    cali_ConfigManager_delete(&manager);
}

int main(int argc, char **argv) {
    if (argc != 2)
        return 2;

    if (strcmp(argv[1], "die") == 0) {
        visit_for(0.3);
        raise(SIGKILL);
    }

    if (strcmp(argv[1], "managers") == 0) {
        manage("spot(output=first.cali)", 0.01);
        manage("spot(output=run.cali,overhead=0.5%)", 0.3);
        return 0;
    }

    MPI_Init(&argc, &argv);
    visit_for(0.05);
    MPI_Pcontrol(0);
    usleep(1000000);
    return MPI_Finalize();
}

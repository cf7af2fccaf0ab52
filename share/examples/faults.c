/* A mode written outside ranktap: the page faults of each region.
 *
 *     cc -shared -fPIC $(pkg-config --cflags ranktap) faults.c -o faults.so
 *     export RANKTAP_PLUGIN_PATH=$PWD
 *     CALI_CONFIG='spot(output=run.cali,faults)' mpiexec -n 4 ./app
 *     ranktap report --metric=faults run.cali
 */
#define _GNU_SOURCE 1
#include <ranktap/mode.h>
#include <sys/resource.h>

static const struct ranktap_option options[] = {
    {"faults", RANKTAP_BOOL, NULL, "Count page faults"},
    {"faults.mpi", RANKTAP_BOOL, NULL, "Count them for each MPI call too"},
    {0}};

/* What Hatchet and Thicket show. spot takes the first two, and runtime-profile the last. */
static const struct ranktap_column columns[] = {
    {"avg#faults", "Faults/rank (avg)", "count", "faults", RANKTAP_AVG, RANKTAP_DOUBLE, 0},
    {"sum#faults", "Faults (total)", "count", "faults", RANKTAP_SUM, RANKTAP_UINT, 0},
    {"faults", "Faults", "count", "faults", RANKTAP_EACH_RANK, RANKTAP_UINT, 0},
};

static bool faults_open(const struct ranktap_host *host, struct ranktap_channel *channel,
                        void **state) {
    bool in_mpi = host->enabled(channel, "faults.mpi");
    (void)state;
    if (!in_mpi && !host->enabled(channel, "faults"))
        return false;

    host->counter(channel, "faults", "count");
    for (size_t i = 0; i < sizeof columns / sizeof columns[0]; i++)
        host->column(channel, &columns[i]);

    host->watch(channel, RANKTAP_ANNOTATIONS | (in_mpi ? RANKTAP_MPI_CALL : 0));
    if (in_mpi)
        host->profile_mpi(channel, false);
    return true;
}

/* ranktap calls this at both ends of each watched frame, and keeps the differences. */
static void faults_read(struct ranktap_scope *scope, uint64_t *counters) {
    struct rusage usage;
    (void)scope;
    if (getrusage(RUSAGE_THREAD, &usage) == 0)
        counters[0] = (uint64_t)usage.ru_minflt + (uint64_t)usage.ru_majflt;
}

const struct ranktap_mode ranktap_mode = {.abi = RANKTAP_MODE_ABI,
                                          .name = "faults",
                                          .help = "Page faults",
                                          .options = options,
                                          .open = faults_open,
                                          .read = faults_read};

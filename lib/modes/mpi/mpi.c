/* The MPI mode: switches the wrappers on, which time each call inline. */
#include "spec/mode_columns.h"

static const struct ranktap_option options[] = {
    {"profile.mpi", RANKTAP_BOOL, NULL, "Time each MPI call, under the region that made it"},
    {"mpi.include", RANKTAP_TEXT, NULL, "Show only these MPI functions: \"MPI_Send,MPI_Recv\""},
    {"mpi.exclude", RANKTAP_TEXT, NULL, "Hide these MPI functions"},
    {0}};

static bool mpi_open(const struct ranktap_host *host, struct ranktap_channel *channel,
                     void **state) {
    (void)state;
    if (!host->enabled(channel, "profile.mpi") && !host->option(channel, "mpi.include") &&
        !host->option(channel, "mpi.exclude"))
        return false;
    host->profile_mpi(channel, false);
    return true;
}

const struct ranktap_mode mpi_mode = {.abi = RANKTAP_MODE_ABI,
                                      .name = "mpi",
                                      .help = "Time and calls of MPI functions",
                                      .options = options,
                                      .open = mpi_open};

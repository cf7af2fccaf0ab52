/* The options of sampling and call sites. The host does the work, since it happens in a signal
 * handler and in the wrappers' entries. */
#include "spec/mode_columns.h"

/* clang-format off */
static const struct ranktap_option options[] = {
    {"sampling", RANKTAP_BOOL, NULL, "Sample every thread's call stack; times MPI calls too"},
    {"sample.frequency", RANKTAP_COUNT, "200", "Samples a second, from 1 to 10000"},
    {"sample.clock", RANKTAP_TEXT, "cpu", "cpu, or wall to sample threads that wait too"},
    {"callpath", RANKTAP_BOOL, "true", "Keep each sample's callers"},
    {"source.function", RANKTAP_BOOL, "true", "Tell sampled stacks apart by function"},
    {"source.module", RANKTAP_BOOL, "false", "Show each sampled function's program or library"},
    {"source.location", RANKTAP_BOOL, "false", "Tell sampled stacks apart by their last line"},
    {"mpi.callsites", RANKTAP_TEXT, NULL, "Time of MPI calls by calling line, and with comm.stats their bytes; =N keeps N frames, up to 16"},
    {0}};

static const struct ranktap_column columns[] = {
    {"count", "", "", "sampled.count", RANKTAP_EACH_RANK, RANKTAP_UINT, 0},
    {"scount", "time", "sec", "sampled.self", RANKTAP_EACH_RANK, RANKTAP_DOUBLE, 9},
    {"min#aggregate.slot", "Node order", "", "", RANKTAP_ORDER, RANKTAP_UINT, 0}};
/* clang-format on */

static bool sampling_open(const struct ranktap_host *host, struct ranktap_channel *channel,
                          void **state) {
    const char *sites = host->option(channel, "mpi.callsites");
    (void)state;
    if (host->enabled(channel, "sampling") || (sites && strcmp(sites, "0") != 0))
        host->profile_mpi(channel, false);

    bool is_profile = strcmp(host->config(channel), "sample-profile") == 0;
    for (size_t i = 0; is_profile && i < COUNT_OF(columns); i++)
        host->column(channel, &columns[i]);
    return false;
}

const struct ranktap_mode sampling_mode = {.abi = RANKTAP_MODE_ABI,
                                           .name = "sampling",
                                           .help = "Call stacks, and the lines that call MPI",
                                           .options = options,
                                           .open = sampling_open};

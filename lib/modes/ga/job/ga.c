/* The Global Arrays mode: its frames, metrics and columns. */
#include "modes/ga/job/ga.h"

#include "job/core/job_mode.h"
#include "modes/ga/names.h"
#include "spec/mode_columns.h"

#include <stdlib.h>

#define COLLECTIVE_BYTES "ga.bytes.collective"

/* clang-format off */
#define TOTAL(metric, alias, unit) \
    {NULL, {"sum#sum#" metric, alias " (total)", unit, metric, RANKTAP_SUM, RANKTAP_UINT, 0}}, \
    {NULL, {"sum#" metric, alias, unit, metric, RANKTAP_EACH_RANK, RANKTAP_UINT, 0}}

static const struct mode_column columns[] = {
    TOTAL(GA_OPERATIONS, "GA operations", "count"),
    TOTAL(GA_LOCAL_BYTES, "GA local bytes", "Byte"),
    TOTAL(GA_REMOTE_BYTES, "GA remote bytes", "Byte"),
    TOTAL(COLLECTIVE_BYTES, "GA collective bytes", "Byte"),
    {NULL, {"avg#avg#ga.latency", "GA latency (avg)", "sec", GA_LATENCY ".mean", RANKTAP_AVG, RANKTAP_DOUBLE, 9}},
    {NULL, {"max#max#ga.latency", "GA latency (max)", "sec", GA_LATENCY ".max", RANKTAP_MAX, RANKTAP_DOUBLE, 9}},
    {NULL, {"avg#ga.latency", "GA latency", "sec", GA_LATENCY ".mean", RANKTAP_EACH_RANK, RANKTAP_DOUBLE, 9}},
};
/* clang-format on */

static const char *const call_names[GA_CALLS] = {
    [GA_CALL_GET] = "GA_Get",
    [GA_CALL_PUT] = "GA_Put",
    [GA_CALL_ACC] = "GA_Acc",
    [GA_CALL_NBGET] = "GA_NbGet",
    [GA_CALL_NBPUT] = "GA_NbPut",
    [GA_CALL_NBACC] = "GA_NbAcc",
    [GA_CALL_STRIDED_GET] = "GA_Strided_get",
    [GA_CALL_STRIDED_PUT] = "GA_Strided_put",
    [GA_CALL_STRIDED_ACC] = "GA_Strided_acc",
    [GA_CALL_GATHER] = "GA_Gather",
    [GA_CALL_SCATTER] = "GA_Scatter",
    [GA_CALL_SCATTER_ACC] = "GA_Scatter_acc",
    [GA_CALL_READ_INC] = "GA_Read_inc",
    [GA_CALL_NBWAIT] = "GA_NbWait",
    [GA_CALL_NBTEST] = "GA_NbTest",
    [GA_CALL_BRDCST] = "GA_Brdcst",
    [GA_CALL_PGROUP_BRDCST] = "GA_Pgroup_brdcst",
    [GA_CALL_GOP] = "GA_Gop",
    [GA_CALL_PGROUP_GOP] = "GA_Pgroup_gop",
    [GA_CALL_SYNC] = "GA_Sync",
    [GA_CALL_PGROUP_SYNC] = "GA_Pgroup_sync",
    [GA_CALL_CREATE] = "GA_Create",
    [GA_CALL_DESTROY] = "GA_Destroy",
    [GA_CALL_ZERO] = "GA_Zero",
    [GA_CALL_TERMINATE] = "GA_Terminate",
    [GA_CALL_INITIALIZE] = "GA_Initialize",
};

struct ga_settings ga_settings;

/* Only the first time: from then on, other threads read them. */
static void declare_calls(const struct ranktap_host *host) {
    for (size_t call = 0; call < GA_CALLS; call++) {
        if (call_names[call] && !ga_settings.types[call])
            ga_settings.types[call] =
                host->frame_type(GA_FUNCTION, call_names[call], RANKTAP_LIBRARY_CALL);
    }
}

static bool ga_open(const struct ranktap_host *host, struct ranktap_channel *channel,
                    void **state) {
    const unsigned sum = RANKTAP_KEEP_SUM | RANKTAP_KEEP_HIDDEN, owned = sum | RANKTAP_KEEP_BY_PEER;
    if (!host->enabled(channel, "profile.ga"))
        return false;

    struct ga_settings *shared = &ga_settings;
    const struct {
        uint32_t *number;
        const char *name, *unit;
        unsigned keep;
    } metrics[] = {
        {&shared->operations, GA_OPERATIONS, "count", sum},
        {&shared->local_bytes, GA_LOCAL_BYTES, "bytes", owned},
        {&shared->remote_bytes, GA_REMOTE_BYTES, "bytes", owned},
        {&shared->collective_bytes, COLLECTIVE_BYTES, "bytes", sum},
        {&shared->wait, GA_WAIT, RANKTAP_TICKS, sum | RANKTAP_KEEP_COUNT},
        {&shared->latency, GA_LATENCY, RANKTAP_TICKS,
         sum | RANKTAP_KEEP_COUNT | RANKTAP_KEEP_MIN | RANKTAP_KEEP_MEAN | RANKTAP_KEEP_MAX},
    };

    for (size_t i = 0; i < COUNT_OF(metrics); i++) {
        uint32_t number =
            host->shared_metric(channel, metrics[i].name, metrics[i].unit, metrics[i].keep);
        if (*metrics[i].number != number) /* Once set, other threads read it. */
            *metrics[i].number = number;
    }

    declare_calls(host);
    mode_add_columns(host, channel, columns, COUNT_OF(columns));
    host->show(channel, GA_FUNCTION, RANKTAP_IN_TREE);
    host->show(channel, GA_ARRAY, RANKTAP_IN_TABLE);

    uint32_t period = (uint32_t)strtoul(host->option(channel, "ga.period"), NULL, 10);
    if (!shared->instances || period < shared->period)
        SHARED_STORE(shared->period, period);
    PUBLISH(shared->instances, shared->instances + 1);
    *state = (void *)host;
    return true;
}

static void ga_flush(void *state, struct ranktap_channel *channel) {
    const struct ranktap_host *host = state;
    if (!ga_settings.linked)
        host->warn(channel, "profile.ga saw nothing: relink the program with "
                            "$(pkg-config --libs ranktap-ga)");
    else if (ga_settings.period > 1)
        host->warn(channel, "ga.period is set, so times by array are estimates, and in the tree "
                            "most Global Arrays operations have left their time to their region. "
                            "Counts and bytes are exact");
}

static void ga_close(void *state) {
    (void)state;
    SHARED_STORE(ga_settings.instances, ga_settings.instances - 1);
}

static const struct ranktap_mode ga_mode = {
    .abi = RANKTAP_MODE_ABI, .name = "ga", .open = ga_open, .flush = ga_flush, .close = ga_close};

const struct job_mode ga_job = {.order = 60, .mode = &ga_mode};

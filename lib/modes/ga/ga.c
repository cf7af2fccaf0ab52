/* The Global Arrays mode: its options, metrics and columns. */
#include "modes/ga/ga.h"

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

static const struct ranktap_option options[] = {
    {"profile.ga", RANKTAP_BOOL, NULL, "Global Arrays calls, and their traffic by array and owner; link with ranktap-ga"},
    {"ga.period", RANKTAP_COUNT, "1", "Time one in this many operations on arrays; counts and bytes stay exact"},
    {0}};
/* clang-format on */

struct ga_settings ga_settings;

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

const struct ranktap_mode ga_mode = {.abi = RANKTAP_MODE_ABI,
                                     .name = "ga",
                                     .help = "Global Arrays operations, by region and by array",
                                     .options = options,
                                     .open = ga_open,
                                     .flush = ga_flush,
                                     .close = ga_close};

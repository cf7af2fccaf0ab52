/* The time mode. The host counts and times every frame inline; this names Caliper's columns for
 * those values, and times single visits for region.stats. */
#include "job/core/job_mode.h"
#include "spec/mode_columns.h"

#include <stdlib.h>

#define SECONDS(name, alias, metric, statistic) \
    { name, alias, "sec", metric, RANKTAP_##statistic, RANKTAP_DOUBLE, 9 }
#define WHOLE(name, alias, unit, metric, statistic) \
    { name, alias, unit, metric, RANKTAP_##statistic, RANKTAP_UINT, 0 }

/* clang-format off */
static const struct mode_column time_columns[] = {
    {NULL, SECONDS("min#inclusive#sum#time.duration", "Min time/rank", "time", MIN)},
    {NULL, SECONDS("max#inclusive#sum#time.duration", "Max time/rank", "time", MAX)},
    {NULL, SECONDS("avg#inclusive#sum#time.duration", "Avg time/rank", "time", AVG)},
    {NULL, SECONDS("sum#inclusive#sum#time.duration", "Total time", "time", SUM)},
    {"time.variance", {"variance#inclusive#sum#time.duration", "Variance time/rank", "", "time", RANKTAP_VARIANCE, RANKTAP_DOUBLE, 9}},
};

static const struct mode_column self_columns[] = {
    {"time.exclusive", SECONDS("min#scale#sum#time.duration.ns", "Min time/rank (exc)", "time.self", MIN)},
    {"time.exclusive", SECONDS("max#scale#sum#time.duration.ns", "Max time/rank (exc)", "time.self", MAX)},
    {"time.exclusive", SECONDS("avg#scale#sum#time.duration.ns", "Avg time/rank (exc)", "time.self", AVG)},
    {"time.exclusive", SECONDS("sum#scale#sum#time.duration.ns", "Total time (exc)", "time.self", SUM)},
    {NULL, SECONDS("sum#sum#time.duration", "time", "time.self", EACH_RANK)},
    {"time.inclusive", SECONDS("iscale#sum#time.duration.ns", "time (inc)", "time", EACH_RANK)},
};

static const struct ranktap_column merged_order = WHOLE("min#min#aggregate.slot", "Node order", "", "", ORDER);
static const struct ranktap_column rank_order = WHOLE("min#aggregate.slot", "Node order", "", "", ORDER);

static const struct mode_column count_columns[] = {
    {"region.count", WHOLE("min#sum#rc.count", "Calls/rank (min)", "count", "calls", MIN)},
    {"region.count", WHOLE("avg#sum#rc.count", "Calls/rank (avg)", "count", "calls", AVG)},
    {"region.count", WHOLE("max#sum#rc.count", "Calls/rank (max)", "count", "calls", MAX)},
    {"region.count", WHOLE("sum#sum#rc.count", "Calls (total)", "count", "calls", SUM)},
    {"region.count", WHOLE("sum#rc.count", "Calls", "count", "calls", EACH_RANK)},
    {"region.stats", WHOLE("sum#sum#sum#region.count", "Visits", "count", "calls", SUM)},
    {"region.stats", WHOLE("min#min#min#time.inclusive.duration.ns", "Nsec/visit (min)", "nsec", "visit.min", MIN)},
    {"region.stats", WHOLE("avg#avg#avg#time.inclusive.duration.ns", "Nsec/visit (avg)", "nsec", "visit.mean", AVG)},
    {"region.stats", WHOLE("max#max#max#time.inclusive.duration.ns", "Nsec/visit (max)", "nsec", "visit.max", MAX)},
    {"region.stats", WHOLE("sum#sum#region.count", "Visits", "count", "calls", EACH_RANK)},
    {"region.stats", WHOLE("min#min#time.inclusive.duration.ns", "Nsec/visit (min)", "nsec", "visit.min", EACH_RANK)},
    {"region.stats", WHOLE("avg#avg#time.inclusive.duration.ns", "Nsec/visit (avg)", "nsec", "visit.mean", EACH_RANK)},
    {"region.stats", WHOLE("max#max#time.inclusive.duration.ns", "Nsec/visit (max)", "nsec", "visit.max", EACH_RANK)},
};
/* clang-format on */

struct visits {
    const struct ranktap_host *host;
    uint32_t metric;
};

static void add_time_columns(const struct ranktap_host *host, struct ranktap_channel *channel) {
    bool each_rank = host->output(channel) == RANKTAP_WRITES_EACH_RANK;
    bool has_order = host->enabled(channel, "node.order");

    mode_add_columns(host, channel, time_columns, COUNT_OF(time_columns));
    if (has_order && !each_rank)
        host->column(channel, &merged_order);

    mode_add_columns(host, channel, self_columns, COUNT_OF(self_columns));
    if (has_order && each_rank)
        host->column(channel, &rank_order);
}

static bool time_open(const struct ranktap_host *host, struct ranktap_channel *channel,
                      void **state) {
    /* Text reports lay out their own times. */
    if (spec_leaves_profile(channel->spec) && !channel->spec->config->has_own_time_columns)
        add_time_columns(host, channel);
    mode_add_columns(host, channel, count_columns, COUNT_OF(count_columns));

    struct visits *visits = host->enabled(channel, "region.stats") ? malloc(sizeof *visits) : NULL;
    if (!visits)
        return false;

    visits->host = host;
    visits->metric = host->metric(channel, "visit", RANKTAP_TICKS,
                                  RANKTAP_KEEP_MIN | RANKTAP_KEEP_MEAN | RANKTAP_KEEP_MAX);
    host->watch(channel, RANKTAP_ANNOTATIONS | RANKTAP_MPI_CALL);
    *state = visits;
    return true;
}

static void time_leave(struct ranktap_scope *scope, const struct ranktap_frame *frame) {
    const struct visits *visits = scope->state;
    visits->host->add(scope, visits->metric, RANKTAP_NO_PEER, frame->elapsed_ticks);
}

static const struct ranktap_mode time_mode = {
    .abi = RANKTAP_MODE_ABI, .name = "time", .open = time_open, .leave = time_leave, .close = free};

const struct job_mode time_job = {.order = 10, .mode = &time_mode};

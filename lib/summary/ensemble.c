#include "summary/ensemble.h"

#include "summary/extras.h"
#include "summary/unfinished.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A metric of the ensemble, which is declared at its first value. */
struct ensemble_metric {
    const char *name, *unit;
    uint32_t number;
};

static inline void add_value(struct profile *regions, uint32_t node, struct ensemble_metric *metric,
                             profile_number value) {
    if (isnan(value))
        return;
    if (metric->number == PROFILE_NONE)
        metric->number = profile_metric(regions, metric->name, metric->unit);
    profile_add_value(regions, node, metric->number, regions->size - 1, value);
}

/* The sum or the average that summary_spread gives. Leaving out its other statistics saves a tenth
 * of the time that many runs take to compare. */
static inline profile_number value_of(const struct summary *summary, uint32_t node, uint32_t metric,
                                      bool average) {
    const struct profile_cell *cell = profile_find_cell(summary->profile, node, metric);
    if (summary->rank != PROFILE_NONE || !cell || !cell->ranks)
        return summary_spread(summary, node, metric).sum;

    uint32_t ranks = cell->ranks > summary->ranks ? cell->ranks : summary->ranks;
    return average ? cell->sum / ranks : cell->sum;
}

static bool is_kept_already(const char *const *metrics, uint32_t index) {
    const char *name = metrics[index];
    for (uint32_t i = 0; i < index; i++) {
        if (strcmp(metrics[i], name) == 0)
            return true;
    }

    return strcmp(name, METRIC_TIME) == 0 || strcmp(name, METRIC_SELF) == 0 ||
           strcmp(name, METRIC_CALLS) == 0 || strcmp(name, METRIC_TIME_ERROR) == 0;
}

static void add_extras(struct profile *regions, uint32_t match, const struct summary *summary,
                       uint32_t node, const char *const *metrics, uint32_t metric_count) {
    for (uint32_t i = 0; i < metric_count; i++) {
        if (!is_kept_already(metrics, i))
            add_value(regions, match, &(struct ensemble_metric){metrics[i], "", PROFILE_NONE},
                      extra_value(summary, node, extra_find(summary->profile, metrics[i])));
    }
}

static bool add_regions(struct profile *regions, const struct summary *summary,
                        const char *const *metrics, uint32_t metric_count) {
    const struct profile *profile = summary->profile;
    uint32_t *matches = calloc(profile->nodes.count, sizeof *matches);
    if (!matches)
        return false;

    struct ensemble_metric time = {METRIC_TIME, "ns", PROFILE_NONE};
    struct ensemble_metric self = {METRIC_SELF, "ns", PROFILE_NONE};
    struct ensemble_metric calls = {METRIC_CALLS, "count", PROFILE_NONE};
    struct ensemble_metric error = {METRIC_TIME_ERROR, "ns", PROFILE_NONE};

    matches[PROFILE_ROOT] = PROFILE_ROOT;
    add_extras(regions, PROFILE_ROOT, summary, PROFILE_ROOT, metrics, metric_count);

    for (uint32_t node = profile_walk(profile, PROFILE_ROOT, PROFILE_ROOT); node != PROFILE_NONE;
         node = profile_walk(profile, PROFILE_ROOT, node)) {
        const struct profile_node *at = &profile->nodes.items[node];
        uint32_t match = profile_node(regions, matches[at->parent], at->attribute, at->name);
        matches[node] = match;

        add_value(regions, match, &time, value_of(summary, node, summary->time_metric, true));
        add_value(regions, match, &self, value_of(summary, node, summary->self_metric, true));
        add_value(regions, match, &calls, value_of(summary, node, summary->calls_metric, false));
        add_value(regions, match, &error, summary_error_ns(summary, node));
        add_extras(regions, match, summary, node, metrics, metric_count);
    }

    free(matches);
    return !regions->failed;
}

bool ensemble_add(struct ensemble *ensemble, const char *name, bool running,
                  const struct summary *summary, const char *const *metrics,
                  uint32_t metric_count) {
    if (!ensemble->regions)
        ensemble->regions = profile_new();

    struct profile *regions = ensemble->regions;
    struct ensemble_run *run = regions ? ARRAY_ADD(ensemble->runs) : NULL;
    if (!run)
        return false;

    const struct traffic *traffic = traffic_at(&summary->traffic, PROFILE_ROOT);
    *run = (struct ensemble_run){
        .name = profile_string(regions, name),
        .size = summary->profile->size,
        .warnings = summary->profile->warnings.count,
        .native = summary->profile->native,
        .complete = run_is_complete(summary->profile),
        .running = running,
        .time_ns = summary->time.avg,
        .sent_bytes = summary->traffic.measured[TRAFFIC_P2P] ? traffic_sent(traffic) : NAN,
        .mpi_share = summary->mpi_share,
        .efficiency = summary->efficiency,
    };

    regions->size = ensemble->runs.count;
    regions->has_rank_values = false;
    profile_add_rank(regions, &(struct profile_rank){.rank = regions->size - 1,
                                                     .host = "",
                                                     .run_ns = spread_count(run->time_ns),
                                                     .mpi_ns = PROFILE_UNMEASURED});
    return add_regions(regions, summary, metrics, metric_count);
}

void ensemble_free(struct ensemble *ensemble) {
    free(ensemble->runs.items);
    profile_free(ensemble->regions);
    *ensemble = (struct ensemble){0};
}

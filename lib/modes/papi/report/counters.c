#include "modes/papi/report/counters.h"

#include "base/file.h"
#include "modes/papi/names.h"

#include <math.h>
#include <string.h>
#include <strings.h>

const struct counter_rate counter_rates[] = {
    {"instructions_per_cycle", "IPC", "PAPI_TOT_INS", "PAPI_TOT_CYC", false},
    {"flops_per_cycle", "Flop/cycle", "PAPI_FP_OPS", "PAPI_TOT_CYC", false},
    {"double_flops_per_cycle", "DP flop/cycle", "PAPI_DP_OPS", "PAPI_TOT_CYC", false},
    {"l1_misses_per_instruction", "L1 miss/ins", "PAPI_L1_TCM", "PAPI_TOT_INS", false},
    {"l1_data_misses_per_instruction", "L1D miss/ins", "PAPI_L1_DCM", "PAPI_TOT_INS", false},
    {"l2_misses_per_instruction", "L2 miss/ins", "PAPI_L2_TCM", "PAPI_TOT_INS", false},
    {"l3_misses_per_instruction", "L3 miss/ins", "PAPI_L3_TCM", "PAPI_TOT_INS", false},
    {"l1_data_miss_ratio", "L1D missed", "PAPI_L1_DCM", "PAPI_L1_DCA", true},
    {"l2_miss_ratio", "L2 missed", "PAPI_L2_TCM", "PAPI_L2_TCA", true},
    {"l3_miss_ratio", "L3 missed", "PAPI_L3_TCM", "PAPI_L3_TCA", true},
    {"branch_miss_ratio", "Mispredicted", "PAPI_BR_MSP", "PAPI_BR_INS", true},
    {0}};

static const char *after_prefix(const char *metric) {
    return has_prefix(metric, COUNTER_PREFIX) ? metric + strlen(COUNTER_PREFIX) : NULL;
}

const char *counters_event(const struct profile *profile, uint32_t metric) {
    const char *name = profile->metrics.items[metric].name;
    return profile->native && !path_has_suffix(name, ".self") ? after_prefix(name) : NULL;
}

/* Users may spell an event in any letter case. */
profile_number counters_sum(const struct summary *summary, uint32_t node, const char *event,
                            bool self) {
    const struct profile_node *at = &summary->profile->nodes.items[node];
    size_t length = strlen(event);
    for (uint32_t i = 0; i < at->cells.count; i++) {
        uint32_t metric = at->cells.items[i].metric;
        const char *name = after_prefix(summary->profile->metrics.items[metric].name);
        if (!name || strncasecmp(name, event, length) != 0 ||
            strcmp(name + length, self ? ".self" : "") != 0)
            continue;

        struct spread counts = summary_measured(summary, node, metric);
        return counts.ranks ? counts.sum : NAN;
    }

    return NAN;
}

bool counters_scaled(const struct profile *profile) {
    for (uint32_t i = 0; i < profile->rank_facts.count; i++) {
        if (strcmp(profile->rank_facts.items[i].name, FACT_SCALED) == 0)
            return true;
    }
    return false;
}

double counters_rate(const struct summary *summary, uint32_t node,
                     const struct counter_rate *rate) {
    profile_number whole = counters_sum(summary, node, rate->whole, false);
    return whole > 0 ? (double)(counters_sum(summary, node, rate->part, false) / whole) : NAN;
}

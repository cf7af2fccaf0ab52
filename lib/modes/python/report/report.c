/* What finding each MPI call's Python line costs, for the finding about ranktap's own overhead. */
#include "profile/stacks.h"
#include "profile/user_code.h"
#include "tools/report/findings/diagnosis.h"
#include "tools/report/mode.h"

#include <math.h>

static bool has_python(const struct profile *profile, uint32_t functions) {
    const struct profile_node *nodes = profile->nodes.items;
    for (uint32_t row = nodes[functions].first_child; row != PROFILE_NONE;
         row = nodes[row].next_sibling) {
        if (strcmp(nodes[row].attribute, MODULE_PYTHON) == 0)
            return true;
    }

    return false;
}

/* What finding a call's Python line costs depends on the thread and the script, so it is taken from
 * the samples that fell in ranktap. 0 if there are none, or there is no Python. */
static double python_call_ns(const struct diagnosis *diagnosis) {
    /* With few calls, a chance sample would otherwise make each look costly. */
    enum { MOST_NS = 20000 };
    const struct profile *profile = diagnosis->profile;
    uint32_t functions = profile_find_table(profile, TABLE_SAMPLED);
    if (functions == PROFILE_NONE || !has_python(profile, functions))
        return 0;

    profile_number calls = 0;
    for (uint32_t node = PROFILE_ROOT; node != PROFILE_NONE;
         node = profile_walk(profile, PROFILE_ROOT, node)) {
        if (profile_is_mpi(profile, node))
            calls += spread_or_zero(diagnosis_calls(diagnosis, node).avg);
    }

    uint32_t row = profile_find_node(profile, functions, ROW_RANKTAP);
    if (row == PROFILE_NONE || !(calls > 0))
        return 0;

    uint32_t metric = profile_find_metric(profile, METRIC_SAMPLED_SELF);
    profile_number ns = spread_or_zero(summary_spread(diagnosis->summary, row, metric).avg);
    return fmin(MOST_NS, (double)(ns / calls));
}

static struct call_price price_call(const struct diagnosis *diagnosis) {
    if (profile_find_table(diagnosis->profile, TABLE_CALLSITES) == PROFILE_NONE)
        return (struct call_price){0};

    return (struct call_price){python_call_ns(diagnosis),
                               "Trust the counts more than the times. Add mpi.callsites=false to "
                               "time it without finding each call's Python line"};
}

const struct report_mode python_report = {.name = "python", .order = 90, .price_call = price_call};

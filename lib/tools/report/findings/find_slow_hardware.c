/* Findings about one rank or node that is slower than the others in everything. */
#include "tools/report/findings/diagnosis.h"

#include <math.h>

static const struct finding_kind slow_rank_finding = {"slow_rank", "One slow rank"};
static const struct finding_kind slow_node_finding = {"slow_node", "One slow node"};

static profile_number others_average(const struct diagnosis *diagnosis, struct spread work) {
    return (work.sum - work.max) / (diagnosis->summary->ranks - 1);
}

/* Whether the rank is slower, by much the same factor, in each of three or more large regions. */
static bool is_slow_throughout(const struct diagnosis *diagnosis, const struct rank_set *slow) {
    const struct summary *summary = diagnosis->summary;
    profile_number lowest = INFINITY, highest = 0;
    uint32_t count = 0;

    for (uint32_t node = 0; node != PROFILE_NONE;
         node = profile_walk(diagnosis->profile, PROFILE_ROOT, node)) {
        struct spread self = summary_spread(summary, node, summary->self_metric);
        if (diagnosis->roles[node] != ROLES || !(self.avg >= summary->compute_time.avg / 20))
            continue;

        struct spread calls = diagnosis_calls(diagnosis, node);
        if (!rank_set_has(slow, self.max_rank) || calls.max > calls.min)
            return false;

        lowest = fminl(lowest, self.max / others_average(diagnosis, self));
        highest = fmaxl(highest, self.max / others_average(diagnosis, self));
        count++;
    }

    return count >= 3 && highest <= 1.25L * lowest;
}

/* The host whose ranks, two or more, are exactly the slow ones and at most a third of the job. */
static const char *slow_host(const struct profile *profile, const struct rank_set *slow) {
    if (slow->count < 2 || slow->count > profile->size / 3)
        return NULL;

    const char *host = NULL; /* A profile's equal strings share one address. */
    for (uint32_t i = 0; !host && i < profile->ranks.count; i++) {
        if (rank_set_has(slow, profile->ranks.items[i].rank))
            host = profile->ranks.items[i].host;
    }

    for (uint32_t i = 0; i < profile->ranks.count; i++) {
        const struct profile_rank *rank = &profile->ranks.items[i];
        if ((rank->host == host) != rank_set_has(slow, rank->rank))
            return NULL;
    }

    return host;
}

static void describe_slow_hardware(const struct diagnosis *diagnosis, struct finding *finding,
                                   const char *host) {
    struct spread work = diagnosis->summary->compute_time;
    if (host)
        evidence_add(finding,
                     "All of {name} ({ranks}), and no other node, is slow: up to {time} outside "
                     "MPI, against an average of {time}.",
                     host, (double)work.max, (double)work.avg);
    else
        evidence_add(finding,
                     "{Ranks} computes for {factor} times as long as the others. It is slower in "
                     "every large region, for the same number of visits.",
                     (double)(work.max / others_average(diagnosis, work)));
}

bool find_slow_hardware(struct diagnosis *diagnosis, const struct rank_set *slow) {
    struct spread work = diagnosis->summary->compute_time;
    profile_number excess_ns = spread_or_zero(work.max - work.avg);
    if (excess_ns < diagnosis->jitter_ns)
        return false;

    const char *host = slow_host(diagnosis->profile, slow), *advice;
    const struct finding_kind *kind;
    if (host) {
        kind = &slow_node_finding;
        advice = "Run again without that node. If the same ranks stay slow, they have more work";
    } else if (slow->count == 1 && is_slow_throughout(diagnosis, slow)) {
        kind = &slow_rank_finding;
        advice =
            "Check whether it holds more data; if not, whether its core is shared or throttled";
    } else {
        return false;
    }

    profile_number saving_ns = fminl(excess_ns, diagnosis->idle_ns - diagnosis->explained_ns);
    struct finding *finding = diagnosis_report(diagnosis, kind, PROFILE_ROOT, saving_ns, advice);
    if (!finding)
        return false;

    diagnosis_explain(diagnosis, finding->saving_ns);
    rank_set_add_all(&finding->ranks, slow);
    describe_slow_hardware(diagnosis, finding, host);
    return true;
}

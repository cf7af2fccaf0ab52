#include "modes/placement/report/findings.h"

#include "modes/placement/names.h"
#include "modes/placement/report/problems.h"

#include <math.h>
#include <stdlib.h>

static const struct finding_kind placement_finding = {"placement", "Bad placement"};

/* Shares of the run, averaged over some ranks. NaN if they are not known. */
struct queueing {
    double queued; /* Spent in the queue for a CPU. */
    /* Of that, what cost time. A rank that often sleeps may have queued only while it spun in MPI,
     * which costs nothing. */
    double lost;
};

/* Of these ranks, or of all if NULL. */
static struct queueing queueing_of(const struct profile *profile, const struct rank_set *ranks) {
    double queued = 0, lost = 0, count = 0;
    for (uint32_t i = 0; i < profile->ranks.count; i++) {
        const struct profile_rank *rank = &profile->ranks.items[i];
        const char *fact = profile_rank_fact(profile, rank->rank, FACT_SCHEDULE);
        if (!fact || (ranks && !rank_set_has(ranks, rank->rank)))
            continue;

        char *rest;
        double ran = strtod(fact, &rest) / 100, waited = strtod(rest, NULL) / 100;
        double in_mpi = (double)rank->mpi_ns / (double)rank->run_ns;
        bool seldom_sleeps = ran + waited >= 0.9;

        queued += waited;
        lost += seldom_sleeps ? waited : fmax(0, waited - in_mpi);
        count++;
    }

    return (struct queueing){queued / count, lost / count};
}

static void report_shared_cores(struct diagnosis *diagnosis,
                                const struct placement_problem *problem, bool of_all_ranks) {
    struct queueing shares = queueing_of(diagnosis->profile, &problem->ranks);
    diagnosis->crowded |= !(shares.queued < 0.01);
    if (isnan(shares.lost))
        return;

    double most_lost = 1 - 1 / problem->oversubscription;
    profile_number ns = diagnosis->findings->run_ns * fmin(shares.lost, most_lost);
    diagnosis->jitter_ns = fmaxl(diagnosis->jitter_ns, ns / 5);
    if (of_all_ranks != (problem->ranks.count >= diagnosis->summary->ranks))
        return;

    ns -= diagnosis->explained_ns;
    struct finding *finding =
        diagnosis_report(diagnosis, &placement_finding, PROFILE_ROOT, ns, problem->advice);
    if (!finding)
        return;

    diagnosis_explain(diagnosis, ns);
    rank_set_add_all(&finding->ranks, &problem->ranks);
    evidence_add(finding, "{name}. They queued for a CPU for {share} of the run.",
                 text_string(&problem->text), shares.queued);
}

/* What unbound ranks or distant memory cost cannot be estimated, so they make no finding. */
static void find_shared_cores(struct diagnosis *diagnosis, bool of_all_ranks) {
    struct placement placement;
    diagnosis->failed |= !placement_build(&placement, diagnosis->profile);

    for (uint32_t i = 0; i < placement.problems.count; i++) {
        if (placement.problems.items[i].oversubscription > 1)
            report_shared_cores(diagnosis, &placement.problems.items[i], of_all_ranks);
    }

    placement_free(&placement);
}

/* A rank that shares its CPU with another job only seems to have more work than the rest. */
static void allow_for_other_jobs(struct diagnosis *diagnosis) {
    struct spread work = diagnosis->summary->compute_time;
    if (work.max_rank == PROFILE_NONE)
        return;

    struct rank_set slowest = {0};
    rank_set_add(&slowest, work.max_rank, work.max_rank);
    double own = queueing_of(diagnosis->profile, &slowest).lost;
    diagnosis->failed |= slowest.failed;
    rank_set_free(&slowest);

    double usual = queueing_of(diagnosis->profile, NULL).lost;
    profile_number ns = work.max * (own - usual) / (1 - usual);
    if (ns >= diagnosis->least_ns) {
        diagnosis->jitter_ns = ns;
        diagnosis->crowded = true;
    }
}

void find_some_sharing_cores(struct diagnosis *diagnosis) {
    find_shared_cores(diagnosis, false);
    if (!diagnosis->crowded)
        allow_for_other_jobs(diagnosis);
}

void find_all_sharing_cores(struct diagnosis *diagnosis) {
    find_shared_cores(diagnosis, true);

    /* Other jobs may hold the cores too. That is no finding, but it does make ranks wait. */
    double queued = queueing_of(diagnosis->profile, NULL).queued;
    diagnosis_explain(diagnosis, spread_or_zero(queued) * diagnosis->findings->run_ns);
    diagnosis->crowded |= queued >= 0.2;
}

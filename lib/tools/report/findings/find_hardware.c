/* Findings from the placement and top-down plug-ins. */
#include "tools/report/findings/diagnosis.h"

#include "modes/papi/report/topdown.h"
#include "modes/placement/names.h"
#include "modes/placement/report/placement.h"

#include <math.h>
#include <stdlib.h>

static const struct finding_kind placement_finding = {"placement", "Bad placement"};
static const struct finding_kind top_down_finding = {"top_down", "Processor bottleneck"};

/* The share of the run that these ranks, or all if NULL, lost in the queue for a CPU; NaN if it is
 * not known. Ranks that often sleep may have queued only while they spun in MPI, which costs
 * nothing. */
static double share_queued(const struct diagnosis *diagnosis, const struct rank_set *ranks,
                           double *queued) {
    const struct profile *profile = diagnosis->profile;
    double lost = 0, count = 0;
    for (uint32_t i = 0; i < profile->ranks.count; i++) {
        const struct profile_rank *rank = &profile->ranks.items[i];
        const char *fact = profile_rank_fact(profile, rank->rank, FACT_SCHEDULE);
        if (!fact || (ranks && !rank_set_has(ranks, rank->rank)))
            continue;

        char *rest;
        double ran = strtod(fact, &rest) / 100, waited = strtod(rest, NULL) / 100;
        double in_mpi = (double)rank->mpi_ns / (double)rank->run_ns;

        lost += ran + waited >= 0.9 ? waited : fmax(0, waited - in_mpi);
        *queued += waited;
        count++;
    }

    *queued /= count;
    return lost / count;
}

/* Where only some ranks share cores, that explains why they are slow. Where all do, it does not,
 * so it gets what is left after uneven work. */
static void report_shared_cores(struct diagnosis *diagnosis,
                                const struct placement_problem *problem, bool after_balance) {
    double queued = 0, lost = share_queued(diagnosis, &problem->ranks, &queued);
    diagnosis->crowded |= !(queued < 0.01);
    if (isnan(lost))
        return;

    profile_number ns = diagnosis->findings->run_ns * fmin(lost, 1 - 1 / problem->oversubscription);
    diagnosis->jitter_ns = fmaxl(diagnosis->jitter_ns, ns / 5);
    if (after_balance != (problem->ranks.count >= diagnosis->summary->ranks))
        return;

    ns -= diagnosis->explained_ns;
    struct finding *finding =
        diagnosis_report(diagnosis, &placement_finding, PROFILE_ROOT, ns, problem->advice);
    if (!finding)
        return;

    diagnosis_explain(diagnosis, ns);
    rank_set_add_all(&finding->ranks, &problem->ranks);
    evidence_add(finding, "{name}. They queued for a CPU for {share} of the run.",
                 text_string(&problem->text), queued);
}

/* What unbound ranks or distant memory cost cannot be estimated, so they make no finding. */
static void find_shared_cores(struct diagnosis *diagnosis, bool after_balance) {
    struct placement placement;
    diagnosis->failed |= !placement_build(&placement, diagnosis->profile);

    for (uint32_t i = 0; i < placement.problems.count; i++) {
        if (placement.problems.items[i].oversubscription > 1)
            report_shared_cores(diagnosis, &placement.problems.items[i], after_balance);
    }

    placement_free(&placement);
}

/* A rank whose CPU another job takes turns on seems to have more work than the rest. */
static void excuse_slowest_rank(struct diagnosis *diagnosis) {
    struct spread work = diagnosis->summary->compute_time;
    struct rank_set slowest = {0};
    if (work.max_rank == PROFILE_NONE)
        return;

    rank_set_add(&slowest, work.max_rank, work.max_rank);
    double own = share_queued(diagnosis, &slowest, &(double){0});
    double usual = share_queued(diagnosis, NULL, &(double){0});
    profile_number ns = work.max * (own - usual) / (1 - usual);

    diagnosis->failed |= slowest.failed;
    rank_set_free(&slowest);
    if (ns >= diagnosis->least_ns) {
        diagnosis->jitter_ns = ns;
        diagnosis->crowded = true;
    }
}

void find_some_sharing_cores(struct diagnosis *diagnosis) {
    find_shared_cores(diagnosis, false);
    if (!diagnosis->crowded)
        excuse_slowest_rank(diagnosis);
}

void find_all_sharing_cores(struct diagnosis *diagnosis) {
    find_shared_cores(diagnosis, true);
    /* Other jobs may hold the cores too. That is no finding, but it does make ranks wait. */
    double queued = 0;
    share_queued(diagnosis, NULL, &queued);
    diagnosis_explain(diagnosis, spread_or_zero(queued) * diagnosis->findings->run_ns);
    diagnosis->crowded |= queued >= 0.2;
}

/* A fix is taken to win back half of the slots, in a region that loses many. */
static void report_bottleneck(struct diagnosis *diagnosis, uint32_t node) {
    const struct summary *summary = diagnosis->summary;
    struct topdown topdown;
    if (!topdown_at(&topdown, summary, node, true) || topdown.bottleneck == TOPDOWN_RETIRING)
        return;

    double lost = topdown.shares[topdown.bottleneck];
    profile_number ns = summary_spread(summary, node, summary->self_metric).avg;
    struct finding *finding = lost >= 0.4 ? diagnosis_report(diagnosis, &top_down_finding, node,
                                                             ns * lost / 2, topdown.advice)
                                          : NULL;
    if (finding)
        evidence_add(
            finding,
            "Its own code takes {time} a rank. Top-down: {name} {share}, retiring {share}.",
            (double)ns, topdown.verdict, lost, topdown.shares[TOPDOWN_RETIRING]);
}

void find_bottlenecks(struct diagnosis *diagnosis) {
    /* Untimed MPI calls would add their spinning to the regions' counts. */
    if (diagnosis->profile->size > 1 && isnan(diagnosis->summary->mpi_share))
        return;

    for (uint32_t node = PROFILE_ROOT; node != PROFILE_NONE;
         node = profile_walk(diagnosis->profile, PROFILE_ROOT, node)) {
        if (diagnosis->roles[node] == ROLES)
            report_bottleneck(diagnosis, node);
    }
}

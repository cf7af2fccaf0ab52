/* Findings from the placement and top-down plug-ins. */
#include "tools/report/findings/inquiry.h"

#include "modes/papi/report/topdown.h"
#include "modes/placement/names.h"
#include "modes/placement/report/placement.h"

#include <math.h>
#include <stdlib.h>

/* The share of the run that these ranks, or all if NULL, lost in the queue for a CPU; NaN if it is
 * not known. Ranks that often sleep may have queued only while they spun in MPI, which costs
 * nothing. */
static double share_queued(const struct inquiry *inquiry, const struct rank_set *ranks,
                           double *queued) {
    const struct profile *profile = inquiry->profile;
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
static void report_shared_cores(struct inquiry *inquiry, const struct placement_problem *problem,
                                bool after_balance) {
    double queued = 0, lost = share_queued(inquiry, &problem->ranks, &queued);
    inquiry->crowded |= !(queued < 0.01);
    if (isnan(lost))
        return;

    profile_number ns = inquiry->findings->run_ns * fmin(lost, 1 - 1 / problem->oversubscription);
    inquiry->jitter_ns = fmaxl(inquiry->jitter_ns, ns / 5);
    if (after_balance != (problem->ranks.count >= inquiry->summary->ranks))
        return;

    ns -= inquiry->explained_ns;
    struct finding *finding =
        inquiry_report(inquiry, FINDING_PLACEMENT, PROFILE_ROOT, ns, problem->advice);
    if (!finding)
        return;

    inquiry_explain(inquiry, ns);
    rank_set_add_all(&finding->ranks, &problem->ranks);
    finding_say(finding, "{name}. They queued for a CPU for {share} of the run.",
                text_string(&problem->text), queued);
}

/* What unbound ranks or distant memory cost cannot be estimated, so they make no finding. */
static void find_shared_cores(struct inquiry *inquiry, bool after_balance) {
    struct placement placement;
    inquiry->failed |= !placement_build(&placement, inquiry->profile);

    for (uint32_t i = 0; i < placement.problems.count; i++) {
        if (placement.problems.items[i].oversubscription > 1)
            report_shared_cores(inquiry, &placement.problems.items[i], after_balance);
    }

    placement_free(&placement);
}

/* A rank whose CPU another job takes turns on seems to have more work than the rest. */
static void excuse_slowest_rank(struct inquiry *inquiry) {
    struct spread work = inquiry->summary->compute_time;
    struct rank_set slowest = {0};
    if (work.max_rank == PROFILE_NONE)
        return;

    rank_set_add(&slowest, work.max_rank, work.max_rank);
    double own = share_queued(inquiry, &slowest, &(double){0});
    double usual = share_queued(inquiry, NULL, &(double){0});
    profile_number ns = work.max * (own - usual) / (1 - usual);

    inquiry->failed |= slowest.failed;
    rank_set_free(&slowest);
    if (ns >= inquiry->least_ns) {
        inquiry->jitter_ns = ns;
        inquiry->crowded = true;
    }
}

void find_some_sharing_cores(struct inquiry *inquiry) {
    find_shared_cores(inquiry, false);
    if (!inquiry->crowded)
        excuse_slowest_rank(inquiry);
}

void find_all_sharing_cores(struct inquiry *inquiry) {
    find_shared_cores(inquiry, true);
    /* Other jobs may hold the cores too. That is no finding, but it does make ranks wait. */
    double queued = 0;
    share_queued(inquiry, NULL, &queued);
    inquiry_explain(inquiry, spread_or_zero(queued) * inquiry->findings->run_ns);
    inquiry->crowded |= queued >= 0.2;
}

/* A fix is taken to win back half of the slots, in a region that loses many. */
static void report_bottleneck(struct inquiry *inquiry, uint32_t node) {
    const struct summary *summary = inquiry->summary;
    struct topdown topdown;
    if (!topdown_at(&topdown, summary, node, true) || topdown.bottleneck == TOPDOWN_RETIRING)
        return;

    double lost = topdown.shares[topdown.bottleneck];
    profile_number ns = summary_spread(summary, node, summary->self_metric).avg;
    struct finding *finding =
        lost >= 0.4 ? inquiry_report(inquiry, FINDING_TOP_DOWN, node, ns * lost / 2, topdown.advice)
                    : NULL;
    if (finding)
        finding_say(finding,
                    "Its own code takes {time} a rank. Top-down: {name} {share}, retiring {share}.",
                    (double)ns, topdown.verdict, lost, topdown.shares[TOPDOWN_RETIRING]);
}

void find_bottlenecks(struct inquiry *inquiry) {
    /* Untimed MPI calls would add their spinning to the regions' counts. */
    if (inquiry->profile->size > 1 && isnan(inquiry->summary->mpi_share))
        return;

    for (uint32_t node = PROFILE_ROOT; node != PROFILE_NONE;
         node = profile_walk(inquiry->profile, PROFILE_ROOT, node)) {
        if (inquiry->roles[node] == ROLES)
            report_bottleneck(inquiry, node);
    }
}

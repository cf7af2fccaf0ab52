#include "modes/placement/report/findings.h"

#include "modes/placement/names.h"
#include "modes/placement/report/problems.h"
#include "profile/stacks.h"
#include "profile/usage.h"
#include "summary/waiting.h"

#include <math.h>
#include <stdlib.h>

static const struct finding_kind placement_finding = {"placement", "Bad placement"};
static const struct finding_kind contention_finding = {"cpu_contention", "CPU contention"};

/* Daemons and helper threads take a few percent of any rank's CPU. */
static const double LEAST_CONTENTION = 0.1;

/* Shares of the run, averaged over some ranks. NaN if they are not known. */
struct queueing {
    double queued; /* Spent in the queue for a CPU. */
    /* Of that, what cost time. A rank that often sleeps may have queued only while it spun in MPI,
     * which costs nothing. */
    double lost;
};

static struct queueing queueing_of_rank(const struct profile *profile,
                                        const struct profile_rank *rank) {
    const char *fact = profile_rank_fact(profile, rank->rank, FACT_SCHEDULE);
    if (!fact)
        return (struct queueing){NAN, NAN};

    char *rest;
    double ran = (double)strtol(fact, &rest, 10) / 100;
    double queued = fmin(fmax((double)strtol(rest, NULL, 10) / 100, 0), 1);
    double in_mpi = (double)rank->mpi_ns / (double)rank->run_ns;
    bool seldom_sleeps = ran + queued >= 0.9;
    return (struct queueing){queued, seldom_sleeps ? queued : fmax(0, queued - in_mpi)};
}

/* Of these ranks, or of all if NULL. */
static struct queueing queueing_of(const struct profile *profile, const struct rank_set *ranks) {
    double queued = 0, lost = 0, count = 0;
    for (uint32_t i = 0; i < profile->ranks.count; i++) {
        const struct profile_rank *rank = &profile->ranks.items[i];
        if (ranks && !rank_set_has(ranks, rank->rank))
            continue;

        struct queueing shares = queueing_of_rank(profile, rank);
        if (isnan(shares.queued))
            continue;

        queued += shares.queued;
        lost += shares.lost;
        count++;
    }

    return (struct queueing){queued / count, lost / count};
}

void add_queueing_to_account(struct account *account, const struct summary *summary) {
    struct rank_set in_view = {0};
    if (summary->rank != PROFILE_NONE)
        rank_set_add(&in_view, summary->rank, summary->rank);

    double queued =
        queueing_of(summary->profile, summary->rank == PROFILE_NONE ? NULL : &in_view).queued;
    account_add_queueing(account, summary, queued, summary->mpi_share);
    rank_set_free(&in_view);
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

/* The share of the run for which the job's own ranks and threads make a rank queue. */
static double own_queueing(const struct placement *placement, uint32_t rank) {
    double share = 0;
    for (uint32_t i = 0; i < placement->problems.count; i++) {
        const struct placement_problem *problem = &placement->problems.items[i];
        if (problem->oversubscription > 1 && rank_set_has(&problem->ranks, rank))
            share = fmax(share, 1 - 1 / problem->oversubscription);
    }

    return share;
}

/* The ranks that queue for more than their placement explains. */
struct contention {
    struct rank_set ranks;
    double all_run;                 /* The share of the run in which none of them is held up. */
    profile_number longest_work_ns; /* Of any rank, had it not been held up. */
    double worst_queued;
    const struct profile_rank *worst;
};

static struct contention measure_contention(const struct profile *profile,
                                            const struct placement *placement) {
    struct contention contention = {.all_run = 1};

    for (uint32_t i = 0; i < profile->ranks.count; i++) {
        const struct profile_rank *rank = &profile->ranks.items[i];
        struct queueing shares = queueing_of_rank(profile, rank);
        double lost = shares.lost - own_queueing(placement, rank->rank);
        if (!(lost >= LEAST_CONTENTION))
            lost = 0;

        profile_number work_ns = rank->run_ns > rank->mpi_ns ? rank->run_ns - rank->mpi_ns : 0;
        contention.longest_work_ns = fmaxl(contention.longest_work_ns, work_ns * (1 - lost));
        if (lost == 0)
            continue;

        contention.all_run *= 1 - lost;
        rank_set_add(&contention.ranks, rank->rank, rank->rank);
        if (shares.queued > contention.worst_queued) {
            contention.worst_queued = shares.queued;
            contention.worst = rank;
        }
    }

    return contention;
}

/* While one rank is held up, the others soon wait for it. But the run cannot get shorter than its
 * longest work and the transfers. Without MPI times, only the worst rank's own loss is known. */
static profile_number saving_of(const struct diagnosis *diagnosis,
                                const struct contention *contention) {
    profile_number run_ns = diagnosis->findings->run_ns;
    if (isnan(diagnosis->summary->mpi_share))
        return run_ns * fmin(contention->worst_queued, 1 - contention->all_run);

    profile_number transfer_ns = waiting_of_run(diagnosis->summary).transfer_ns;
    return fminl(run_ns * (1 - contention->all_run),
                 run_ns - contention->longest_work_ns - transfer_ns * contention->all_run);
}

/* Whether a rank has one CPU, and its process used that nearly all the time, queueing or not. */
static bool fills_its_only_cpu(const struct profile *profile, const struct profile_rank *rank,
                               double queued) {
    const char *binding = profile_rank_fact(profile, rank->rank, FACT_CPUS);
    struct cpus cpus = {0};
    cpus_parse(&cpus, binding ? binding : "");

    uint32_t usage = profile_find_table(profile, TABLE_USAGE);
    profile_number cpu_ns = spread_of_metric(profile, usage, METRIC_CPU, rank->rank).sum;
    profile_number watched_ns = spread_of_metric(profile, usage, METRIC_WATCHED, rank->rank).sum;
    return cpus_count(&cpus) == 1 && cpu_ns > (1 - queued / 3) * watched_ns;
}

static void describe_contention(const struct diagnosis *diagnosis, struct finding *finding,
                                const struct contention *contention) {
    rank_set_add_all(&finding->ranks, &contention->ranks);
    evidence_add(finding, "{Ranks} queued for a CPU for {share} of the run",
                 queueing_of(diagnosis->profile, &contention->ranks).queued);

    if (contention->ranks.count > 1)
        evidence_add(finding, " (rank {count} on {name} for {share})",
                     (double)contention->worst->rank, contention->worst->host,
                     contention->worst_queued);
    else
        evidence_add(finding, ", on {name}", contention->worst->host);

    if (!fills_its_only_cpu(diagnosis->profile, contention->worst, contention->worst_queued)) {
        evidence_add(finding, ". Other processes probably held the cores.");
        return;
    }

    evidence_add(finding, ". Other threads of the rank held its only core: those of MPI or of the "
                          "CUDA options, or some of yours that have ended.");
    text_truncate(&finding->advice, 0);
    text_add(&finding->advice, "Give each rank a second core, as with srun --cpus-per-task=2.");
}

static void find_contention(struct diagnosis *diagnosis) {
    struct placement placement;
    diagnosis->failed |= !placement_build(&placement, diagnosis->profile);
    struct contention contention = measure_contention(diagnosis->profile, &placement);
    placement_free(&placement);

    struct finding *finding = NULL;
    if (contention.worst)
        finding = diagnosis_report(diagnosis, &contention_finding, PROFILE_ROOT,
                                   saving_of(diagnosis, &contention),
                                   "Look with top for what else runs there. Ask for whole nodes, "
                                   "as with srun --exclusive, "
                                   "and check for a CPU quota");

    if (finding) {
        describe_contention(diagnosis, finding, &contention);
        diagnosis_explain(diagnosis, finding->saving_ns);
    }

    diagnosis->failed |= contention.ranks.failed;
    rank_set_free(&contention.ranks);
}

void find_all_sharing_cores(struct diagnosis *diagnosis) {
    find_shared_cores(diagnosis, true);

    profile_number explained_before_ns = diagnosis->explained_ns;
    find_contention(diagnosis);

    /* Queueing that is too little for a finding makes ranks wait all the same. */
    double queued = queueing_of(diagnosis->profile, NULL).queued;
    diagnosis_explain(diagnosis, spread_or_zero(queued) * diagnosis->findings->run_ns -
                                     (diagnosis->explained_ns - explained_before_ns));
    diagnosis->crowded |= queued >= CROWDED_QUEUEING;
}

/* Output that no file got has gone to the launcher. */
static bool ranks_print_much(const struct diagnosis *diagnosis) {
    const double least_share = 0.01, most_bytes_per_ns = 0.001;
    const struct summary *summary = diagnosis->summary;
    uint32_t stacks = profile_find_table(summary->profile, TABLE_USER_STACKS);
    profile_number ns = summary_total(summary, stacks, METRIC_SAMPLED_FILES);

    return diagnosis->file_output.is_known &&
           ns > least_share * summary->ranks * diagnosis->findings->run_ns &&
           diagnosis->file_ns < ns / 10 && diagnosis->file_output.bytes < most_bytes_per_ns * ns;
}

void blame_contention_on_printing(struct diagnosis *diagnosis) {
    for (uint32_t i = 0; i < diagnosis->findings->all.count; i++) {
        struct finding *finding = &diagnosis->findings->all.items[i];
        if (finding->kind != &contention_finding || !ranks_print_much(diagnosis))
            continue;

        evidence_add(finding, " The ranks print much, and mpiexec needs a core to pass that on.");
        text_add(&finding->advice, " If it is mpiexec, print less, or write to a file.");
    }
}

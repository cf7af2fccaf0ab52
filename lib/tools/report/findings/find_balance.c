/* Findings about ranks that compute for longer than others. */
#include "tools/report/findings/diagnosis.h"

#include "tools/report/mode.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A region's work is its time outside MPI. Its excess is the slowest rank's work less the mean. */
struct region {
    struct spread work;
    profile_number beneath_ns;   /* Of the excess, what belongs to regions beneath it. */
    profile_number unclaimed_ns; /* Of the excess, what no finding has claimed yet. */
    /* Itself or its outermost ancestor that makes no MPI call. Ranks cannot wait for each other
     * inside that one, so its excess limits what can be saved anywhere beneath it. */
    uint32_t mpi_free_top;
    bool calls_mpi;
    bool in_run; /* It lies between MPI_Init and MPI_Finalize. */
};

/* A region with enough excess of its own to make a finding. */
struct candidate {
    uint32_t node;
    profile_number excess_ns;
};

struct balance {
    struct diagnosis *diagnosis;
    struct region *regions;
    ARRAY(struct candidate) candidates;
    struct rank_set slow; /* Over the whole run. */
};

static profile_number excess_of(struct spread work) { return spread_or_zero(work.max - work.avg); }

static bool is_slow(struct spread work, profile_number ns) {
    return ns > (work.avg + work.max) / 2;
}

static profile_number rank_work_ns(const struct profile_rank *rank) {
    return rank->run_ns > rank->mpi_ns ? rank->run_ns - rank->mpi_ns : 0;
}

/* Sets `in_run`, from the order of the nodes: that of the first rank's visits, followed by those
 * that it never entered. */
static void mark_run(struct balance *balance) {
    const struct diagnosis *diagnosis = balance->diagnosis;
    const struct profile *profile = diagnosis->profile;
    bool started = true, ended = false;

    for (uint32_t node = 0; node < profile->nodes.count; node++)
        started &= diagnosis->roles[node] != ROLE_OUTSIDE_RUN ||
                   strcmp(profile->nodes.items[node].name, "MPI_Finalize") == 0;

    for (uint32_t node = 0; node != PROFILE_NONE;
         node = profile_walk(profile, PROFILE_ROOT, node)) {
        struct region *region = &balance->regions[node];
        if (diagnosis->roles[node] == ROLE_OUTSIDE_RUN) {
            started = true;
            ended = strcmp(profile->nodes.items[node].name, "MPI_Finalize") == 0;
        }

        bool before = !started && !(diagnosis_calls(diagnosis, node).max > 1);
        bool after = ended && summary_entered_by(diagnosis->summary, node, 0);
        region->in_run = region->calls_mpi || !profile->native || !(before || after);
    }
}

/* Time between polls is outside MPI, but it is not work. */
static bool only_polls(const struct diagnosis *diagnosis, uint32_t node, struct spread work) {
    const struct profile_node *nodes = diagnosis->profile->nodes.items;
    for (uint32_t child = nodes[node].first_child; child != PROFILE_NONE;
         child = nodes[child].next_sibling) {
        struct spread time = diagnosis_time(diagnosis, child);
        if (diagnosis->roles[child] == ROLE_POLLING && time.max_rank == work.max_rank &&
            time.max >= work.max / 4)
            return true;
    }

    return false;
}

/* Other tools' files give the time outside MPI only of regions that make no MPI call. */
static uint32_t work_metric(const struct balance *balance, uint32_t node) {
    const struct summary *summary = balance->diagnosis->summary;
    return balance->regions[node].calls_mpi ? summary->compute_metric : summary->time_metric;
}

static void measure_regions(struct balance *balance) {
    const struct diagnosis *diagnosis = balance->diagnosis;
    const struct profile_node *nodes = diagnosis->profile->nodes.items;
    struct region *regions = balance->regions;

    regions[PROFILE_ROOT].calls_mpi = true;
    for (uint32_t node = diagnosis->profile->nodes.count; node-- > PROFILE_TABLES + 1;) {
        /* A filter may have hidden the calls, but not their time. */
        regions[node].calls_mpi |=
            diagnosis->roles[node] != ROLES ||
            summary_spread(diagnosis->summary, node, diagnosis->summary->compute_metric).sum <
                diagnosis_time(diagnosis, node).sum;
        regions[nodes[node].parent].calls_mpi |= regions[node].calls_mpi;
    }

    mark_run(balance);
    for (uint32_t node = 0; node != PROFILE_NONE;
         node = profile_walk(diagnosis->profile, PROFILE_ROOT, node)) {
        struct region *region = &regions[node];
        region->work = node == PROFILE_ROOT
                           ? diagnosis->summary->compute_time
                           : summary_spread(diagnosis->summary, node, work_metric(balance, node));
        region->unclaimed_ns = excess_of(region->work);

        /* One that holds MPI_Init or MPI_Finalize also holds time that is not the run's. */
        if (diagnosis->profile->native && diagnosis->summary->outside_run_ns[node] > 0)
            region->unclaimed_ns = fminl(region->unclaimed_ns, regions[PROFILE_ROOT].unclaimed_ns);

        bool outermost = node == PROFILE_ROOT || regions[nodes[node].parent].calls_mpi;
        region->mpi_free_top = outermost ? node : regions[nodes[node].parent].mpi_free_top;
    }
}

/* Children first, so that each excess is blamed on the innermost region that accounts for it. */
static void gather_candidates(struct balance *balance) {
    struct diagnosis *diagnosis = balance->diagnosis;
    for (uint32_t node = diagnosis->profile->nodes.count; node-- > 0;) {
        struct region *region = &balance->regions[node];
        if (!region->in_run)
            continue;

        profile_number own_ns = region->unclaimed_ns - region->beneath_ns;
        const struct profile_node *frame = &diagnosis->profile->nodes.items[node];
        if (modes_is_library_setup(frame)) {
            region->beneath_ns = region->unclaimed_ns;
        } else if (diagnosis->roles[node] == ROLES && !modes_is_library_call(frame) &&
                   own_ns >= fmaxl(diagnosis->least_ns, diagnosis->jitter_ns)) {
            region->beneath_ns = region->unclaimed_ns;
            if (!only_polls(diagnosis, node, region->work)) {
                struct candidate *candidate = ARRAY_ADD(balance->candidates);
                diagnosis->failed |= !candidate;
                if (candidate)
                    *candidate = (struct candidate){node, own_ns};
            }
        }

        if (node != PROFILE_ROOT)
            balance->regions[frame->parent].beneath_ns += region->beneath_ns;
    }
}

/* How much less than the average the rank works in a region, at most. */
static profile_number shortfall_of(const struct balance *balance, uint32_t node, uint32_t rank) {
    const struct profile *profile = balance->diagnosis->profile;
    struct spread work = balance->regions[node].work;
    if (rank != PROFILE_NONE && profile->has_rank_values) {
        const struct profile_cell *cell =
            profile_find_cell(profile, node, work_metric(balance, node));
        return spread_or_zero(work.avg - spread_or_zero(spread_of_cell(cell, rank).sum));
    }

    return spread_or_zero(work.avg -
                          (rank != PROFILE_NONE && rank == work.max_rank ? work.max : work.min));
}

/* Whether ranks may wait in `earlier` between two visits of `node`. The tree orders siblings by
 * their first visit only, so one with twice the visits may also come later. */
static bool may_wait_again(const struct balance *balance, uint32_t earlier, uint32_t node) {
    const struct diagnosis *diagnosis = balance->diagnosis;
    enum function_role role = diagnosis->roles[earlier];
    return balance->regions[earlier].calls_mpi && role != ROLE_POSTING && role != ROLE_LOCAL &&
           diagnosis_calls(diagnosis, earlier).max >= 2 * diagnosis_calls(diagnosis, node).max;
}

/* How much less than the average the rank works in the regions just before and after this one. With
 * no MPI call between them, that cancels its excess here. */
static profile_number offset_by_siblings(const struct balance *balance, uint32_t node,
                                         uint32_t rank) {
    const struct profile_node *nodes = balance->diagnosis->profile->nodes.items;
    if (balance->regions[node].calls_mpi)
        return 0;

    profile_number ns = 0;
    bool passed = false;
    for (uint32_t sibling = nodes[nodes[node].parent].first_child;
         sibling != PROFILE_NONE && !(passed && balance->regions[sibling].calls_mpi);
         sibling = nodes[sibling].next_sibling) {
        passed |= sibling == node;
        if (may_wait_again(balance, sibling, node))
            return 0;
        if (balance->regions[sibling].calls_mpi)
            ns = 0;
        else if (sibling != node)
            ns += shortfall_of(balance, sibling, rank);
    }

    return fmaxl(0, ns);
}

/* An excess costs time only if the others stand idle for it. If they do not, they had other work,
 * and no more can be saved than that rank's excess over the whole run. */
static profile_number saving_of(struct balance *balance, struct candidate candidate) {
    struct diagnosis *diagnosis = balance->diagnosis;
    const struct region *region = &balance->regions[candidate.node];
    struct region *top = &balance->regions[region->mpi_free_top];
    profile_number ns = fminl(candidate.excess_ns,
                              top->unclaimed_ns - offset_by_siblings(balance, region->mpi_free_top,
                                                                     region->work.max_rank));
    if (diagnosis->idle_ns - diagnosis->explained_ns < 0.8L * ns) {
        profile_number whole_ns = excess_of(diagnosis->summary->compute_time);
        bool slow = rank_set_has(&balance->slow, region->work.max_rank);
        ns = slow ? fminl(ns, whole_ns - diagnosis->explained_ns) : 0;
    }

    ns = diagnosis_explain(diagnosis, ns);
    top->unclaimed_ns -= ns;
    return ns;
}

static void name_slow_ranks(const struct balance *balance, struct finding *finding) {
    const struct profile *profile = balance->diagnosis->profile;
    struct spread work = balance->regions[finding->node].work;

    if (finding->node != PROFILE_ROOT && profile->has_rank_values) {
        const struct profile_cell *cell =
            profile_find_cell(profile, finding->node, work_metric(balance, finding->node));
        for (uint32_t i = 0; i < profile_cell_entries(cell); i++) {
            struct rank_value sample = profile_cell_entry(cell, i);
            if (is_slow(work, sample.value) &&
                summary_has_rank(balance->diagnosis->summary, sample.rank))
                rank_set_add(&finding->ranks, sample.rank, sample.rank);
        }
    } else if (rank_set_has(&balance->slow, work.max_rank) &&
               excess_of(work) >= 0.8L * excess_of(balance->regions[PROFILE_ROOT].work)) {
        rank_set_add_all(&finding->ranks, &balance->slow);
    } else if (work.max_rank != PROFILE_NONE) {
        rank_set_add(&finding->ranks, work.max_rank, work.max_rank);
    }
}

/* One rank enters it alone, or it is a phase that rank 0 works in while the others pass through. */
static bool is_serial(const struct diagnosis *diagnosis, uint32_t node, struct spread work) {
    bool phase = diagnosis->summary->ranks > 2 && diagnosis_calls(diagnosis, node).max == 1;
    return node != PROFILE_ROOT && (summary_entered(diagnosis->summary, node) == 1 ||
                                    (phase && work.max_rank == 0 && work.sum < 1.01L * work.max));
}

static const char *subject_of(const struct rank_set *ranks) {
    if (ranks->count > 1)
        return "{Ranks} compute for up to";
    return ranks->count ? "{Ranks} computes for" : "The slowest rank computes for";
}

static void describe_candidate(struct finding *finding, struct candidate candidate,
                               struct spread work) {
    evidence_add(finding, subject_of(&finding->ranks));
    evidence_add(finding, candidate.node == PROFILE_ROOT ? " {time}" : " {time} here",
                 (double)work.max);
    if (finding->ranks.count > 1 && work.max_rank != PROFILE_NONE)
        text_printf(&finding->evidence, ", most on rank %u", work.max_rank);

    if (finding->kind == &serial_section_finding)
        evidence_add(finding, " alone, while the others wait.");
    else
        evidence_add(finding, " (average {time}, least {time}); the others wait.", (double)work.avg,
                     (double)work.min);

    if (candidate.excess_ns < 0.8L * excess_of(work))
        evidence_add(finding, " The saving leaves out the regions beneath that stand out.");
}

static void report_candidate(struct balance *balance, struct candidate candidate) {
    struct diagnosis *diagnosis = balance->diagnosis;
    struct spread work = balance->regions[candidate.node].work;

    const struct finding_kind *kind = &load_imbalance_finding;
    const char *advice = "Divide this region's work by its cost, so that the slow ranks get less";
    if (is_serial(diagnosis, candidate.node, work)) {
        kind = &serial_section_finding;
        advice = "Share this work among the ranks, or let the others go on meanwhile";
    } else if (candidate.node == PROFILE_ROOT) {
        advice = "Move some of the work from the slow ranks to the others";
    }

    struct finding *finding =
        diagnosis_report(diagnosis, kind, candidate.node, saving_of(balance, candidate), advice);
    if (!finding)
        return;

    finding->slowest_rank = work.max_rank;
    name_slow_ranks(balance, finding);
    describe_candidate(finding, candidate, work);
}

static int compare_candidates(const void *left_item, const void *right_item) {
    const struct candidate *left = left_item, *right = right_item;
    return left->excess_ns != right->excess_ns ? COMPARE(right->excess_ns, left->excess_ns)
                                               : COMPARE(left->node, right->node);
}

static void compare_ranks_in_view(struct diagnosis *diagnosis) {
    const struct profile *profile = diagnosis->profile;
    struct spread work = diagnosis->summary->compute_time;
    if (!(diagnosis->idle_ns > 0))
        return;

    struct balance balance = {.diagnosis = diagnosis,
                              .regions = calloc(profile->nodes.count, sizeof(struct region))};
    for (uint32_t i = 0; work.ranks && i < profile->ranks.count; i++) {
        const struct profile_rank *rank = &profile->ranks.items[i];
        if (is_slow(work, rank_work_ns(rank)) && summary_has_rank(diagnosis->summary, rank->rank))
            rank_set_add(&balance.slow, rank->rank, rank->rank);
    }

    diagnosis->failed |= !balance.regions || balance.slow.failed;
    profile_number explained_before_ns = diagnosis->explained_ns;
    if (balance.regions && !find_slow_hardware(diagnosis, &balance.slow)) {
        measure_regions(&balance);
        gather_candidates(&balance);
        ARRAY_SORT(balance.candidates, compare_candidates);
        for (uint32_t i = 0; i < balance.candidates.count; i++)
            report_candidate(&balance, balance.candidates.items[i]);
    }

    /* An imbalance too small to report is still no fault of the calls where ranks wait for it. */
    diagnosis_explain(diagnosis, excess_of(work) - (diagnosis->explained_ns - explained_before_ns));
    free(balance.regions);
    free(balance.candidates.items);
    rank_set_free(&balance.slow);
}

/* Evening out one set of peers gains nothing once another set is the slower. */
static void compare_peers(struct diagnosis *diagnosis, const struct summary *peers) {
    profile_number busiest_ns = 0;
    for (uint32_t i = 0; i < diagnosis->peers.count; i++)
        busiest_ns = fmaxl(busiest_ns, diagnosis->peers.items[i].compute_time.avg);

    struct diagnosis among = *diagnosis;
    among.summary = peers;
    among.idle_ns =
        fminl(diagnosis->idle_ns, diagnosis->explained_ns + peers->compute_time.max - busiest_ns);
    if (among.idle_ns > among.explained_ns)
        compare_ranks_in_view(&among);

    diagnosis->explained_ns = among.explained_ns;
    diagnosis->failed |= among.failed;
}

void find_uneven_work(struct diagnosis *diagnosis) {
    if (!diagnosis->peers.count)
        compare_ranks_in_view(diagnosis);

    for (uint32_t i = 0; i < diagnosis->peers.count; i++) {
        if (diagnosis->peers.items[i].ranks > 1)
            compare_peers(diagnosis, &diagnosis->peers.items[i]);
    }
}

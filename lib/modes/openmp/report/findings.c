#include "modes/openmp/report/findings.h"

#include "modes/openmp/report/find_too_fine.h"
#include "modes/openmp/report/region_findings.h"
#include "profile/places.h"
#include "profile/user_code.h"

#include <math.h>
#include <stdlib.h>

static const struct finding_kind imbalance_finding = {"openmp_imbalance", "OpenMP imbalance"};
static const struct finding_kind locks_finding = {"openmp_locks", "Waiting for a lock"};

/* Cores differ a little in speed, and much more if threads have to share them. These are shares of
 * the region's time. */
static const double LEAST_IMBALANCE = 0.1, LEAST_IMBALANCE_IF_CROWDED = 0.25;

struct worst_wait {
    const char *place;         /* The name of its row, or "". */
    profile_number ns, all_ns; /* There, and at all of the region's barriers or locks. */
};

static struct worst_wait find_worst_wait(const struct diagnosis *diagnosis,
                                         const struct parallel_region *region, const char *metric) {
    const struct profile *profile = diagnosis->profile;
    const struct profile_node *nodes = profile->nodes.items;
    uint32_t table = profile_find_table(profile, TABLE_TEAM_BARRIERS);
    uint32_t waits = profile_find_node(profile, table, nodes[region->row].name);
    struct worst_wait worst = {.place = ""};

    for (uint32_t row = waits == PROFILE_NONE ? waits : nodes[waits].first_child;
         row != PROFILE_NONE; row = nodes[row].next_sibling) {
        profile_number ns = spread_or_zero(summary_total(diagnosis->summary, row, metric));
        worst.all_ns += ns;
        if (ns > worst.ns) {
            worst.ns = ns;
            worst.place = nodes[row].name;
        }
    }

    return worst;
}

/* A region may hold several loops, each with its own barrier. */
static void describe_worst_barrier(const struct diagnosis *diagnosis, struct finding *finding,
                                   const struct parallel_region *region) {
    struct worst_wait worst = find_worst_wait(diagnosis, region, METRIC_TEAM_IMBALANCE);
    const char *location = place_location(worst.place);
    if (!*worst.place)
        return;

    profile_number whole_ns = region->times.imbalance;
    if (whole_ns - worst.all_ns > worst.ns)
        evidence_add(finding, " Of the waiting, {share} is at the region's end.",
                     (double)((whole_ns - worst.all_ns) / whole_ns));
    else if (code_has_line(location))
        evidence_add(finding, " Of the waiting, {share} is at the barrier of {name}.",
                     (double)(worst.ns / whole_ns), basename(location));
}

static const char *advice_for(const struct team_times *times) {
    if (times->with_tasks > times->imbalance / 2)
        return "Split the longest tasks, or create them first. For a loop, use schedule(dynamic)";
    if (times->one_busy > times->imbalance / 2)
        return "If a loop has its work in a few iterations, use schedule(dynamic) or collapse. If "
               "it is a single or master block, divide that among the threads";
    if (region_phase_work_ns(times) < REGION_SMALL_WORK_NS)
        return "Give its loop schedule(static,N) with a small chunk N; the work is too short for "
               "schedule(dynamic)";
    return "Give its loop schedule(dynamic), or schedule(dynamic,N) if iterations take under a "
           "microsecond. If it is dynamic already, use a smaller chunk";
}

/* Where the imbalance makes one rank the slowest, the others wait so long for that rank. */
static profile_number excess_of_slowest_rank(const struct diagnosis *diagnosis, uint32_t row) {
    const struct profile *profile = diagnosis->profile;
    struct spread work = diagnosis->summary->compute_time;
    if (row == PROFILE_NONE || !profile->has_rank_values || work.max_rank == PROFILE_NONE)
        return 0;

    struct team_times all = team_times_of(profile, row, PROFILE_NONE);
    struct team_times slowest = team_times_of(profile, row, work.max_rank);
    profile_number ns = team_wall_ns(&slowest, imbalance_of_work(&slowest)) -
                        region_wall_ns(diagnosis, &all, imbalance_of_work(&all));
    return fmaxl(0, fminl(ns, work.max - work.avg));
}

void explain_waiting_for_teams(struct diagnosis *diagnosis) {
    diagnosis_explain(diagnosis,
                      excess_of_slowest_rank(diagnosis, teams_table(diagnosis->profile)));
}

static void find_imbalance(struct diagnosis *diagnosis, const struct parallel_region *region) {
    const struct team_times *times = &region->times;
    profile_number idle_ns = imbalance_of_work(times);
    double least = diagnosis->crowded ? LEAST_IMBALANCE_IF_CROWDED : LEAST_IMBALANCE;
    if (!(idle_ns > least * times->thread_time))
        return;

    profile_number ns = region_wall_ns(diagnosis, times, idle_ns);
    struct finding *finding =
        region_report(diagnosis, &imbalance_finding, region,
                      ns + excess_of_slowest_rank(diagnosis, region->row), advice_for(times));
    if (!finding)
        return;

    evidence_add(
        finding,
        "In this parallel region, which takes {time}, the {count} threads spend {share} of "
        "their time waiting for the busiest.",
        (double)(times->together / diagnosis->summary->ranks), (double)times->threads,
        (double)(idle_ns / times->thread_time));

    describe_worst_barrier(diagnosis, finding, region);
    if (diagnosis->crowded)
        evidence_add(finding,
                     " Cores were shared, so a thread may only have been slow to get one.");
    region_describe_missing_line(finding);
}

/* clang names a region's body `.omp_outlined.`, so there the region's function is the better name.
 */
static void set_lock_code(struct diagnosis *diagnosis, struct finding *finding, const char *region,
                          const char *lock) {
    const char *location = place_location(code_has_line(place_location(lock)) ? lock : region);
    bool is_named = code_has_line(place_location(lock)) && !strstr(lock, "omp_outlined");

    struct text function = place_function(is_named ? lock : region);
    finding_set_code(finding, text_string(&function), location);
    diagnosis->failed |= function.failed;
    text_free(&function);
}

/* A thread that loses its core while it holds a lock keeps the others waiting too. */
static void find_lock_waits(struct diagnosis *diagnosis, const struct parallel_region *region) {
    const struct team_times *times = &region->times;
    double least = diagnosis->crowded ? LEAST_IMBALANCE_IF_CROWDED : LEAST_IMBALANCE;
    if (!(times->locks > least * times->thread_time))
        return;

    struct finding *finding = diagnosis_report(
        diagnosis, &locks_finding, PROFILE_ROOT, region_wall_ns(diagnosis, times, times->locks),
        "Do the work before taking the lock, and hold it only to store the result. For sums, use a "
        "reduction clause or a copy for each thread");
    if (!finding)
        return;

    const char *name = diagnosis->profile->nodes.items[region->row].name;
    struct worst_wait worst = find_worst_wait(diagnosis, region, METRIC_TEAM_LOCKS);
    set_lock_code(diagnosis, finding, name, worst.place);

    evidence_add(
        finding,
        "In the parallel region of {name}, the {count} threads spend {share} of their time "
        "waiting for a lock, a critical section or their turn in an ordered loop.",
        basename(place_location(name)), (double)times->threads,
        (double)(times->locks / times->thread_time));
    region_describe_missing_line(finding);
}

void find_openmp_losses(struct diagnosis *diagnosis) {
    struct parallel_regions regions = parallel_regions_list(diagnosis->summary);
    diagnosis->failed |= regions.failed;

    for (uint32_t i = 0; i < regions.all.count; i++) {
        if (!is_too_fine(&regions.all.items[i].times))
            find_imbalance(diagnosis, &regions.all.items[i]);
        find_lock_waits(diagnosis, &regions.all.items[i]);
    }

    find_too_fine(diagnosis, &regions);
    free(regions.all.items);
}

#include "modes/openmp/report/find_too_fine.h"

#include <math.h>

static const struct finding_kind overhead_finding = {"openmp_overhead",
                                                     "Parallel region too small"};
static const struct finding_kind chunks_finding = {"openmp_chunks", "Loop chunks too small"};
static const struct finding_kind tasks_finding = {"openmp_tasks", "Tasks too small"};

/* Pieces are too small if this share of their time is overhead. */
static const double LEAST_OVERHEAD = 0.25;
/* No runtime takes this long for one phase. Its threads must have waited for a CPU. */
static const double LONGEST_OVERHEAD_NS = 500e3;
/* The most that making one task is taken to hold its team up. */
static const double LONGEST_MAKING_NS = 1e3;
/* The most that entering and leaving a region is taken to need outside its measured time. */
static const double LONGEST_ENTRY_NS = 250;

enum { MANY_TASKS = 1000 };

static profile_number overhead_ns(const struct team_times *times) {
    return team_wall_ns(times, times->overhead) / times->phases;
}

/* Summed over the threads. While one of them makes tasks, the others wait for those. */
static profile_number lost_on_tasks_ns(const struct team_times *times) {
    return fminl(times->overhead - times->locks - times->chunks + imbalance_of_work(times),
                 times->tasks * LONGEST_MAKING_NS * times->threads);
}

static bool has_small_tasks(const struct team_times *times) {
    return times->tasks >= MANY_TASKS &&
           team_work_ns(times) < REGION_SMALL_WORK_NS * times->tasks &&
           lost_on_tasks_ns(times) >= LEAST_OVERHEAD * times->thread_time;
}

static bool has_small_chunks(const struct team_times *times) {
    return times->chunks > times->overhead / 2 &&
           times->chunks >= LEAST_OVERHEAD * (times->chunks + team_work_ns(times));
}

static bool is_too_small(const struct team_times *times) {
    if (!(times->phases > 0) || has_small_tasks(times) || has_small_chunks(times))
        return false;

    return times->locks < times->overhead / 2 &&
           region_phase_work_ns(times) < REGION_SMALL_WORK_NS &&
           overhead_ns(times) < LONGEST_OVERHEAD_NS &&
           times->overhead >= LEAST_OVERHEAD * times->thread_time;
}

bool is_too_fine(const struct team_times *times) {
    return has_small_tasks(times) || is_too_small(times);
}

profile_number small_regions_entries_ns(const struct diagnosis *diagnosis,
                                        const struct parallel_regions *regions) {
    profile_number calls = 0;
    for (uint32_t i = 0; i < regions->all.count; i++) {
        if (is_too_small(&regions->all.items[i].times))
            calls += regions->all.items[i].times.calls;
    }

    return fminl(calls / diagnosis->summary->ranks * LONGEST_ENTRY_NS,
                 fmaxl(0, run_division_of(diagnosis->summary).serial_ns));
}

static void report_small_chunks(struct diagnosis *diagnosis, const struct parallel_region *region) {
    const struct team_times *times = &region->times;
    struct finding *finding = region_report(
        diagnosis, &chunks_finding, region, region_wall_ns(diagnosis, times, times->chunks),
        "Give its loop a larger chunk, as in schedule(dynamic,1000), or schedule(static) if all "
        "iterations take equally long");
    if (!finding)
        return;

    evidence_add(finding,
                 "In this parallel region, the {count} threads spend {share} of their time asking "
                 "OpenMP for their next iterations.",
                 (double)times->threads, (double)(times->chunks / times->thread_time));
    region_describe_missing_line(finding);
}

static void report_small_tasks(struct diagnosis *diagnosis, const struct parallel_region *region) {
    const struct team_times *times = &region->times;
    profile_number lost_ns = lost_on_tasks_ns(times);
    struct finding *finding = region_report(
        diagnosis, &tasks_finding, region, region_wall_ns(diagnosis, times, lost_ns),
        "Give each task more work: make no tasks below some size in a recursion, and give a "
        "taskloop a larger grainsize");
    if (!finding)
        return;

    evidence_add(finding,
                 "This parallel region runs {count} tasks, with about {time} of work each. Its "
                 "threads spend {share} of their time making them or waiting for them.",
                 (double)(times->tasks / diagnosis->summary->ranks),
                 (double)(team_work_ns(times) / times->tasks),
                 (double)(lost_ns / times->thread_time));
    region_describe_missing_line(finding);
}

static void describe_small_region(const struct diagnosis *diagnosis, struct finding *finding,
                                  const struct team_times *times) {
    bool has_barriers = times->phases > 2 * times->calls;
    uint32_t ranks = diagnosis->summary->ranks;
    if (has_barriers)
        evidence_add(finding, "Its threads meet at a barrier {count} times",
                     (double)(times->phases / ranks));
    else
        evidence_add(finding, "It starts and stops its threads {count} times",
                     (double)(times->calls / ranks));
    evidence_add(finding, ". Each time, a thread works for {time} and OpenMP takes {time}.",
                 (double)region_phase_work_ns(times), (double)overhead_ns(times));

    bool one_is_quicker = team_work_ns(times) < times->together;
    text_truncate(&finding->advice, 0);
    if (has_barriers)
        text_add(&finding->advice, "Merge its loops, or add nowait where the next needs no result");
    else
        text_add(&finding->advice, "Make the loop around it the parallel one, or merge regions");

    text_add(&finding->advice, one_is_quicker
                                   ? ". Or remove the pragma: one thread would be quicker."
                                   : ". Skip small sizes with an if clause.");
}

static void find_small_regions(struct diagnosis *diagnosis,
                               const struct parallel_regions *regions) {
    const struct parallel_region *worst = NULL;
    profile_number most_ns = 0, all_ns = small_regions_entries_ns(diagnosis, regions);

    for (uint32_t i = 0; i < regions->all.count; i++) {
        const struct parallel_region *region = &regions->all.items[i];
        if (!is_too_small(&region->times))
            continue;

        /* Imbalance that is no more than the overhead comes from how threads wake. */
        const struct team_times *times = &region->times;
        profile_number lost = times->overhead + fminl(times->imbalance, times->overhead);
        profile_number ns = region_wall_ns(diagnosis, times, lost);
        all_ns += ns;
        if (ns > most_ns) {
            worst = region;
            most_ns = ns;
        }
    }

    /* Merging leaves a little of that, but also saves the way into each body, which passes for
     * work. */
    struct finding *finding =
        worst ? region_report(diagnosis, &overhead_finding, worst, all_ns, "") : NULL;
    if (!finding)
        return;

    describe_small_region(diagnosis, finding, &worst->times);
    if (all_ns > 1.05L * most_ns)
        evidence_add(finding, " Other small regions lose {time} more.", (double)(all_ns - most_ns));
    region_describe_missing_line(finding);
}

void find_too_fine(struct diagnosis *diagnosis, const struct parallel_regions *regions) {
    for (uint32_t i = 0; i < regions->all.count; i++) {
        const struct parallel_region *region = &regions->all.items[i];
        if (has_small_tasks(&region->times))
            report_small_tasks(diagnosis, region);
        else if (has_small_chunks(&region->times))
            report_small_chunks(diagnosis, region);
    }

    /* A thread that has to queue for a CPU makes any region slow to start and to end. */
    if (!diagnosis->crowded)
        find_small_regions(diagnosis, regions);
}

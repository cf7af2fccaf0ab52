#include "summary/efficiency.h"

#include "summary/teams.h"

#include <math.h>
#include <stdlib.h>

/* A rank weighs as much as it has threads. Work is time outside MPI. */
struct totals {
    profile_number threads, weighted_work_ns, weighted_run_ns;
    profile_number run_ns, mpi_ns; /* Of the lead threads alone. */
    profile_number longest_run_ns, most_work_ns;
};

static void add_rank(struct totals *totals, const struct profile *profile,
                     const struct profile_rank *rank) {
    profile_number threads = team_size_of(profile, rank->rank).threads;
    profile_number mpi_ns = rank->mpi_ns == PROFILE_UNMEASURED ? 0 : rank->mpi_ns;
    profile_number work_ns = fmaxl(0, rank->run_ns - mpi_ns);

    totals->threads += threads;
    totals->weighted_work_ns += threads * work_ns;
    totals->weighted_run_ns += threads * rank->run_ns;
    totals->run_ns += rank->run_ns;
    totals->mpi_ns += rank->run_ns - work_ns;
    totals->longest_run_ns = fmaxl(totals->longest_run_ns, rank->run_ns);
    totals->most_work_ns = fmaxl(totals->most_work_ns, work_ns);
}

static double share_of(profile_number part, profile_number whole) {
    return whole > 0 ? (double)fminl(1, fmaxl(0, part) / whole) : 1;
}

static int compare_hosts(const void *left, const void *right) {
    return COMPARE((uintptr_t)((const struct profile_rank *)left)->host,
                   (uintptr_t)((const struct profile_rank *)right)->host);
}

/* A profile's equal strings share one address. Returns false if memory runs out. */
static bool split_by_host(struct efficiency *efficiency, const struct profile *profile,
                          const struct totals *all) {
    uint32_t count = profile->ranks.count;
    struct profile_rank *ranks = calloc(count + 1, sizeof *ranks);
    if (!ranks)
        return false;

    memcpy(ranks, profile->ranks.items, count * sizeof *ranks);
    array_sort(ranks, count, sizeof *ranks, compare_hosts);

    profile_number busiest_ns = 0;
    for (uint32_t i = 0; i < count; efficiency->hosts++) {
        struct totals host = {0};
        for (const char *name = ranks[i].host; i < count && ranks[i].host == name; i++)
            add_rank(&host, profile, &ranks[i]);
        busiest_ns = fmaxl(busiest_ns, host.weighted_work_ns / host.threads);
    }

    efficiency->between_hosts = share_of(all->weighted_work_ns / all->threads, busiest_ns);
    efficiency->within_hosts = share_of(busiest_ns, all->most_work_ns);
    free(ranks);
    return true;
}

/* Every thread's time is one of: active, which includes MPI; idle outside regions; and inside them,
 * imbalance or overhead. */
static void add_teams(struct efficiency *efficiency, const struct profile *profile,
                      const struct totals *all) {
    struct team_times teams = team_times_of(profile, teams_table(profile), PROFILE_NONE);
    profile_number whole_ns = all->weighted_run_ns;
    profile_number active_ns = fmaxl(0, all->run_ns - teams.together) + teams.thread_time -
                               teams.imbalance - teams.overhead;

    efficiency->scheduling = share_of(whole_ns - teams.overhead, whole_ns);
    efficiency->team_balance =
        share_of(whole_ns - teams.overhead - teams.imbalance, whole_ns - teams.overhead);
    efficiency->serialization = share_of(active_ns, whole_ns - teams.overhead - teams.imbalance);
    efficiency->teams =
        efficiency->serialization * efficiency->team_balance * efficiency->scheduling;

    /* A rank's MPI time is that of one thread, so it may be less than the samples of all. */
    profile_number useful_ns = active_ns - fmaxl(all->mpi_ns, teams.mpi);
    efficiency->parallel = share_of(useful_ns, all->threads * all->longest_run_ns);
}

struct efficiency efficiency_of(const struct profile *profile) {
    struct totals all = {0};
    bool lacks_mpi_times = false;
    for (uint32_t i = 0; i < profile->ranks.count; i++) {
        add_rank(&all, profile, &profile->ranks.items[i]);
        lacks_mpi_times |= profile->ranks.items[i].mpi_ns == PROFILE_UNMEASURED;
    }

    bool has_teams = all.threads > profile->ranks.count;
    bool is_threads_alone = has_teams && profile->size == 1;
    if (!(all.longest_run_ns > 0) || (lacks_mpi_times && !is_threads_alone))
        return (struct efficiency){0};

    profile_number average_work_ns = all.weighted_work_ns / all.threads;
    struct efficiency efficiency = {.known = true,
                                    .parallel = share_of(average_work_ns, all.longest_run_ns),
                                    .mpi = share_of(average_work_ns, all.longest_run_ns),
                                    .load_balance = share_of(average_work_ns, all.most_work_ns),
                                    .communication = share_of(all.most_work_ns, all.longest_run_ns),
                                    .has_teams = has_teams};
    if (has_teams) {
        add_teams(&efficiency, profile, &all);
        efficiency.known = split_by_host(&efficiency, profile, &all);
    }

    return efficiency;
}

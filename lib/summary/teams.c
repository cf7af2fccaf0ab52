#include "summary/teams.h"

#include <math.h>
#include <stdlib.h>

enum { THREAD_LIMIT = 1 << 20 };

uint32_t teams_table(const struct profile *profile) {
    return profile_find_table(profile, TABLE_TEAMS);
}

static profile_number sum_at(const struct profile *profile, uint32_t row, const char *metric,
                             uint32_t rank) {
    return fmaxl(0, spread_or_zero(spread_of_metric(profile, row, metric, rank).sum));
}

static uint32_t as_count(profile_number number) {
    return (uint32_t)fminl(fmaxl(1, spread_or_zero(number)), THREAD_LIMIT);
}

/* Samples may show more than there was work. */
static profile_number move_to_overhead(struct team_times *times, profile_number sampled_ns) {
    profile_number ns = fminl(sampled_ns, fmaxl(0, team_work_ns(times)));
    times->overhead += ns;
    return ns;
}

static void add_runtime_samples(struct team_times *times, const struct profile *profile,
                                uint32_t row, uint32_t rank) {
    /* A stripped libgomp looks the same while it waits for a lock, and that has been counted. */
    profile_number chunks_ns = sum_at(profile, row, METRIC_TEAM_CHUNKS, rank);
    if (chunks_ns > 2 * times->locks)
        times->chunks = move_to_overhead(times, chunks_ns - times->locks);

    move_to_overhead(times, sum_at(profile, row, METRIC_TEAM_MAKING_TASKS, rank));
    move_to_overhead(times, sum_at(profile, row, METRIC_TEAM_STATIC_LOOPS, rank));
}

struct team_times team_times_of(const struct profile *profile, uint32_t row, uint32_t rank) {
    struct team_times times = {
        .calls = sum_at(profile, row, METRIC_CALLS, rank),
        .time = sum_at(profile, row, METRIC_TIME, rank),
        .alone = sum_at(profile, row, METRIC_TEAM_ALONE, rank),
        .together = sum_at(profile, row, METRIC_TEAM_TOGETHER, rank),
        .phases = sum_at(profile, row, METRIC_TEAM_PHASES, rank),
        .tasks = sum_at(profile, row, METRIC_TEAM_TASKS, rank),
        .thread_time = sum_at(profile, row, METRIC_TEAM_THREAD_TIME, rank),
        .imbalance = sum_at(profile, row, METRIC_TEAM_IMBALANCE, rank),
        .overhead = sum_at(profile, row, METRIC_TEAM_OVERHEAD, rank),
        .locks = sum_at(profile, row, METRIC_TEAM_LOCKS, rank),
        .mpi = sum_at(profile, row, METRIC_TEAM_MPI, rank),
        .one_busy = sum_at(profile, row, METRIC_TEAM_ONE_BUSY, rank),
        .with_tasks = sum_at(profile, row, METRIC_TEAM_WITH_TASKS, rank),
        .threads = as_count(spread_of_metric(profile, row, METRIC_TEAM_THREADS ".max", rank).max)};

    profile_number unfinished_ns = fmaxl(0, times.time - times.alone - times.together);
    if (times.threads > 1) {
        times.together += unfinished_ns;
        times.thread_time += unfinished_ns * times.threads;
    }

    add_runtime_samples(&times, profile, row, rank);
    return times;
}

profile_number team_wall_ns(const struct team_times *times, profile_number thread_ns) {
    return times->thread_time > 0 ? thread_ns * times->together / times->thread_time : 0;
}

struct team_size team_size_of(const struct profile *profile, uint32_t rank) {
    const char *fact = profile_rank_fact(profile, rank, FACT_TEAM_SIZE);
    if (!fact || teams_table(profile) == PROFILE_NONE)
        return (struct team_size){1, 1};

    char *rest;
    uint32_t threads = as_count(strtoul(fact, &rest, 10));
    return (struct team_size){threads, as_count(strtoul(rest, NULL, 10))};
}

/* Reads what profile/teams.h describes. */
#pragma once

#include "profile/teams.h"
#include "table/spread.h"

/* The metrics of one row, in ns, summed over ranks. A phase that a dying job did not finish counts
 * as one in which all threads worked. */
struct team_times {
    profile_number calls, time, alone, together, phases, tasks;
    profile_number thread_time, imbalance, overhead, locks, mpi, one_busy, with_tasks;
    profile_number chunks; /* A part of the overhead, like the locks. */
    uint32_t threads;      /* The most in any visit. */
};

/* The node of TABLE_TEAMS, or PROFILE_NONE. */
uint32_t teams_table(const struct profile *profile);
/* Of a region's row, or of the table itself. `rank` is PROFILE_NONE for all. */
struct team_times team_times_of(const struct profile *profile, uint32_t row, uint32_t rank);

static inline profile_number team_work_ns(const struct team_times *times) {
    return times->thread_time - times->imbalance - times->overhead;
}

/* Turns a time that is summed over the threads into wall time. */
profile_number team_wall_ns(const struct team_times *times, profile_number thread_ns);

struct team_size {
    uint32_t threads; /* 1 for a rank that started no team. */
    uint32_t host_cpus;
};

struct team_size team_size_of(const struct profile *profile, uint32_t rank);

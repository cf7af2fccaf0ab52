/* What a profile holds of teams: threads that one thread starts for a parallel region, and then
 * waits for. share/doc/format.md describes it.
 *
 * A region's visit is cut into phases by its barriers. In each phase, the thread that works longest
 * sets the pace. */
#pragma once

/* A row for each parallel region, named "FUNCTION\tLOCATION", with its calls and its time. The
 * table's own cells total the regions that the lead thread started during the run. */
#define TABLE_TEAMS "teams"
/* The same rows. Beneath each, the location of each barrier, with METRIC_TEAM_IMBALANCE, and of
 * each lock, with METRIC_TEAM_LOCKS. */
#define TABLE_TEAM_BARRIERS "teams.barriers"

#define METRIC_TEAM_PREFIX "team."
#define METRIC_TEAM_THREADS "team.threads" /* Stored with .max. */
/* Of the region's time, the visits with one thread, and the finished phases of the others. */
#define METRIC_TEAM_ALONE "team.alone"
#define METRIC_TEAM_TOGETHER "team.together"
#define METRIC_TEAM_PHASES "team.phases"
#define METRIC_TEAM_TASKS "team.tasks" /* How many ran in those phases. */

/* The rest are summed over the threads, in those phases. */
#define METRIC_TEAM_THREAD_TIME "team.thread_time"
#define METRIC_TEAM_IMBALANCE "team.imbalance" /* Less work than the busiest thread had. */
#define METRIC_TEAM_OVERHEAD "team.overhead"   /* In which not even the busiest worked, */
#define METRIC_TEAM_LOCKS "team.locks"         /* or, a part of that, in waits for locks. */
#define METRIC_TEAM_MPI "team.mpi"             /* Of the work, that in MPI calls, by samples. */
/* Of the work, that in the runtime, by samples: to start static loops, to take the chunks of other
 * loops, and to make tasks. Readers move these to the overhead. */
#define METRIC_TEAM_STATIC_LOOPS "team.runtime.static_loops"
#define METRIC_TEAM_CHUNKS "team.runtime.chunks"
#define METRIC_TEAM_MAKING_TASKS "team.runtime.tasks"
/* Of the imbalance, that of phases in which one thread had nearly all the work, or tasks ran. */
#define METRIC_TEAM_ONE_BUSY "team.imbalance.one_busy"
#define METRIC_TEAM_WITH_TASKS "team.imbalance.tasks"

/* "THREADS CPUS": the largest team that the rank's lead thread started, and its host's CPUs. */
#define FACT_TEAM_SIZE "team.size"

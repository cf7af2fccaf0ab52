#include "modes/sampling/report/task_pool.h"

#include "base/patterns.h"
#include "modes/sampling/code.h"
#include "modes/sampling/report/user_functions.h"

#include <math.h>

static const struct finding_kind small_tasks_finding = {"small_tasks", "Small tasks"};

/* Each side naps for up to 1 ms before it looks for a message. A longer wait has another cause. */
static const double MOST_NS_BETWEEN_TASKS = 2.5e6;
enum { FEWEST_TASKS_A_WORKER = 50 };

/* All ranks' sampled time. Before Python 3.11, a function's name lacks its class or parent. */
struct pool_times {
    profile_number serving_ns, in_tasks_ns, awaiting_results_ns;
    uint32_t workers;
};

static struct pool_times read_times(const struct summary *summary) {
    static const char *const task_callers[] = {"server_exec.<locals>.call", "call", NULL};
    static const char *const waits[] = {"Condition.wait", "wait", NULL};
    const struct profile *profile = summary->profile;
    const struct profile_node *nodes = profile->nodes.items;
    uint32_t functions = code_table(summary, TABLE_SAMPLED);
    uint32_t server = profile_find_node(profile, functions, "server_exec");
    if (server == PROFILE_NONE)
        return (struct pool_times){0};

    struct pool_times times = {
        .serving_ns = summary_total(summary, server, METRIC_SAMPLED),
        .workers = summary_measured(summary, server, code_sampled(summary).time_metric).ranks};
    for (uint32_t row = nodes[functions].first_child; row != PROFILE_NONE;
         row = nodes[row].next_sibling) {
        profile_number ns = summary_total(summary, row, METRIC_SAMPLED);
        if (patterns_match(task_callers, nodes[row].name))
            times.in_tasks_ns = fmaxl(times.in_tasks_ns, ns);
        if (patterns_match(waits, nodes[row].name))
            times.awaiting_results_ns = fmaxl(times.awaiting_results_ns, ns);
    }

    return times;
}

/* A task and its result are one synchronous send each. */
static profile_number count_tasks(const struct summary *summary) {
    uint32_t plain = profile_find_node(summary->profile, summary->functions, "MPI_Issend");
    uint32_t large = profile_find_node(summary->profile, summary->functions, "MPI_Issend_c");
    return (summary_total(summary, plain, METRIC_CALLS) +
            summary_total(summary, large, METRIC_CALLS)) /
           2;
}

void find_small_tasks(struct diagnosis *diagnosis) {
    struct pool_times times = read_times(diagnosis->summary);
    if (!times.workers)
        return;

    profile_number tasks = count_tasks(diagnosis->summary);
    if (tasks < FEWEST_TASKS_A_WORKER * times.workers)
        return;

    /* Workers also stand idle while the script has work of its own, and then it awaits nothing. */
    profile_number idle_ns =
        fminl(times.serving_ns - times.in_tasks_ns, tasks * MOST_NS_BETWEEN_TASKS);
    profile_number lost_ns = fminl(idle_ns / times.workers,
                                   times.awaiting_results_ns - times.in_tasks_ns / times.workers);

    struct finding *finding = diagnosis_report(
        diagnosis, &small_tasks_finding, PROFILE_ROOT, BATCHING_SAVES * lost_ns,
        "Pass chunksize to the executor's map, or submit several pieces as one task, so that each "
        "takes 50 ms or more");
    if (!finding)
        return;

    evidence_add(finding,
                 "mpi4py.futures runs {count} tasks of {time} each, and a worker waits {time} for "
                 "the next.",
                 (double)tasks, (double)(times.in_tasks_ns / tasks),
                 (double)(lost_ns * times.workers / tasks));

    struct user_work longest = user_functions_find(diagnosis, NULL);
    if (longest.function)
        finding_set_code(finding, longest.function, longest.line ? longest.line : "");
}

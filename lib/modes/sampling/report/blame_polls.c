#include "modes/sampling/report/blame_polls.h"

#include "base/patterns.h"
#include "modes/sampling/code.h"
#include "modes/sampling/report/blame.h"
#include "table/function_name.h"

enum { NAME_WIDTH = 32 };

static const struct finding_kind no_progress_finding = {"no_progress",
                                                        "One-sided calls wait for the work"};

/* Global Arrays reaches other ranks through ARMCI, which may do so with plain messages. */
static const char *const armci_calls[] = {"ARMCI_Rmw",   "ARMCI_Get*", "ARMCI_Put*",
                                          "ARMCI_Acc*",  "ARMCI_Nb*",  "ARMCI_Wait*",
                                          "ARMCI_Fence", "PARMCI_Rmw", NULL};
/* These need nothing of their target but that its MPI runs. */
static const char *const passive_calls[] = {"MPI_Win_lock*",
                                            "MPI_Win_unlock*",
                                            "MPI_Win_flush*",
                                            "MPI_Fetch_and_op",
                                            "MPI_Get_accumulate*",
                                            "MPI_Compare_and_swap",
                                            NULL};
static const char *const counter_calls[] = {"MPI_Fetch_and_op", "MPI_Get_accumulate*",
                                            "MPI_Compare_and_swap", "*ARMCI_Rmw", NULL};

static const char *const clock_calls[] = {
    "*vdso*", "clock_gettime", "gettimeofday", "time", "clock", "*_clock::now*", NULL};

static bool is_beneath(const struct profile_node *nodes, uint32_t row, const char *const *calls) {
    for (row = nodes[row].parent; row != PROFILE_NONE; row = nodes[row].parent) {
        if (patterns_match(calls, nodes[row].name))
            return true;
    }

    return false;
}

/* The measure's time in those calls, beneath a row of a table of stacks. */
static profile_number time_in(const struct measure *measure, uint32_t top,
                              const char *const *calls) {
    const struct profile *profile = measure->diagnosis->profile;
    const struct profile_node *nodes = profile->nodes.items;
    profile_number ns = 0;

    for (uint32_t row = top; row != PROFILE_NONE; row = profile_walk(profile, top, row)) {
        if (patterns_match(calls, nodes[row].name) && !is_beneath(nodes, row, calls))
            ns += measure_at(measure, row);
    }

    return ns;
}

static bool has_row(const struct profile *profile, uint32_t table, const char *const *names) {
    for (uint32_t row = table; row != PROFILE_NONE; row = profile_walk(profile, table, row)) {
        if (patterns_match(names, profile->nodes.items[row].name))
            return true;
    }

    return false;
}

/* Ranks with a fixed share of the work would only wait somewhere else instead. */
static bool has_shared_counter(const struct summary *summary) {
    return has_row(summary->profile, summary->functions, counter_calls) ||
           has_row(summary->profile, code_table(summary, TABLE_SAMPLED), counter_calls);
}

static void advise_progress(struct finding *finding, bool is_armci) {
    struct text *advice = &finding->advice;
    text_truncate(advice, 0);
    if (is_armci) {
        text_add(advice, "Use a build of Global Arrays that serves these calls meanwhile, such as "
                         "one with progress ranks (ARMCI_NETWORK=MPI-PR).");
        return;
    }

    text_add(advice, "Call MPI_Iprobe now and then in ");
    if (finding->code.function.length)
        function_name_add(advice, text_string(&finding->code.function), NAME_WIDTH);
    else
        text_add(advice, "the long tasks");
    text_add(advice, ", or turn on your MPI's asynchronous progress. Hold no lock during a task. "
                     "Within a host, a window from MPI_Win_allocate may be enough.");
}

void blame_missing_progress(struct diagnosis *diagnosis, struct finding *finding) {
    if (!finding_is_uneven_work(finding) || !has_shared_counter(diagnosis->summary))
        return;

    /* The slow ranks spend less than the average there. */
    struct measure measure = measure_of(diagnosis, METRIC_SAMPLED, finding);
    uint32_t stacks = code_table(diagnosis->summary, TABLE_STACKS);
    profile_number armci_ns = -time_in(&measure, stacks, armci_calls);
    profile_number passive_ns = -time_in(&measure, stacks, passive_calls);
    bool is_armci = armci_ns >= finding->saving_ns / 2;
    if (!is_armci && passive_ns < finding->saving_ns / 2)
        return;

    finding->kind = &no_progress_finding;
    evidence_add(finding, " The ranks seem to take tasks from a shared counter, but one-sided "
                          "calls get no answer from a rank while it computes.");
    advise_progress(finding, is_armci);
}

/* The row of TABLE_STACKS that the loop around a poll is taken to lie beneath: a few callers up
 * from the poll that has most samples. */
static uint32_t loop_around(struct diagnosis *diagnosis, const char *poll) {
    enum { CALLERS = 3 };
    const struct profile *profile = diagnosis->profile;
    const struct profile_node *nodes = profile->nodes.items;
    struct measure measure = measure_of(diagnosis, METRIC_SAMPLED, NULL);
    uint32_t table = code_table(diagnosis->summary, TABLE_STACKS), best = PROFILE_NONE;

    for (uint32_t row = table; row != PROFILE_NONE; row = profile_walk(profile, table, row)) {
        if (strcmp(nodes[row].name, poll) == 0 &&
            measure_at(&measure, row) > measure_at(&measure, best))
            best = row;
    }

    for (int i = 0; best != PROFILE_NONE && i < CALLERS && nodes[best].parent != table; i++)
        best = nodes[best].parent;
    return best;
}

void blame_timed_polls(struct diagnosis *diagnosis, struct finding *finding) {
    struct measure measure = measure_of(diagnosis, METRIC_SAMPLED, NULL);
    uint32_t loop = loop_around(diagnosis, diagnosis->profile->nodes.items[finding->node].name);
    profile_number ns = time_in(&measure, loop, clock_calls);
    if (ns < finding->saving_ns / 2 || !blame_is_certain(diagnosis, ns / 2, ns))
        return;

    evidence_add(finding, " Reading the clock takes another {time}.", (double)ns);
    text_truncate(&finding->advice, 0);
    text_add(&finding->advice,
             "If the loop waits for some time to pass, shorten that time: fewer polls would not "
             "end it sooner. Otherwise do more work between polls and between looks at the clock.");
}

#include "modes/sampling/report/blame_system.h"

#include "base/patterns.h"
#include "modes/sampling/code.h"
#include "modes/sampling/report/blame.h"
#include "modes/sampling/report/blame_calls.h"
#include "profile/system_calls.h"

#include <math.h>

static const struct finding_kind sleeping_finding = {"sleeping", "Sleeping or blocked"};
static const struct finding_kind allocation_finding = {"allocation", "Memory allocation"};
static const struct finding_kind pickling_finding = {"pickling", "Pickled messages"};

/* Most programs allocate or pickle a little, so either makes a finding only from this share. */
static const double LEAST_CHORE_SHARE = 0.2;
/* Avoiding it is taken to leave a tenth of the time. */
static const double AVOIDING_SAVES = 0.9;

/* Importing mpi4py takes some milliseconds, and a call with little data a few microseconds. */
static const double LEAST_MPI4PY_NS = 100e6, LEAST_PICKLING_NS_A_CALL = 20e3;
/* Small dictionaries, which are slow to pickle, take about 70 ns for each byte sent. */
static const double MOST_PICKLING_NS_A_BYTE = 500;
enum { MOST_CALLS_A_MESSAGE = 8 }; /* It is sent, probed for, measured and received. */
enum { SMALL_MESSAGE_BYTES = 1024 };

/* The calls of one use. */
struct system_time {
    struct blame costliest; /* The user's line that has most of it, and the call made there. */
    profile_number ns;      /* In all places, by the measure. */
};

static bool is_call_for(const struct profile_node *node, enum system_use use) {
    return strcmp(node->attribute, ATTRIBUTE_LIBRARY_CALL) == 0 && system_use_of(node->name) == use;
}

static struct system_time find_system_time(const struct measure *measure, uint32_t top,
                                           enum system_use use) {
    const struct summary *summary = measure->diagnosis->summary;
    const struct profile_node *nodes = summary->profile->nodes.items;
    struct system_time time = {0};

    for (uint32_t row = top; row != PROFILE_NONE; row = profile_walk(summary->profile, top, row)) {
        if (!is_call_for(&nodes[row], use))
            continue;

        profile_number ns = measure_at(measure, row);
        time.ns += ns;
        if (ns > time.costliest.ns)
            time.costliest = (struct blame){
                .function = nodes[nodes[row].parent].parent,
                .line = nodes[row].parent,
                .callee = row,
                .ns = ns,
                .average_ns = spread_or_zero(summary_spread(summary, row, measure->metric).avg)};
    }

    return time;
}

static bool waits_for_child(const char *call) {
    return patterns_match((const char *const[]){"wait*", "system", "pclose", NULL}, call);
}

static void describe_sleep(struct finding *finding, const struct measure *measure,
                           const struct blame *blame, enum system_use use) {
    const struct profile *profile = measure->diagnosis->profile;
    const char *call = profile->nodes.items[blame->callee].name;
    blame_set_code(finding, profile, blame);

    text_truncate(&finding->evidence, 0);
    evidence_add(finding, finding->ranks.count == 1 ? "{Ranks} spends" : "{Ranks} each spend");
    evidence_add(finding, " {time} {name} in {name}, not computing, in ",
                 (double)(blame->average_ns + blame->ns),
                 use == SYSTEM_SLEEPING ? "asleep" : "blocked", call);
    blame_add_function(&finding->evidence, profile, blame->function);
    evidence_add(finding, ".");

    blame_describe_callers(finding, profile, blame);
    blame_describe_waiting(measure->diagnosis, finding);
    blame_describe_missing_symbols(finding, measure, blame);

    text_truncate(&finding->advice, 0);
    if (use == SYSTEM_SLEEPING)
        text_add(&finding->advice, "Remove the sleep. If it waits for something, check for that "
                                   "once a step and go on.");
    else if (waits_for_child(call))
        text_add(&finding->advice, "Let the child process run while this rank goes on, and check "
                                   "on it later, or share such jobs among the ranks.");
    else
        text_printf(&finding->advice,
                    "Do not wait in %s while the others need this rank: go on, and check later.",
                    call);
}

bool blame_sleep_for_excess(struct diagnosis *diagnosis, struct finding *finding) {
    struct measure measure = measure_of(diagnosis, METRIC_SAMPLED_WORK, finding);
    uint32_t top = blame_region_row(diagnosis, finding->node);
    if (finding->ranks.count >= diagnosis->summary->ranks)
        return false;

    for (enum system_use use = SYSTEM_SLEEPING; use <= SYSTEM_BLOCKING; use++) {
        struct system_time time = find_system_time(&measure, top, use);
        if (time.ns <= fmaxl(measure_at(&measure, top), finding->saving_ns) / 2)
            continue;

        finding->kind = &sleeping_finding;
        describe_sleep(finding, &measure, &time.costliest, use);

        /* Nobody has to take this time over, so the slow ranks' whole lead is saved. */
        profile_number slow_part = (profile_number)finding->ranks.count / diagnosis->summary->ranks;
        finding->saving_ns = fminl(finding->saving_ns, time.ns) / (1 - slow_part);
        finding->saving_ns = fminl(finding->saving_ns, diagnosis->findings->run_ns);
        return true;
    }

    return false;
}

/* Something that all ranks do besides their work, and that the program could avoid. */
struct chore {
    const struct finding_kind *kind;
    enum system_use use;
    const char *name, *advice;
};

static void blame_chore(struct diagnosis *diagnosis, const struct chore *chore) {
    const struct profile *profile = diagnosis->profile;
    struct measure measure = measure_of(diagnosis, METRIC_SAMPLED_WORK, NULL);
    uint32_t top = blame_region_row(diagnosis, PROFILE_ROOT);
    struct system_time time = find_system_time(&measure, top, chore->use);

    /* Samples add up a rank's threads, which do it at the same time. */
    struct measure in_mpi = measure_of(diagnosis, METRIC_SAMPLED_MPI, NULL);
    profile_number run_ns = diagnosis->findings->run_ns;
    profile_number sampled_ns = fmaxl(run_ns, measure_at(&measure, top) + measure_at(&in_mpi, top));
    profile_number share = time.ns / sampled_ns;
    if (share < LEAST_CHORE_SHARE || !blame_is_certain(diagnosis, time.ns / 2, time.ns))
        return;

    struct finding *finding = diagnosis_report(diagnosis, chore->kind, PROFILE_ROOT,
                                               AVOIDING_SAVES * share * run_ns, chore->advice);
    if (!finding)
        return;

    const struct blame *blame = &time.costliest;
    profile_number in_function_ns = find_system_time(&measure, blame->function, chore->use).ns;
    blame_set_code(finding, profile, blame);
    text_add(&finding->evidence, chore->name);
    evidence_add(finding, " takes {share} of the time, and {share} of that is in ", (double)share,
                 (double)(in_function_ns / time.ns));
    blame_add_function(&finding->evidence, profile, blame->function);
    evidence_add(finding, ".");

    blame_describe_callers(finding, profile, blame);
    blame_describe_missing_symbols(finding, &measure, blame);
}

void blame_allocation(struct diagnosis *diagnosis) {
    blame_chore(diagnosis,
                &(struct chore){
                    .kind = &allocation_finding,
                    .use = SYSTEM_ALLOCATING,
                    .name = "Allocating and freeing memory",
                    .advice = "Allocate once, outside the loop, and use the memory again",
                });
}

static profile_number mpi_calls_of_a_rank(const struct summary *summary) {
    const struct profile *profile = summary->profile;
    uint32_t table = code_table(summary, TABLE_FUNCTIONS);
    uint32_t metric = profile_find_metric(profile, METRIC_CALLS);

    profile_number calls = 0;
    for (uint32_t row = table; row != PROFILE_NONE; row = profile_walk(profile, table, row))
        calls += spread_or_zero(summary_spread(summary, row, metric).avg);
    return calls;
}

/* Many calls that move nothing are a loop of polls, and collectives cannot simply be joined. */
static bool are_small_messages(const struct summary *summary, profile_number calls) {
    const uint64_t *counts = traffic_at(&summary->traffic, PROFILE_ROOT)->values;
    profile_number messages = (profile_number)counts[P2P_MESSAGES_SENT];
    return messages / summary->ranks >= calls / MOST_CALLS_A_MESSAGE &&
           counts[P2P_BYTES_SENT] < messages * SMALL_MESSAGE_BYTES;
}

/* Calls such as MPI.Wtime are not counted, so a loop of them must be told by its lack of data. */
static bool sends_enough_to_pickle(const struct summary *summary, profile_number ns) {
    profile_number bytes = traffic_sent(traffic_at(&summary->traffic, PROFILE_ROOT));
    return ns <= bytes / summary->ranks * MOST_PICKLING_NS_A_BYTE;
}

static struct finding *find_kind(struct findings *findings, const struct finding_kind *kind) {
    for (uint32_t i = 0; i < findings->all.count; i++) {
        if (findings->all.items[i].kind == kind)
            return &findings->all.items[i];
    }

    return NULL;
}

/* MPI's own times do not show what each call costs in the binding. */
static void blame_many_messages(struct diagnosis *diagnosis, profile_number mpi4py_ns) {
    struct finding *known = find_kind(diagnosis->findings, &small_messages_finding);
    if (known) {
        known->saving_ns = fminl(known->saving_ns + AVOIDING_SAVES * mpi4py_ns,
                                 AVOIDING_SAVES * diagnosis->findings->run_ns);
        evidence_add(known, " mpi4py itself takes {time} more.", (double)mpi4py_ns);
        return;
    }

    blame_chore(diagnosis, &(struct chore){
                               .kind = &small_messages_finding,
                               .use = SYSTEM_IN_MPI4PY,
                               .name = "Passing so many messages through mpi4py",
                               .advice = "Gather the data in one NumPy array, and send that as one "
                                         "message, with comm.Send or the like",
                           });
}

void blame_mpi4py(struct diagnosis *diagnosis) {
    struct measure measure = measure_of(diagnosis, METRIC_SAMPLED_WORK, NULL);
    uint32_t top = blame_region_row(diagnosis, PROFILE_ROOT);
    profile_number ns = find_system_time(&measure, top, SYSTEM_IN_MPI4PY).ns;
    profile_number calls = mpi_calls_of_a_rank(diagnosis->summary);
    if (ns < LEAST_MPI4PY_NS || !calls)
        return;

    if (ns < calls * LEAST_PICKLING_NS_A_CALL) {
        if (are_small_messages(diagnosis->summary, calls))
            blame_many_messages(diagnosis, ns);
        return;
    }

    if (!sends_enough_to_pickle(diagnosis->summary, ns))
        return;

    blame_chore(
        diagnosis,
        &(struct chore){
            .kind = &pickling_finding,
            .use = SYSTEM_IN_MPI4PY,
            .name = "Pickling and unpickling the objects that mpi4py sends",
            .advice =
                "Keep the data in NumPy arrays, and send them with the methods that begin with "
                "a capital, such as comm.Send or comm.Allgather",
        });
}

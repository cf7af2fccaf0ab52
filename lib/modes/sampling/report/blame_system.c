#include "modes/sampling/report/blame_system.h"

#include "base/patterns.h"
#include "modes/sampling/code.h"
#include "modes/sampling/report/blame_calls.h"
#include "modes/sampling/report/system_time.h"
#include "profile/places.h"

#include <math.h>

static const struct finding_kind sleeping_finding = {"sleeping", "Sleeping or blocked"};

enum { LEAST_POLLS = 20 };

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

static bool is_in_same_file(const char *location, const char *other) {
    size_t length = strcspn(location, ":+");
    return length == strcspn(other, ":+") && strncmp(location, other, length) == 0;
}

/* The average rank's polls of MPI in the source file of a line, or without lines in its module. */
static profile_number polls_near(const struct diagnosis *diagnosis, uint32_t line) {
    const struct profile *profile = diagnosis->profile;
    const struct profile_node *nodes = profile->nodes.items;
    uint32_t table = code_table(diagnosis->summary, TABLE_CALLSITES);
    profile_number polls = 0;

    for (uint32_t row = table; row != PROFILE_NONE; row = profile_walk(profile, table, row)) {
        if (nodes[row].depth >= 3 &&
            functions_role(nodes[code_site_call(profile, row)].name) == ROLE_POLLING &&
            is_in_same_file(basename(place_location(nodes[row].name)), basename(nodes[line].name)))
            polls += spread_or_zero(summary_total(diagnosis->summary, row, METRIC_CALLS));
    }

    return polls / diagnosis->summary->ranks;
}

static bool is_on_all_ranks(const struct measure *measure, const struct blame *blame) {
    if (!(blame->ns > 0))
        return false;

    const struct summary *summary = measure->diagnosis->summary;
    struct spread time = summary_spread(summary, blame->callee, measure->metric);
    return time.ranks == summary->ranks && time.min >= time.avg / 4;
}

/* Only the last nap of each wait is in vain. The others wait for a message, like a blocking call,
 * of which a fix is taken to save half. Sleep with no polls near it is taken to be meant. */
static void blame_naps(struct diagnosis *diagnosis, const struct measure *work,
                       const struct blame *sleep) {
    double polls = sleep->ns > 0 ? (double)polls_near(diagnosis, sleep->line) : 0;
    if (polls < LEAST_POLLS)
        return;

    const struct summary *summary = diagnosis->summary;
    const uint64_t *traffic = traffic_at(&summary->traffic, PROFILE_ROOT)->values;
    double waits =
        (double)(traffic[P2P_MESSAGES_RECEIVED] + traffic[COLLECTIVE_CALLS]) / summary->ranks;

    struct side_work naps = {
        .kind = &sleeping_finding,
        .use = SYSTEM_SLEEPING,
        .name = "Sleeping between polls",
        .advice = "Even out the work, or do some of it meanwhile: the naps wait for other ranks. "
                  "With MPI_Wait in their place, a rerun can name the late code",
        .needed_share = 0.5};
    if (polls < 3 * waits && is_on_all_ranks(work, sleep)) {
        naps.advice = "Wait in MPI_Wait or MPI_Probe, which returns as soon as the message is "
                      "there, or sleep for less";
        naps.needed_share = 0;
    }

    blame_side_work(diagnosis, &naps);
}

/* A team's stacks go on in that of the thread which started it. Any other thread has an outermost
 * function of its own, which the main thread never runs. */
static profile_number independent_threads_ns(struct diagnosis *diagnosis, uint32_t top) {
    const struct profile *profile = diagnosis->profile;
    const struct profile_node *nodes = profile->nodes.items;
    struct measure work = measure_of(diagnosis, METRIC_SAMPLED_WORK, NULL);
    struct measure in_threads = measure_of(diagnosis, METRIC_SAMPLED_PARALLEL, NULL);
    profile_number ns = 0;

    for (uint32_t row = top; row != PROFILE_NONE; row = profile_walk(profile, top, row)) {
        if (stacks_is_function(&nodes[row]) && !stacks_is_function(&nodes[nodes[row].parent]) &&
            measure_at(&in_threads, row) >= measure_at(&work, row))
            ns += measure_at(&in_threads, row);
    }

    return ns;
}

void blame_sleep_on_all_ranks(struct diagnosis *diagnosis) {
    const struct profile *profile = diagnosis->profile;
    uint32_t top = blame_region_row(diagnosis, PROFILE_ROOT);
    struct measure work = measure_of(diagnosis, METRIC_SAMPLED_WORK, NULL);

    /* Other threads may work while the main one sleeps. */
    if (findings_have(diagnosis->findings, &sleeping_finding, NULL) ||
        independent_threads_ns(diagnosis, top) > diagnosis->least_ns)
        return;

    struct blame sleep = find_system_time(&work, top, SYSTEM_SLEEPING).costliest;
    blame_naps(diagnosis, &work, &sleep);

    struct blame block = find_system_time(&work, top, SYSTEM_BLOCKING).costliest;
    if (is_on_all_ranks(&work, &block) && waits_for_child(profile->nodes.items[block.callee].name))
        blame_side_work(diagnosis,
                        &(struct side_work){
                            .kind = &sleeping_finding,
                            .use = SYSTEM_BLOCKING,
                            .name = "Waiting for child processes",
                            .advice =
                                "Replace small commands, such as mkdir, by library calls. If a "
                                "child does the real work, profile that program",
                        });
}

void blame_locks(struct diagnosis *diagnosis) {
    static const struct finding_kind locks_finding = {"locks", "Time lost on a lock"};

    blame_side_work(diagnosis,
                    &(struct side_work){
                        .kind = &locks_finding,
                        .use = SYSTEM_LOCKING,
                        .blocks_threads = true,
                        .name = "Taking locks and waiting for them",
                        .advice =
                            "Do the work before taking the lock, and hold it only to store the "
                            "result. Or give each thread data of its own, and combine them at "
                            "the end",
                    });
}

void blame_atomics(struct diagnosis *diagnosis) {
    static const struct finding_kind atomics_finding = {"atomics", "Time lost on atomic updates"};

    /* A plain update of the same memory would take some of that time too. */
    blame_side_work(
        diagnosis,
        &(struct side_work){
            .kind = &atomics_finding,
            .use = SYSTEM_ATOMIC,
            .needed_share = 0.1,
            .name = "Updating shared values atomically",
            .advice = "If they add up values, let each thread add into a copy of its own, as a "
                      "reduction clause does. If they count references, as shared_ptr does, pass "
                      "it by reference",
        });
}

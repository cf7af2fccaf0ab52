#include "modes/sampling/report/blame_system.h"

#include "base/patterns.h"
#include "modes/sampling/code.h"
#include "modes/sampling/report/blame_calls.h"
#include "modes/sampling/report/system_time.h"

#include <math.h>

static const struct finding_kind sleeping_finding = {"sleeping", "Sleeping or blocked"};
static const struct finding_kind allocation_finding = {"allocation", "Memory allocation"};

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

void blame_allocation(struct diagnosis *diagnosis) {
    blame_chore(diagnosis,
                &(struct chore){
                    .kind = &allocation_finding,
                    .use = SYSTEM_ALLOCATING,
                    .name = "Allocating and freeing memory",
                    .advice = "Allocate once, outside the loop, and use the memory again",
                });
}

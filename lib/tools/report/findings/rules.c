/* Prepares a diagnosis, and runs the rules of the core and of the modes in their order. */
#include "summary/waiting.h"
#include "tools/report/findings/coverage.h"
#include "tools/report/findings/diagnosis.h"
#include "tools/report/mode.h"

#include <math.h>
#include <stdlib.h>

/* Why a run gets no findings, or NULL. After a hang or a crash, times say nothing of its speed. */
static const char *reason_to_withhold(const struct summary *summary, profile_number least_ns) {
    const struct profile *profile = summary->profile;
    if (run_is_complete(profile))
        return NULL;
    if (summary->ranks < profile->size)
        return "Findings need every rank's data.";

    bool stalled = summary->time.max - summary->time.min >= least_ns;
    for (uint32_t i = 0; i < profile->positions.count; i++) {
        const struct profile_position *at = &profile->positions.items[i];
        stalled |= !at->thread && profile_is_mpi(profile, at->node) && at->node_ns >= least_ns;
    }

    if (stalled)
        return "Speed is not judged, since waiting at the end of an unfinished run would distort "
               "it.";
    return NULL;
}

static bool has_mpi_times(const struct summary *summary) { return !isnan(summary->mpi_share); }

static void total_roles(struct diagnosis *diagnosis) {
    const struct summary *summary = diagnosis->summary;
    const struct profile *profile = diagnosis->profile;
    for (uint32_t node = 0; node < profile->nodes.count; node++) {
        const struct profile_node *at = &profile->nodes.items[node];
        enum function_role role = profile_is_mpi(profile, node) ? functions_role(at->name) : ROLES;
        diagnosis->roles[node] = (uint8_t)role;
        if (role == ROLES || at->parent != summary->functions)
            continue;

        diagnosis->role_ns[role] += spread_or_zero(diagnosis_time(diagnosis, node).avg);
        diagnosis->role_transfer_ns[role] += waiting_of_function(summary, node).transfer_ns;
    }
}

/* MPI time that is not known to be work, and the time by which ranks finish early. A loop of polls
 * is one way of standing idle, though no single poll waits. */
static profile_number idle_time(const struct diagnosis *diagnosis) {
    const struct summary *summary = diagnosis->summary;
    if (!has_mpi_times(summary) || summary->ranks < 2)
        return 0;

    profile_number ns = summary->mpi_share * summary->time.avg;
    for (enum function_role role = 0; role < ROLES; role++) {
        if (role != ROLE_POLLING && role != ROLE_FILE)
            ns -= diagnosis->role_transfer_ns[role];
    }

    ns = fmaxl(0, ns);
    if (summary->profile->native && run_is_complete(summary->profile))
        ns += summary->time.max - summary->time.avg;
    return ns;
}

static void run_modes(struct diagnosis *diagnosis, enum finding_stage stage) {
    for (const struct report_mode *const *mode = report_modes(); *mode; mode++) {
        if ((*mode)->find[stage])
            (*mode)->find[stage](diagnosis);
    }
}

/* Causes come before symptoms. */
static void run_rules(struct diagnosis *diagnosis) {
    run_modes(diagnosis, STAGE_MACHINE);
    find_file_io(diagnosis);
    run_modes(diagnosis, STAGE_LIBRARIES);
    find_uneven_work(diagnosis);
    run_modes(diagnosis, STAGE_AFTER_BALANCE);
    run_modes(diagnosis, STAGE_BEFORE_CALLS);

    find_hot_spot(diagnosis);
    find_small_messages(diagnosis);
    find_polling(diagnosis);
    find_blocked_time(diagnosis);
    find_repeated_setup(diagnosis);
    find_one_sided(diagnosis);

    run_modes(diagnosis, STAGE_CODE);
    find_declared(diagnosis);
    find_overhead(diagnosis);
    run_modes(diagnosis, STAGE_DETAILS);
}

static bool diagnose(struct findings *findings, const struct summary *summary) {
    findings->run_ns = summary_elapsed_ns(summary);
    struct diagnosis diagnosis = {.summary = summary,
                                  .profile = summary->profile,
                                  .findings = findings,
                                  .least_ns = findings_least_ns(findings->run_ns)};

    run_modes(&diagnosis, STAGE_ENDING);
    for (uint32_t i = 0; i < findings->all.count; i++)
        findings->all.items[i].precedence = findings->all.count - i;

    /* What those rules have said of an unfinished run stands in place of a reason to withhold. */
    bool is_explained = !run_is_complete(summary->profile) && findings->all.count;
    const char *reason = reason_to_withhold(summary, diagnosis.least_ns);
    if (!is_explained && !findings->note)
        findings->note = reason;
    if (is_explained || reason || !(findings->run_ns > 0))
        return findings_keep_best(findings) && !diagnosis.failed;

    diagnosis.roles = malloc(summary->profile->nodes.count);
    if (!diagnosis.roles)
        return false;

    total_roles(&diagnosis);
    diagnosis.idle_ns = idle_time(&diagnosis);
    run_rules(&diagnosis);

    for (uint32_t i = 0; i < diagnosis.peers.count; i++)
        summary_free(&diagnosis.peers.items[i]);
    free(diagnosis.peers.items);
    free(diagnosis.roles);
    coverage_describe(&diagnosis);
    return findings_keep_best(findings) && !diagnosis.failed;
}

bool findings_build(struct findings *findings, const struct summary *summary) {
    *findings = (struct findings){0};
    if (summary->rank == PROFILE_NONE)
        return diagnose(findings, summary);

    struct summary whole;
    bool done = summary_view(&whole, summary->profile, PROFILE_NONE) && diagnose(findings, &whole);
    summary_free(&whole);
    return done;
}

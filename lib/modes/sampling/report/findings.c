#include "modes/sampling/report/findings.h"

#include "modes/sampling/report/blame.h"
#include "modes/sampling/report/blame_allocation.h"
#include "modes/sampling/report/blame_calls.h"
#include "modes/sampling/report/blame_files.h"
#include "modes/sampling/report/blame_mpi4py.h"
#include "modes/sampling/report/blame_polls.h"
#include "modes/sampling/report/blame_system.h"
#include "modes/sampling/report/blame_work.h"
#include "modes/sampling/report/reference_blas.h"
#include "modes/sampling/report/task_pool.h"
#include "profile/stacks.h"
#include "tools/report/mode.h"

enum { CODE_WIDTH = 60 };

static bool is_about_calls(const struct diagnosis *diagnosis, const struct finding *finding) {
    return profile_is_mpi(diagnosis->profile, finding->node) ||
           finding->kind == &small_messages_finding || finding->kind == &hot_spot_finding;
}

/* An imbalance that has no place, and is too small for the samples to find one, is no more than a
 * short run sees by chance. */
static bool is_chance(const struct diagnosis *diagnosis, const struct finding *finding) {
    profile_number work_ns = diagnosis->summary->compute_time.max;
    return finding_is_uneven_work(finding) && finding->node == PROFILE_ROOT &&
           !finding->code.function.length &&
           finding->saving_ns < blame_sampling_error_ns(diagnosis, work_ns);
}

static void blame_excess(struct diagnosis *diagnosis, struct finding *finding) {
    const struct summary *whole = diagnosis->summary;
    diagnosis->summary = diagnosis_peers_of(diagnosis, finding->slowest_rank);

    if (!blame_files_for_excess(diagnosis, finding) && !blame_sleep_for_excess(diagnosis, finding))
        blame_work_for_excess(diagnosis, finding);
    blame_missing_progress(diagnosis, finding);
    diagnosis->summary = whole;
}

static void blame_calls(struct diagnosis *diagnosis, struct finding *finding) {
    blame_mpi_call(diagnosis, finding);
    if (diagnosis->roles[finding->node] == ROLE_POLLING)
        blame_timed_polls(diagnosis, finding);
}

/* For a finding about the calls of a library, which are regions under its mode's options. */
static void blame_library_call(struct diagnosis *diagnosis, struct finding *finding) {
    const struct profile *profile = diagnosis->profile;
    struct measure measure = measure_of(diagnosis, METRIC_SAMPLED_WORK, NULL);
    uint32_t top = blame_region_row(diagnosis, finding->node);
    struct blame blame = blame_find(&measure, top);
    if (blame.function == PROFILE_NONE)
        return;

    blame_set_code(finding, profile, &blame);
    evidence_add(finding, " {share} of this call's time is in ",
                 (double)(blame.ns / measure_at(&measure, top)));
    finding_add_code(&finding->evidence, &finding->code, CODE_WIDTH);
    evidence_add(finding, ".");
    blame_describe_callers(finding, profile, &blame);
}

void find_code(struct diagnosis *diagnosis) {
    for (uint32_t i = 0; i < diagnosis->findings->all.count; i++) {
        struct finding *finding = &diagnosis->findings->all.items[i];
        if (finding->file.length) /* It was measured, and has its code. */
            blame_files_add_waiting(diagnosis, finding);
        else if (is_about_calls(diagnosis, finding))
            blame_calls(diagnosis, finding);
        else if (finding_is_uneven_work(finding))
            blame_excess(diagnosis, finding);
        else if (modes_is_library_call(&diagnosis->profile->nodes.items[finding->node]))
            blame_library_call(diagnosis, finding);
    }

    for (uint32_t i = diagnosis->findings->all.count; i-- > 0;) {
        if (is_chance(diagnosis, &diagnosis->findings->all.items[i]))
            findings_remove(diagnosis->findings, i);
    }

    blame_files_on_all_ranks(diagnosis);
    blame_sleep_on_all_ranks(diagnosis);
    blame_allocation(diagnosis);
    blame_locks(diagnosis);
    blame_atomics(diagnosis);
    blame_mpi4py(diagnosis);
    find_small_tasks(diagnosis);
    find_reference_blas(diagnosis);
}

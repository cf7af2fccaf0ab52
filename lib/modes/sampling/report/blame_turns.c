#include "modes/sampling/report/blame_turns.h"

#include "modes/sampling/code.h"
#include "modes/sampling/report/blame.h"
#include "modes/sampling/report/user_functions.h"
#include "modes/sampling/report/work_before.h"
#include "profile/user_code.h"

#include <math.h>

/* How many errors of sampling an excess must be. Many functions are tried, so it is strict. */
static const double LEAST_CERTAINTY = 3;

/* Summed over the ranks. */
struct work {
    profile_number ns, late_ns;
};

struct suspect {
    uint32_t row; /* Of TABLE_WORK_BEFORE, or PROFILE_NONE. */
    profile_number excess_ns;
    double late_share, others_late_share;
};

static struct work work_at(const struct diagnosis *diagnosis, uint32_t row) {
    profile_number late_ns =
        spread_or_zero(summary_total(diagnosis->summary, row, METRIC_SAMPLED_LATE));
    profile_number early_ns =
        spread_or_zero(summary_total(diagnosis->summary, row, METRIC_SAMPLED_EARLY));
    return (struct work){late_ns + early_ns, late_ns};
}

/* The time that is late or early together: a sample's, or a step's if that has several. Ranks
 * are sampled at the same moments, so more of them may add no certainty. */
static profile_number trial_ns(const struct diagnosis *diagnosis, uint32_t site_row) {
    const struct summary *summary = diagnosis->summary;
    profile_number calls =
        summary_total(summary, work_before_site(summary->profile, site_row), METRIC_CALLS);
    return fmaxl(blame_sample_ns(diagnosis) * fmaxl(1, summary->ranks - 1.0L),
                 calls > 0 ? work_at(diagnosis, site_row).ns / calls : 0);
}

/* Compares a function with the rest of the work before the same site. */
static struct suspect judge(const struct diagnosis *diagnosis, uint32_t row) {
    struct work own = work_at(diagnosis, row);
    uint32_t site_row = diagnosis->profile->nodes.items[row].parent;
    struct work all = work_at(diagnosis, site_row);
    profile_number rest_ns = all.ns - own.ns;
    if (!(own.ns > 0 && rest_ns > 0))
        return (struct suspect){.row = PROFILE_NONE};

    double late_share = (double)(all.late_ns / all.ns);
    profile_number excess_ns = own.late_ns - late_share * own.ns;
    profile_number variance = late_share * (1 - late_share) * own.ns * rest_ns / all.ns;
    if (!(excess_ns > LEAST_CERTAINTY * sqrtl(variance * trial_ns(diagnosis, site_row))))
        return (struct suspect){.row = PROFILE_NONE};

    return (struct suspect){row, excess_ns, (double)(own.late_ns / own.ns),
                            (double)((all.late_ns - own.late_ns) / rest_ns)};
}

static struct suspect find_suspect(const struct diagnosis *diagnosis) {
    const struct profile *profile = diagnosis->profile;
    uint32_t table = code_table(diagnosis->summary, TABLE_WORK_BEFORE);
    struct suspect best = {.row = PROFILE_NONE};

    for (uint32_t row = table; row != PROFILE_NONE; row = profile_walk(profile, table, row)) {
        const struct profile_node *node = &profile->nodes.items[row];
        if (!stacks_is_function(node) || !code_has_symbol(node->name))
            continue;

        struct suspect suspect = judge(diagnosis, row);
        if (suspect.excess_ns > best.excess_ns)
            best = suspect;
    }

    return best;
}

static void name_function(struct diagnosis *diagnosis, struct finding *finding, const char *name) {
    const char *line = user_functions_find(diagnosis, name).line;
    finding_set_code(finding, name, line ? line : "");
    code_add_function(&finding->evidence, name, false);
}

static bool blame_late_work(struct diagnosis *diagnosis, struct finding *finding) {
    struct suspect suspect = find_suspect(diagnosis);
    if (suspect.row == PROFILE_NONE || suspect.excess_ns < finding->saving_ns / 16)
        return false;

    evidence_add(finding, " It is ");
    name_function(diagnosis, finding, diagnosis->profile->nodes.items[suspect.row].name);
    evidence_add(finding,
                 " that varies: {share} of its time is in steps where the rank comes late, against "
                 "{share} of other work.",
                 suspect.late_share, suspect.others_late_share);
    return true;
}

/* With no other work to compare it with, a function may still be the only one that is long enough.
 */
static bool blame_main_work(struct diagnosis *diagnosis, struct finding *finding) {
    struct user_work longest = user_functions_find(diagnosis, NULL);
    if (!longest.function || !code_has_symbol(longest.function) ||
        !blame_is_only_suspect(diagnosis, longest.ns, longest.all_ns, finding->saving_ns))
        return false;

    evidence_add(finding, " Of all the work, {share} is in ", longest.ns / longest.all_ns);
    name_function(diagnosis, finding, longest.function);
    evidence_add(finding, ".");
    return true;
}

/* Ranks that append to one file do so in turn, with a barrier between. */
static bool blame_turns_at_files(struct diagnosis *diagnosis, struct finding *finding) {
    const struct profile *profile = diagnosis->profile;
    const struct profile_node *nodes = profile->nodes.items;
    struct measure in_mpi = measure_of(diagnosis, METRIC_SAMPLED_MPI, NULL);
    struct measure work = measure_of(diagnosis, METRIC_SAMPLED_WORK, NULL);
    struct measure files = measure_of(diagnosis, METRIC_SAMPLED_FILES, NULL);
    uint32_t table = code_table(diagnosis->summary, TABLE_USER_STACKS);

    struct blame costliest = {0};
    profile_number waiting_ns = 0;
    for (uint32_t row = table; row != PROFILE_NONE; row = profile_walk(profile, table, row)) {
        uint32_t line = nodes[row].parent, function = nodes[line].parent;
        if (!profile_is_mpi(profile, row) || !stacks_is_line(&nodes[line]) ||
            !(measure_at(&files, function) > measure_at(&work, function) / 2))
            continue;

        profile_number ns = measure_at(&in_mpi, row);
        waiting_ns += ns;
        if (ns > costliest.ns)
            costliest = (struct blame){.function = function, .line = line, .ns = ns};
    }

    if (waiting_ns < 0.7L * finding->saving_ns)
        return false;

    blame_set_code(finding, profile, &costliest);
    evidence_add(finding, " They take turns at their files, and wait most in ");
    blame_add_function(&finding->evidence, profile, costliest.function);
    evidence_add(finding, ".");
    text_truncate(&finding->advice, 0);
    text_add(&finding->advice, "Let the ranks read or write at the same time, with MPI-IO or a "
                               "file each. Quicker I/O also shortens the turns.");
    return true;
}

void find_code_of_moving_work(struct diagnosis *diagnosis) {
    if (code_table(diagnosis->summary, TABLE_USER_STACKS) == PROFILE_NONE)
        return;

    for (uint32_t i = 0; i < diagnosis->findings->all.count; i++) {
        struct finding *finding = &diagnosis->findings->all.items[i];
        if (finding->kind == &moving_imbalance_finding &&
            !blame_turns_at_files(diagnosis, finding) && !blame_main_work(diagnosis, finding) &&
            !blame_late_work(diagnosis, finding))
            evidence_add(finding,
                         " No function varies more than the others, as far as the samples show.");
    }
}

#include "modes/sampling/report/uneven_phases.h"

#include "modes/sampling/code.h"
#include "modes/sampling/report/blame.h"
#include "modes/sampling/report/late_work.h"
#include "modes/sampling/report/work_before.h"
#include "profile/user_code.h"
#include "table/units.h"

#include <math.h>

/* The waiting at one collective for the rank that has most to do before it. */
struct phase {
    uint32_t row, late_rank;
    profile_number wait_ns;
};

static struct phase read_phase(const struct diagnosis *diagnosis, uint32_t row) {
    const struct profile *profile = diagnosis->profile;
    if (!late_work_is_site(profile, row) ||
        functions_role(late_work_call(profile, row)) != ROLE_COLLECTIVE)
        return (struct phase){0};

    struct spread work = late_work_time(diagnosis, row);
    struct spread call = code_time(diagnosis->summary, CODE_SITES, work_before_site(profile, row));
    if (call.ranks != diagnosis->summary->ranks || work.max_rank == PROFILE_NONE ||
        !blame_is_certain(diagnosis, work.max - work.avg, work.max))
        return (struct phase){0};

    /* The calls' times are exact, and the samples confirm that work is the reason. */
    return (struct phase){row, work.max_rank,
                          fminl(call.avg - call.min, 1.25L * (work.max - work.avg))};
}

static bool is_named_already(const struct findings *findings, uint32_t rank) {
    for (uint32_t i = 0; i < findings->all.count; i++) {
        if (rank_set_has(&findings->all.items[i].ranks, rank))
            return true;
    }
    return false;
}

/* The longest wait for a rank that no finding has named. */
static struct phase find_hidden_phase(const struct diagnosis *diagnosis, uint32_t table) {
    struct phase longest = {0};
    for (uint32_t row = table; row != PROFILE_NONE;
         row = profile_walk(diagnosis->profile, table, row)) {
        struct phase phase = read_phase(diagnosis, row);
        if (phase.wait_ns > longest.wait_ns &&
            !is_named_already(diagnosis->findings, phase.late_rank))
            longest = phase;
    }

    return longest;
}

/* The function that has over half of the late rank's excess in a phase, or PROFILE_NONE. */
static uint32_t find_phase_function(const struct diagnosis *diagnosis, struct phase phase) {
    const struct profile_node *nodes = diagnosis->profile->nodes.items;
    struct spread whole = late_work_time(diagnosis, phase.row);

    for (uint32_t row = nodes[phase.row].first_child; row != PROFILE_NONE;
         row = nodes[row].next_sibling) {
        struct spread work = late_work_time(diagnosis, row);
        if (code_has_symbol(nodes[row].name) && work.max_rank == phase.late_rank &&
            work.max - work.avg > (whole.max - whole.avg) / 2)
            return row;
    }

    return PROFILE_NONE;
}

/* Totals cannot name a function that other ranks run more of in another phase. */
static void name_phase_function(struct diagnosis *diagnosis, struct finding *finding,
                                struct phase phase) {
    uint32_t row = find_phase_function(diagnosis, phase);
    if (row == PROFILE_NONE)
        return;

    struct spread work = late_work_time(diagnosis, row);
    late_work_set_code(diagnosis, finding, row);

    text_truncate(&finding->evidence, 0);
    evidence_add(
        finding,
        "Rank {count} spends {time} in this function, against an average of {time}, before ",
        (double)phase.late_rank, (double)work.max, (double)work.avg);
    late_work_add_call(finding, diagnosis->profile, phase.row);
    evidence_add(finding, ". The others wait there.");

    text_truncate(&finding->advice, 0);
    text_printf(&finding->advice, "Move about %.0Lf%% of its work before that call from ",
                100 * (work.max - work.avg) / work.max);
    units_add_rank_words(&finding->advice, &finding->ranks, false);
    text_add(&finding->advice, " to the other ranks.");
}

static struct phase find_longest_phase(const struct diagnosis *diagnosis, uint32_t table,
                                       uint32_t late_rank) {
    struct phase longest = {0};
    for (uint32_t row = table; row != PROFILE_NONE;
         row = profile_walk(diagnosis->profile, table, row)) {
        struct phase phase = read_phase(diagnosis, row);
        if (phase.late_rank == late_rank && phase.wait_ns > longest.wait_ns)
            longest = phase;
    }

    return longest;
}

static const char *phase_function_name(const struct diagnosis *diagnosis, struct phase phase) {
    uint32_t row = find_phase_function(diagnosis, phase);
    return row == PROFILE_NONE ? "" : diagnosis->profile->nodes.items[row].name;
}

/* Work that another rank does in another phase has made a rank's total excess look smaller. The
 * finding names one function, so only the phases in which that one is late count. */
static void raise_saving(struct diagnosis *diagnosis, struct finding *finding, uint32_t table) {
    struct phase longest = find_longest_phase(diagnosis, table, finding->slowest_rank);
    if (!(longest.wait_ns > 0))
        return;

    const char *function = phase_function_name(diagnosis, longest);
    profile_number wait_ns = 0;
    for (uint32_t row = table; row != PROFILE_NONE;
         row = profile_walk(diagnosis->profile, table, row)) {
        struct phase phase = read_phase(diagnosis, row);
        if (phase.wait_ns > 0 && phase.late_rank == longest.late_rank &&
            strcmp(phase_function_name(diagnosis, phase), function) == 0)
            wait_ns += phase.wait_ns;
    }

    if (wait_ns <= 1.25L * finding->saving_ns)
        return;

    finding->saving_ns += diagnosis_explain(diagnosis, wait_ns - finding->saving_ns);
    name_phase_function(diagnosis, finding, longest);
}

static bool report_phase(struct diagnosis *diagnosis, struct phase phase) {
    profile_number saving_ns = fminl(phase.wait_ns, diagnosis->idle_ns - diagnosis->explained_ns);
    struct finding *finding =
        diagnosis_report(diagnosis, &load_imbalance_finding, PROFILE_ROOT, saving_ns,
                         "Even out the work before that call, since every rank waits for it there");
    if (!finding)
        return false;

    diagnosis_explain(diagnosis, saving_ns);
    finding->slowest_rank = phase.late_rank;
    late_work_add_ranks(finding, diagnosis, phase.row);
    evidence_add(finding, "The others wait {time} a rank for {ranks} at {name}.",
                 (double)phase.wait_ns, late_work_call(diagnosis->profile, phase.row));
    name_phase_function(diagnosis, finding, phase);
    return true;
}

void find_uneven_phases(struct diagnosis *diagnosis) {
    uint32_t table = late_work_table(diagnosis);
    if (table == PROFILE_NONE || diagnosis->peers.count)
        return;

    uint32_t earlier_count = diagnosis->findings->all.count;
    for (int i = 0; i < FINDINGS_LIMIT; i++) {
        if (!report_phase(diagnosis, find_hidden_phase(diagnosis, table)))
            break;
    }

    for (uint32_t i = 0; i < earlier_count; i++) {
        struct finding *finding = &diagnosis->findings->all.items[i];
        if (finding_is_uneven_work(finding) && finding->node == PROFILE_ROOT)
            raise_saving(diagnosis, finding, table);
    }
}

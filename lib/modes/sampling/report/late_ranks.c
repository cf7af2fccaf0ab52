#include "modes/sampling/report/late_ranks.h"

#include "modes/sampling/code.h"
#include "modes/sampling/report/blame.h"
#include "modes/sampling/report/user_functions.h"
#include "modes/sampling/report/work_before.h"
#include "profile/user_code.h"
#include "table/units.h"

#include <math.h>

static const struct finding_kind late_sender_finding = {"late_sender", "Work before a send"};

/* With fewer ranks at work at a time, they form a chain, which has a finding of its own. */
static const double LEAST_AT_WORK = 1.15;

static struct spread sampled_at(const struct diagnosis *diagnosis, uint32_t row) {
    return summary_spread(diagnosis->summary, row,
                          profile_find_metric(diagnosis->profile, METRIC_SAMPLED));
}

/* Whether a row of either table is a site, and not an MPI function or the work before a site. */
static bool is_site(const struct profile *profile, uint32_t row) {
    const struct profile_node *node = &profile->nodes.items[row];
    return node->depth > 2 && !stacks_is_function(node) && !profile_is_others(profile, row);
}

static const char *call_at(const struct profile *profile, uint32_t row) {
    return profile->nodes.items[code_site_call(profile, row)].name;
}

static bool is_send(const char *call) {
    return strcasestr(call, "send") && !has_prefix(call, "MPI_Sendrecv");
}

/* Those that are nearer to the greatest time in this row than to the average. */
static void add_late_ranks(struct finding *finding, const struct diagnosis *diagnosis,
                           uint32_t row) {
    const struct profile *profile = diagnosis->profile;
    const struct profile_cell *cell =
        profile_find_cell(profile, row, profile_find_metric(profile, METRIC_SAMPLED));
    struct spread work = sampled_at(diagnosis, row);

    for (uint32_t i = 0; profile->has_rank_values && i < profile_cell_entries(cell); i++) {
        struct rank_value entry = profile_cell_entry(cell, i);
        if (entry.value > (work.avg + work.max) / 2)
            rank_set_add(&finding->ranks, entry.rank, entry.rank);
    }

    if (!finding->ranks.count)
        rank_set_add(&finding->ranks, work.max_rank, work.max_rank);
}

static void add_call(struct finding *finding, const struct profile *profile, uint32_t site) {
    evidence_add(finding, "{name} in ", call_at(profile, site));
    code_add_site(&finding->evidence, profile, site, false);
}

static void set_function(struct diagnosis *diagnosis, struct finding *finding, uint32_t row) {
    const char *name = diagnosis->profile->nodes.items[row].name;
    const char *line = user_functions_find(diagnosis, name).line;
    finding_set_code(finding, name, line ? line : "");
}

/* ---- Uneven phases ---- */

/* The waiting at one collective for the rank that has most to do before it. */
struct phase {
    uint32_t row, late_rank;
    profile_number wait_ns;
};

static struct phase read_phase(const struct diagnosis *diagnosis, uint32_t row) {
    const struct profile *profile = diagnosis->profile;
    if (!is_site(profile, row) || functions_role(call_at(profile, row)) != ROLE_COLLECTIVE)
        return (struct phase){0};

    struct spread work = sampled_at(diagnosis, row);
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
    struct spread whole = sampled_at(diagnosis, phase.row);

    for (uint32_t row = nodes[phase.row].first_child; row != PROFILE_NONE;
         row = nodes[row].next_sibling) {
        struct spread work = sampled_at(diagnosis, row);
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

    struct spread work = sampled_at(diagnosis, row);
    set_function(diagnosis, finding, row);

    text_truncate(&finding->evidence, 0);
    evidence_add(
        finding,
        "Rank {count} spends {time} in this function, against an average of {time}, before ",
        (double)phase.late_rank, (double)work.max, (double)work.avg);
    add_call(finding, diagnosis->profile, phase.row);
    evidence_add(finding, ". The others wait there.");

    text_truncate(&finding->advice, 0);
    text_printf(&finding->advice, "Move about %.0Lf%% of its work before that call from ",
                100 * (work.max - work.avg) / work.max);
    units_add_rank_words(&finding->advice, &finding->ranks, false);
    text_add(&finding->advice, " to the other ranks.");
}

/* Work that another rank does in another phase has made a rank's total excess look smaller. */
static void raise_saving(struct diagnosis *diagnosis, struct finding *finding, uint32_t table) {
    profile_number wait_ns = 0;
    struct phase longest = {0};

    for (uint32_t row = table; row != PROFILE_NONE;
         row = profile_walk(diagnosis->profile, table, row)) {
        struct phase phase = read_phase(diagnosis, row);
        if (phase.late_rank != finding->slowest_rank)
            continue;

        wait_ns += phase.wait_ns;
        if (phase.wait_ns > longest.wait_ns)
            longest = phase;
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
    add_late_ranks(finding, diagnosis, phase.row);
    evidence_add(finding, "The others wait {time} a rank for {ranks} at {name}.",
                 (double)phase.wait_ns, call_at(diagnosis->profile, phase.row));
    name_phase_function(diagnosis, finding, phase);
    return true;
}

/* Ranks that are slow in different phases may have even totals. */
static void find_uneven_phases(struct diagnosis *diagnosis, uint32_t table) {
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

/* ---- Late senders ---- */

/* A wait may be for a send, and then has received nothing. */
static bool receives(const struct profile *profile, uint32_t site) {
    const struct profile_cell *bytes =
        profile_find_cell(profile, site, profile_find_metric(profile, METRIC_SITE_RECEIVED));
    return !has_prefix(call_at(profile, site), "MPI_Wait") || (bytes && bytes->sum > 0);
}

/* The site of a receive or a wait at which any rank spends longest, or PROFILE_NONE. */
static uint32_t find_longest_receive(const struct diagnosis *diagnosis) {
    const struct profile *profile = diagnosis->profile;
    uint32_t table = code_table(diagnosis->summary, TABLE_CALLSITES), longest = PROFILE_NONE;
    profile_number most_ns = 0;

    for (uint32_t row = table; row != PROFILE_NONE; row = profile_walk(profile, table, row)) {
        if (!is_site(profile, row) || functions_role(call_at(profile, row)) != ROLE_BLOCKING ||
            is_send(call_at(profile, row)) || !receives(profile, row))
            continue;

        profile_number ns = code_time(diagnosis->summary, CODE_SITES, row).max;
        if (ns > most_ns) {
            most_ns = ns;
            longest = row;
        }
    }

    return longest;
}

/* A function that runs before a send for longer than before the receive that waits. */
struct delay {
    uint32_t row; /* Of TABLE_WORK_BEFORE. */
    profile_number ns;
};

static struct delay find_delay(const struct diagnosis *diagnosis, uint32_t table, uint32_t site) {
    const struct profile *profile = diagnosis->profile;
    uint32_t before_receive = work_before_find(profile, site);
    uint32_t receiver = code_time(diagnosis->summary, CODE_SITES, site).max_rank;
    struct delay longest = {PROFILE_NONE, 0};

    for (uint32_t row = table; row != PROFILE_NONE; row = profile_walk(profile, table, row)) {
        const struct profile_node *node = &profile->nodes.items[row];
        if (!stacks_is_function(node) || !code_has_symbol(node->name) ||
            !is_send(call_at(profile, row)))
            continue;

        struct spread work = sampled_at(diagnosis, row);
        uint32_t twin = profile_find_node(profile, before_receive, node->name);
        profile_number ns = work.max - spread_or_zero(sampled_at(diagnosis, twin).max);
        if (ns > longest.ns && work.max_rank != receiver && work.max_rank != PROFILE_NONE &&
            blame_is_certain(diagnosis, ns / 2, work.max))
            longest = (struct delay){row, ns};
    }

    return longest;
}

/* Nothing records which send a receive waits for. It is clear only if no other send is delayed. */
static bool is_only_late_send(const struct diagnosis *diagnosis, uint32_t table, uint32_t send,
                              profile_number wait_ns) {
    const struct profile *profile = diagnosis->profile;
    uint32_t sender = sampled_at(diagnosis, send).max_rank;

    for (uint32_t row = table; row != PROFILE_NONE; row = profile_walk(profile, table, row)) {
        if (row == send || !is_site(profile, row) || !strcasestr(call_at(profile, row), "send"))
            continue;

        struct spread work = sampled_at(diagnosis, row);
        if (work.max > wait_ns / 4 && (work.max_rank == sender || work.ranks > 1))
            return false;
    }

    return true;
}

static void describe_late_sender(struct diagnosis *diagnosis, struct finding *finding,
                                 struct delay delay, uint32_t site) {
    const struct profile *profile = diagnosis->profile;
    const struct profile_node *function = &profile->nodes.items[delay.row];
    struct spread wait = code_time(diagnosis->summary, CODE_SITES, site);

    set_function(diagnosis, finding, delay.row);
    add_late_ranks(finding, diagnosis, delay.row);

    evidence_add(finding, "On {ranks}, it runs for {time} before ",
                 (double)sampled_at(diagnosis, delay.row).max);
    add_call(finding, profile, function->parent);
    evidence_add(finding, ". Rank {count} waits {time} at ", (double)wait.max_rank,
                 (double)wait.max);
    add_call(finding, profile, site);
    evidence_add(finding, ".");
}

static void find_late_sender(struct diagnosis *diagnosis, uint32_t table) {
    const struct summary *summary = diagnosis->summary;
    uint32_t site = find_longest_receive(diagnosis);
    if (site == PROFILE_NONE ||
        summary->compute_time.avg * summary->ranks / summary->time.avg < LEAST_AT_WORK)
        return;

    struct delay delay = find_delay(diagnosis, table, site);
    profile_number wait_ns = code_time(summary, CODE_SITES, site).max;
    if (delay.row == PROFILE_NONE || delay.ns < wait_ns / 2 ||
        !is_only_late_send(diagnosis, table, diagnosis->profile->nodes.items[delay.row].parent,
                           wait_ns))
        return;

    /* Sending earlier takes no work from the busiest rank. */
    profile_number saving_ns =
        fminl(fminl(delay.ns, wait_ns), fminl(summary->time.avg - summary->compute_time.max,
                                              diagnosis->idle_ns - diagnosis->explained_ns));
    struct finding *finding =
        diagnosis_report(diagnosis, &late_sender_finding, PROFILE_ROOT, saving_ns,
                         "Send first, if the message does not need this function's result. If it "
                         "does, compute and send that part first");
    if (!finding)
        return;

    diagnosis_explain(diagnosis, saving_ns);
    describe_late_sender(diagnosis, finding, delay, site);
}

void find_late_ranks(struct diagnosis *diagnosis) {
    uint32_t table = code_table(diagnosis->summary, TABLE_WORK_BEFORE);
    if (table == PROFILE_NONE || diagnosis->crowded || diagnosis->summary->ranks < 2)
        return;

    /* A rank that waits for a message then comes late to the next collective. */
    find_late_sender(diagnosis, table);
    if (!diagnosis->peers.count)
        find_uneven_phases(diagnosis, table);
}

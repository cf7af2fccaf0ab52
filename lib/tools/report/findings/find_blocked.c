/* Findings about time in blocking calls that no other cause explains. */
#include "tools/report/findings/diagnosis.h"

#include <math.h>

static const struct finding_kind collectives_finding = {"collectives", "Time lost in collectives"};
static const struct finding_kind message_waits_finding = {"message_waits",
                                                          "Time blocked on messages"};
static const struct finding_kind chain_finding = {"message_waits", "Ranks work one after another"};

/* A small collective that takes longer is taken to be waiting for some rank. */
static const double LONG_WAIT_NS = 500e3;
/* From this size on, a call's time goes with its bytes, and joining calls saves little. */
static const double LARGE_CALL_BYTES = 2048;
/* In a chain, the number of ranks that compute at a time is this near to one. */
static const double CHAIN_TOLERANCE = 0.15;

static profile_number average_call_ns(const struct diagnosis *diagnosis, uint32_t node) {
    return diagnosis_time(diagnosis, node).avg / diagnosis_calls(diagnosis, node).avg;
}

static profile_number average_call_bytes(const struct diagnosis *diagnosis, uint32_t node) {
    return traffic_sent(traffic_at(&diagnosis->summary->traffic, node)) /
           diagnosis_calls(diagnosis, node).sum;
}

/* One MPI_Wait may find a transfer done and the next have to do it all, so the fastest says little
 * about the others. A byte is taken to cost 1 ns at most. */
static bool may_hide_transfer(const struct diagnosis *diagnosis, uint32_t node) {
    const struct summary *summary = diagnosis->summary;
    profile_number bytes = traffic_sent(traffic_at(&summary->traffic, PROFILE_ROOT));
    return has_prefix(diagnosis->profile->nodes.items[node].name, "MPI_Wait") &&
           bytes / summary->ranks > diagnosis->role_ns[ROLE_BLOCKING];
}

static void describe_blocked(const struct diagnosis *diagnosis, struct finding *finding,
                             enum function_role role) {
    struct spread calls = diagnosis_calls(diagnosis, finding->node);
    profile_number ns = diagnosis->role_ns[role], transfer_ns = diagnosis->role_transfer_ns[role];
    evidence_add(finding, "{name} take {time} a rank",
                 role == ROLE_COLLECTIVE ? "Collectives" : "Blocking calls", (double)ns);

    if (transfer_ns > 0 && !may_hide_transfer(diagnosis, finding->node))
        evidence_add(finding, ", about {share} of it waiting", (double)(1 - transfer_ns / ns));

    evidence_add(finding, "; {share} is in ",
                 (double)(diagnosis_time(diagnosis, finding->node).avg / ns));
    if (calls.avg >= 1.5L)
        evidence_add(finding, "{count} calls of ", (double)calls.avg);
    evidence_add(finding, "{name}", diagnosis->profile->nodes.items[finding->node].name);

    profile_number bytes = average_call_bytes(diagnosis, finding->node);
    if (bytes >= LARGE_CALL_BYTES)
        evidence_add(finding,
                     calls.avg >= 1.5L ? ", which send {bytes} each" : ", which sends {bytes}",
                     (double)bytes);

    if (diagnosis->explained_ns >= ns / 10)
        evidence_add(finding, ". Ranks that come late explain only {time} of it",
                     (double)fminl(diagnosis->explained_ns, ns - transfer_ns));
    evidence_add(finding, ".");
}

static const char *advice_for(const struct diagnosis *diagnosis, uint32_t node,
                              enum function_role role, bool mostly_transfers) {
    const char *call = diagnosis->profile->nodes.items[node].name;
    bool is_brief = average_call_ns(diagnosis, node) < BRIEF_CALL_NS;

    if (role == ROLE_BLOCKING &&
        (is_brief || mostly_transfers || may_hide_transfer(diagnosis, node)))
        return "Send less, or overlap the transfers with work: post them early, and wait for them "
               "late";
    if (role == ROLE_BLOCKING)
        return "Send the data as soon as it is ready, and do other work before waiting for it";

    if (!is_brief && !mostly_transfers)
        return "Make this call less often, or even out each step's work: different ranks arrive "
               "late at different steps";
    if (strcmp(call, "MPI_Barrier") == 0)
        return "Make this barrier less often. If it only orders messages or collectives, remove it";
    if (average_call_bytes(diagnosis, node) >= LARGE_CALL_BYTES)
        return "Move less data in all, or use this call's nonblocking form and compute meanwhile";
    if (is_brief)
        return "Make this call less often: pass several values in one call. Or use its nonblocking "
               "form and compute meanwhile";
    return "Make this call less often or with less data, or use its nonblocking form and compute "
           "meanwhile";
}

/* Some communication is needed, so a fix is taken to save half of what nothing else explains. */
static void report_blocked(struct diagnosis *diagnosis, enum function_role role,
                           const struct finding_kind *kind, profile_number claimed_ns) {
    profile_number transfer_ns = diagnosis->role_transfer_ns[role];
    profile_number ns =
        diagnosis_unexplained_ns(diagnosis, diagnosis->role_ns[role], transfer_ns) - claimed_ns;
    uint32_t node = diagnosis_costliest(diagnosis, role);

    struct finding *finding = diagnosis_report(
        diagnosis, kind, node, ns / 2, advice_for(diagnosis, node, role, transfer_ns > ns / 2));
    if (finding)
        describe_blocked(diagnosis, finding, role);
}

/* Whether collectives are slow only because some rank comes late. A rank may also be late because
 * it waited for a message, and a wait of some microseconds is the network's. */
static bool collectives_wait_for_work(const struct diagnosis *diagnosis, uint32_t costliest) {
    profile_number ns = diagnosis->role_ns[ROLE_COLLECTIVE];
    profile_number transfer_ns = diagnosis->role_transfer_ns[ROLE_COLLECTIVE];
    profile_number other_mpi_ns = diagnosis->summary->mpi_share * diagnosis->summary->time.avg - ns;

    return transfer_ns > 0 && transfer_ns < ns / 10 && other_mpi_ns < ns / 4 &&
           average_call_ns(diagnosis, costliest) > LONG_WAIT_NS;
}

/* Ranks that wait for each other's work, though their totals are even, take turns at being late.
 * Returns whether that made a finding. */
static bool report_taking_turns(struct diagnosis *diagnosis) {
    uint32_t node = diagnosis_costliest(diagnosis, ROLE_COLLECTIVE);
    profile_number ns = diagnosis->role_ns[ROLE_COLLECTIVE];
    profile_number transfer_ns = diagnosis->role_transfer_ns[ROLE_COLLECTIVE];
    profile_number rest_ns = ns - diagnosis->explained_ns;
    if (diagnosis->crowded || !collectives_wait_for_work(diagnosis, node) ||
        diagnosis_unexplained_ns(diagnosis, ns, transfer_ns) < diagnosis->least_ns ||
        rest_ns < 2 * diagnosis->least_ns)
        return false;

    /* What was too small for a finding of its own would be saved too. */
    profile_number saving_ns = (diagnosis->findings->all.count ? rest_ns : ns) - transfer_ns;
    struct finding *finding =
        diagnosis_report(diagnosis, &moving_imbalance_finding, PROFILE_ROOT, saving_ns,
                         "Even out the work of each step, or let ranks run several steps between "
                         "collectives. If the steps are even already, the machine is noisy");
    if (!finding)
        return false;

    struct spread work = diagnosis->summary->compute_time;
    evidence_add(finding,
                 "Different ranks come late at different steps. Each waits {time} in collectives, "
                 "most of all in {name}, of which the run's totals show only {time}.",
                 (double)(ns - transfer_ns), diagnosis->profile->nodes.items[node].name,
                 (double)spread_or_zero(work.max - work.avg));
    return true;
}

/* If the work of all ranks adds up to the run, each waits for a message from the one before.
 * Returns whether that made a finding. */
static bool report_chain(struct diagnosis *diagnosis) {
    const struct summary *summary = diagnosis->summary;
    uint32_t node = diagnosis_costliest(diagnosis, ROLE_BLOCKING);
    profile_number ns = diagnosis->role_ns[ROLE_BLOCKING] + diagnosis->role_ns[ROLE_COLLECTIVE];
    profile_number transfer_ns =
        diagnosis->role_transfer_ns[ROLE_BLOCKING] + diagnosis->role_transfer_ns[ROLE_COLLECTIVE];
    profile_number at_work = summary->compute_time.avg * summary->ranks / summary->time.avg;

    bool waits_for_work = diagnosis->role_transfer_ns[ROLE_BLOCKING] > 0 && transfer_ns < ns / 10 &&
                          diagnosis->role_ns[ROLE_BLOCKING] > ns / 4 &&
                          average_call_ns(diagnosis, node) > BRIEF_CALL_NS;
    if (diagnosis->crowded || !waits_for_work || !(fabsl(at_work - 1) < CHAIN_TOLERANCE) ||
        diagnosis->explained_ns > ns / 4 || may_hide_transfer(diagnosis, node))
        return false;

    struct finding *finding = diagnosis_report(
        diagnosis, &chain_finding, node, ns - transfer_ns - diagnosis->explained_ns,
        "Send before the work that the next rank does not need, or pass the data on in small "
        "pieces, so that it can start on the first");
    if (!finding)
        return false;

    /* Two ranks also work one at a time if each has all the work of every other step. */
    if (summary->ranks == 2)
        text_add(&finding->advice, " If the ranks take turns at having work, even out each step.");

    evidence_add(finding,
                 "On average, {factor} of the {count} ranks compute at a time, though all have "
                 "work. Each waits {time} for the others.",
                 (double)at_work, (double)summary->ranks, (double)(ns - transfer_ns));
    return true;
}

void find_blocked_time(struct diagnosis *diagnosis) {
    if (diagnosis->summary->ranks < 2 || report_chain(diagnosis))
        return;

    if (!report_taking_turns(diagnosis))
        report_blocked(diagnosis, ROLE_COLLECTIVE, &collectives_finding, 0);
    report_blocked(diagnosis, ROLE_BLOCKING, &message_waits_finding, diagnosis->message_cost_ns);
}

#include "modes/sampling/report/late_sender.h"

#include "modes/sampling/code.h"
#include "modes/sampling/report/blame.h"
#include "modes/sampling/report/late_work.h"
#include "modes/sampling/report/work_before.h"
#include "profile/user_code.h"

#include <math.h>

static const struct finding_kind late_sender_finding = {"late_sender", "Work before a send"};

/* With fewer ranks at work at a time, they form a chain, which has a finding of its own. */
static const double LEAST_AT_WORK = 1.15;

static bool is_send(const char *call) {
    return strcasestr(call, "send") && !has_prefix(call, "MPI_Sendrecv");
}

/* A wait may be for a send, and then has received nothing. */
static bool receives(const struct summary *summary, uint32_t site) {
    return !has_prefix(late_work_call(summary->profile, site), "MPI_Wait") ||
           summary_total(summary, site, METRIC_SITE_RECEIVED) > 0;
}

/* The site of a receive or a wait at which any rank spends longest, or PROFILE_NONE. */
static uint32_t find_longest_receive(const struct diagnosis *diagnosis) {
    const struct profile *profile = diagnosis->profile;
    uint32_t table = code_table(diagnosis->summary, TABLE_CALLSITES), longest = PROFILE_NONE;
    profile_number most_ns = 0;

    for (uint32_t row = table; row != PROFILE_NONE; row = profile_walk(profile, table, row)) {
        if (!late_work_is_site(profile, row) ||
            functions_role(late_work_call(profile, row)) != ROLE_BLOCKING ||
            is_send(late_work_call(profile, row)) || !receives(diagnosis->summary, row))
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
            !is_send(late_work_call(profile, row)))
            continue;

        struct spread work = late_work_time(diagnosis, row);
        uint32_t twin = profile_find_node(profile, before_receive, node->name);
        profile_number ns = work.max - spread_or_zero(late_work_time(diagnosis, twin).max);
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
    uint32_t sender = late_work_time(diagnosis, send).max_rank;

    for (uint32_t row = table; row != PROFILE_NONE; row = profile_walk(profile, table, row)) {
        if (row == send || !late_work_is_site(profile, row) ||
            !strcasestr(late_work_call(profile, row), "send"))
            continue;

        struct spread work = late_work_time(diagnosis, row);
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

    late_work_set_code(diagnosis, finding, delay.row);
    late_work_add_ranks(finding, diagnosis, delay.row);

    evidence_add(finding, "On {ranks}, it runs for {time} before ",
                 (double)late_work_time(diagnosis, delay.row).max);
    late_work_add_call(finding, profile, function->parent);
    evidence_add(finding, ". Rank {count} waits {time} at ", (double)wait.max_rank,
                 (double)wait.max);
    late_work_add_call(finding, profile, site);
    evidence_add(finding, ".");
}

void find_late_sender(struct diagnosis *diagnosis) {
    const struct summary *summary = diagnosis->summary;
    uint32_t table = late_work_table(diagnosis);
    if (table == PROFILE_NONE)
        return;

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

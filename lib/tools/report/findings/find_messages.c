/* Findings about how ranks communicate. */
#include "profile/prices.h"
#include "tools/report/findings/diagnosis.h"

#include <math.h>
#include <stdlib.h>

enum {
    SMALL_CLASSES = 11, /* Under 1 KiB. */
    MANY = 1000,        /* Messages or polls, for each rank. */
};

static const struct finding_kind collectives_finding = {"collectives", "Time lost in collectives"};
static const struct finding_kind message_waits_finding = {"message_waits",
                                                          "Time blocked on messages"};
static const struct finding_kind polling_finding = {"polling", "Heavy polling"};

/* The most that sending or receiving one small message is taken to cost. */
static const double MESSAGE_END_NS = 5e3;
/* A small collective that takes longer is taken to be waiting for some rank. */
static const double LONG_WAIT_NS = 500e3;
/* Of a call's cost, what lies outside its two reads of the clock, in pairs of such reads. */
static const double UNTIMED_PAIRS = 1.25;
/* Joining messages, or polling less often, is taken to leave a tenth of the calls. */
static const double BATCHING_SAVES = 0.9;

static profile_number p2p_transfer_ns(const struct diagnosis *diagnosis) {
    return diagnosis->role_transfer_ns[ROLE_BLOCKING] + diagnosis->role_transfer_ns[ROLE_POSTING];
}

/* Of `ns` in some MPI calls, what earlier findings do not account for. All the waiting that they
 * explain may have been in these calls. It is counted twice, because totals understate an imbalance
 * that varies from step to step. */
static profile_number unexplained_ns(const struct diagnosis *diagnosis, profile_number ns,
                                     profile_number transfer_ns) {
    if (diagnosis->crowded)
        return transfer_ns;
    return fmaxl(transfer_ns, fminl(ns, diagnosis->findings->run_ns) - 2 * diagnosis->explained_ns);
}

static profile_number unexplained_p2p_ns(const struct diagnosis *diagnosis) {
    profile_number ns = diagnosis->role_ns[ROLE_BLOCKING] + diagnosis->role_ns[ROLE_POSTING];
    return unexplained_ns(diagnosis, ns, p2p_transfer_ns(diagnosis));
}

struct load {
    double messages, bytes;
    uint32_t senders, receivers;
};

static void report_hot_spot(struct diagnosis *diagnosis, uint32_t rank, struct load hub,
                            struct load all, double next_messages) {
    double ranks = diagnosis->profile->size;
    uint32_t partners = hub.senders > hub.receivers ? hub.senders : hub.receivers;
    if (partners < 0.75 * (ranks - 1) || hub.messages < 2.5 * next_messages)
        return;

    /* A rank that mostly waits for the others is no bottleneck, so only its handling counts. */
    double part = all.bytes > 0 ? hub.bytes / all.bytes : hub.messages / all.messages;
    profile_number handling_ns =
        fmaxl(p2p_transfer_ns(diagnosis) * ranks * part, hub.messages * MESSAGE_END_NS / 5);
    profile_number ns = fminl(handling_ns * (1 - 1 / ranks), unexplained_p2p_ns(diagnosis));
    struct finding *finding = diagnosis_report(
        diagnosis, &hot_spot_finding, PROFILE_ROOT, ns,
        "Use a collective such as MPI_Gather or MPI_Bcast, or share that rank's role");
    if (!finding)
        return;

    diagnosis->message_cost_ns = unexplained_p2p_ns(diagnosis);
    rank_set_add(&finding->ranks, rank, rank);
    evidence_add(finding,
                 "{Ranks} exchanges {count} messages ({bytes}) with {count} other ranks; no other "
                 "rank has more than {count}.",
                 hub.messages, hub.bytes, (double)partners, next_messages);
}

void find_hot_spot(struct diagnosis *diagnosis) {
    const struct profile *profile = diagnosis->profile;
    if (profile->size < 4 || profile->pair_block > 1 || !profile->pairs.count)
        return;

    struct load *loads = calloc(profile->size, sizeof *loads), all = {0};
    diagnosis->failed |= !loads;
    if (!loads)
        return;

    for (uint32_t i = 0; i < profile->pairs.count; i++) {
        const struct profile_pair *pair = &profile->pairs.items[i];
        if (pair->from == pair->to || pair->from >= profile->size || pair->to >= profile->size)
            continue;

        struct load *totals[] = {&loads[pair->from], &loads[pair->to], &all, &all};
        for (size_t j = 0; j < COUNT_OF(totals); j++) {
            totals[j]->messages += (double)pair->messages;
            totals[j]->bytes += (double)pair->bytes;
        }

        loads[pair->from].receivers++;
        loads[pair->to].senders++;
    }

    uint32_t hub = 0;
    double next_messages = 0;
    for (uint32_t rank = 1; rank < profile->size; rank++) {
        next_messages = fmax(next_messages, fmin(loads[rank].messages, loads[hub].messages));
        if (loads[rank].messages > loads[hub].messages)
            hub = rank;
    }

    report_hot_spot(diagnosis, hub, loads[hub], all, next_messages);
    free(loads);
}

static double small_messages(const struct diagnosis *diagnosis, uint32_t node) {
    const struct traffic *traffic = traffic_at(&diagnosis->summary->traffic, node);
    double count = 0;
    for (unsigned size_class = 0; size_class < SMALL_CLASSES; size_class++)
        count += (double)traffic->sizes[size_class];
    return count;
}

void find_small_messages(struct diagnosis *diagnosis) {
    const struct traffic *traffic = traffic_at(&diagnosis->summary->traffic, PROFILE_ROOT);
    double count = small_messages(diagnosis, PROFILE_ROOT), ranks = diagnosis->summary->ranks;
    double part = count / (double)traffic->values[P2P_MESSAGES_SENT];
    if (count < MANY * ranks || part < 0.8)
        return;

    /* A few large messages may be what takes the time: a byte is taken to cost 1 ns at most. */
    double large_bytes = 0;
    for (unsigned size_class = SMALL_CLASSES; size_class < TRAFFIC_SIZE_CLASSES; size_class++)
        large_bytes +=
            (double)traffic->sizes[size_class] * (double)traffic_largest_size(size_class);

    profile_number ns = fminl(unexplained_p2p_ns(diagnosis) - large_bytes / ranks,
                              2 * MESSAGE_END_NS * count / ranks);

    /* The innermost node that sends most of them. */
    uint32_t where = PROFILE_ROOT;
    for (uint32_t node = 0; node != PROFILE_NONE;
         node = profile_walk(diagnosis->profile, PROFILE_ROOT, node)) {
        if (small_messages(diagnosis, node) > 0.6 * count)
            where = node;
    }

    struct finding *finding = diagnosis_report(
        diagnosis, &small_messages_finding, where, BATCHING_SAVES * ns,
        "Pack what goes to the same rank into one message, or exchange less often");
    if (!finding)
        return;

    diagnosis->message_cost_ns = fmaxl(diagnosis->message_cost_ns, ns);

    /* The way into and out of each call counts as work, and goes with the calls too. */
    double pair_ns = diagnosis_global(diagnosis, GLOBAL_CLOCK_PAIR);
    ns += fminl(UNTIMED_PAIRS * pair_ns * count / ranks,
                spread_or_zero(diagnosis->summary->compute_time.avg));
    finding->saving_ns = BATCHING_SAVES * ns;

    evidence_add(
        finding,
        "{count} messages, {share} of all, are under 1 KiB. A rank sends one every {time}, "
        "and they cost it about {time} in all.",
        count, part, (double)(diagnosis->findings->run_ns * ranks / count), (double)ns);
}

void find_polling(struct diagnosis *diagnosis) {
    uint32_t node = diagnosis_costliest(diagnosis, ROLE_POLLING);
    struct spread calls = diagnosis_calls(diagnosis, node), time = diagnosis_time(diagnosis, node);
    if (node == PROFILE_ROOT || !(calls.max >= MANY))
        return;

    /* Polls that mostly complete a message are how this program receives. */
    const struct traffic *traffic = traffic_at(&diagnosis->summary->traffic, node);
    if (calls.sum < 10.0L * traffic->values[P2P_MESSAGES_RECEIVED])
        return;

    struct finding *finding = diagnosis_report(
        diagnosis, &polling_finding, node, BATCHING_SAVES * diagnosis->role_ns[ROLE_POLLING],
        "Do more work between polls. If there is none to do, block in MPI_Wait instead");
    if (!finding)
        return;

    evidence_add(finding, "{count} calls here take {time} a rank", (double)calls.sum,
                 (double)time.avg);
    if (time.max_rank != PROFILE_NONE && time.max > 1.5L * time.avg) {
        rank_set_add(&finding->ranks, time.max_rank, time.max_rank);
        evidence_add(finding, ", and {time} on {ranks}", (double)time.max);
    }

    evidence_add(finding, ".");
}

static void describe_blocked(const struct diagnosis *diagnosis, struct finding *finding,
                             enum function_role role) {
    struct spread calls = diagnosis_calls(diagnosis, finding->node);
    profile_number ns = diagnosis->role_ns[role], transfer_ns = diagnosis->role_transfer_ns[role];
    evidence_add(finding, "{name} take {time} a rank",
                 role == ROLE_COLLECTIVE ? "Collectives" : "Blocking calls", (double)ns);

    if (transfer_ns > 0)
        evidence_add(finding, ", about {share} of it waiting", (double)(1 - transfer_ns / ns));
    evidence_add(finding, "; {share} is here",
                 (double)(diagnosis_time(diagnosis, finding->node).avg / ns));

    if (calls.avg >= 1.5L)
        evidence_add(finding, ", in {count} calls", (double)calls.avg);

    if (diagnosis->explained_ns >= ns / 10)
        evidence_add(finding, ". Other causes explain only {time}",
                     (double)fminl(diagnosis->explained_ns, ns - transfer_ns));
    evidence_add(finding, ".");
}

/* Some communication is needed, so a fix is taken to save half of what nothing else explains.
 * `advice` is first for calls that mostly wait, then for those that mostly transfer. */
static void report_blocked(struct diagnosis *diagnosis, enum function_role role,
                           const struct finding_kind *kind, profile_number claimed_ns,
                           const char *const advice[2]) {
    profile_number transfer_ns = diagnosis->role_transfer_ns[role];
    profile_number ns =
        unexplained_ns(diagnosis, diagnosis->role_ns[role], transfer_ns) - claimed_ns;
    uint32_t node = diagnosis_costliest(diagnosis, role);
    bool brief = diagnosis_time(diagnosis, node).avg < 20e3L * diagnosis_calls(diagnosis, node).avg;
    struct finding *finding =
        diagnosis_report(diagnosis, kind, node, ns / 2, advice[brief || transfer_ns > ns / 2]);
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
           diagnosis_time(diagnosis, costliest).avg >
               LONG_WAIT_NS * diagnosis_calls(diagnosis, costliest).avg;
}

/* Ranks that wait for each other's work, though their totals are even, take turns at being late.
 * Returns whether that made a finding. */
static bool report_taking_turns(struct diagnosis *diagnosis) {
    uint32_t node = diagnosis_costliest(diagnosis, ROLE_COLLECTIVE);
    profile_number ns = diagnosis->role_ns[ROLE_COLLECTIVE];
    profile_number transfer_ns = diagnosis->role_transfer_ns[ROLE_COLLECTIVE];
    profile_number rest_ns = ns - diagnosis->explained_ns;
    if (diagnosis->crowded || !collectives_wait_for_work(diagnosis, node) ||
        unexplained_ns(diagnosis, ns, transfer_ns) < diagnosis->least_ns ||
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

void find_blocked_time(struct diagnosis *diagnosis) {
    static const char *const collectives[] = {
        "Make this call less often, or even out each step's work: different ranks arrive late at "
        "different steps",
        "Make this call less often or with less data, or use its nonblocking form and compute "
        "meanwhile"};
    static const char *const messages[] = {
        "Send the data as soon as it is ready, and do other work before waiting for it",
        "Send less, or overlap the transfers with work: post them early, and wait for them late"};
    if (diagnosis->summary->ranks < 2)
        return;

    if (!report_taking_turns(diagnosis))
        report_blocked(diagnosis, ROLE_COLLECTIVE, &collectives_finding, 0, collectives);
    report_blocked(diagnosis, ROLE_BLOCKING, &message_waits_finding, diagnosis->message_cost_ns,
                   messages);
}

/* Findings about how ranks communicate. */
#include "tools/report/findings/inquiry.h"

#include <math.h>
#include <stdlib.h>

enum {
    SMALL_CLASSES = 11, /* Under 1 KiB. */
    MANY = 1000,        /* Messages or polls, for each rank. */
};

/* The most that sending or receiving one small message is taken to cost. */
static const double MESSAGE_END_NS = 5e3;
/* Joining messages, or polling less often, is taken to leave a tenth of the calls. */
static const double BATCHING_SAVES = 0.9;

static profile_number p2p_transfer_ns(const struct inquiry *inquiry) {
    return inquiry->role_transfer_ns[ROLE_BLOCKING] + inquiry->role_transfer_ns[ROLE_POSTING];
}

/* Any of the waiting that has a known cause may have been in these calls, and as much again: totals
 * understate an imbalance that varies from step to step. */
static profile_number unexplained_ns(const struct inquiry *inquiry, profile_number ns,
                                     profile_number transfer_ns) {
    if (inquiry->crowded)
        return transfer_ns;
    return fmaxl(transfer_ns, fminl(ns, inquiry->findings->run_ns) - 2 * inquiry->explained_ns);
}

static profile_number unexplained_p2p_ns(const struct inquiry *inquiry) {
    profile_number ns = inquiry->role_ns[ROLE_BLOCKING] + inquiry->role_ns[ROLE_POSTING];
    return unexplained_ns(inquiry, ns, p2p_transfer_ns(inquiry));
}

struct load {
    double messages, bytes;
    uint32_t senders, receivers;
};

static void report_hot_spot(struct inquiry *inquiry, uint32_t rank, struct load hub,
                            struct load all, double next_messages) {
    double ranks = inquiry->profile->size;
    uint32_t partners = hub.senders > hub.receivers ? hub.senders : hub.receivers;
    if (partners < 0.75 * (ranks - 1) || hub.messages < 2.5 * next_messages)
        return;

    /* A rank that mostly waits for the others is no bottleneck, so only its handling counts. */
    double part = all.bytes > 0 ? hub.bytes / all.bytes : hub.messages / all.messages;
    profile_number handling_ns =
        fmaxl(p2p_transfer_ns(inquiry) * ranks * part, hub.messages * MESSAGE_END_NS / 5);
    profile_number ns = fminl(handling_ns * (1 - 1 / ranks), unexplained_p2p_ns(inquiry));
    struct finding *finding = inquiry_report(
        inquiry, FINDING_HOT_SPOT, PROFILE_ROOT, ns,
        "Use a collective such as MPI_Gather or MPI_Bcast, or share that rank's role");
    if (!finding)
        return;

    inquiry->message_cost_ns = unexplained_p2p_ns(inquiry);
    rank_set_add(&finding->ranks, rank, rank);
    finding_say(finding,
                "{Ranks} exchanges {count} messages ({bytes}) with {count} other ranks; no other "
                "rank has more than {count}.",
                hub.messages, hub.bytes, (double)partners, next_messages);
}

void find_hot_spot(struct inquiry *inquiry) {
    const struct profile *profile = inquiry->profile;
    if (profile->size < 4 || profile->pair_block > 1 || !profile->pairs.count)
        return;

    struct load *loads = calloc(profile->size, sizeof *loads), all = {0};
    inquiry->failed |= !loads;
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
        hub = loads[rank].messages > loads[hub].messages ? rank : hub;
    }

    report_hot_spot(inquiry, hub, loads[hub], all, next_messages);
    free(loads);
}

static double small_messages(const struct inquiry *inquiry, uint32_t node) {
    const struct traffic *traffic = traffic_at(&inquiry->summary->traffic, node);
    double count = 0;
    for (unsigned size_class = 0; size_class < SMALL_CLASSES; size_class++)
        count += (double)traffic->sizes[size_class];
    return count;
}

void find_small_messages(struct inquiry *inquiry) {
    const struct traffic *traffic = traffic_at(&inquiry->summary->traffic, PROFILE_ROOT);
    double count = small_messages(inquiry, PROFILE_ROOT), ranks = inquiry->summary->ranks;
    double part = count / (double)traffic->values[P2P_MESSAGES_SENT];
    if (count < MANY * ranks || part < 0.8)
        return;

    /* A few large messages may be what takes the time: a byte is taken to cost 1 ns at most. */
    double large_bytes = 0;
    for (unsigned size_class = SMALL_CLASSES; size_class < TRAFFIC_SIZE_CLASSES; size_class++)
        large_bytes +=
            (double)traffic->sizes[size_class] * (double)traffic_largest_size(size_class);

    profile_number ns = fminl(unexplained_p2p_ns(inquiry) - large_bytes / ranks,
                              2 * MESSAGE_END_NS * count / ranks);
    uint32_t where = PROFILE_ROOT;

    for (uint32_t node = 0; node != PROFILE_NONE;
         node = profile_walk(inquiry->profile, PROFILE_ROOT, node))
        where = small_messages(inquiry, node) > 0.6 * count ? node : where;

    struct finding *finding =
        inquiry_report(inquiry, FINDING_SMALL_MESSAGES, where, BATCHING_SAVES * ns,
                       "Pack what goes to the same rank into one message, or exchange less often");
    if (!finding)
        return;

    inquiry->message_cost_ns = fmaxl(inquiry->message_cost_ns, ns);
    finding_say(finding,
                "{count} messages, {share} of all, are under 1 KiB. A rank sends one every {time}, "
                "and they cost it about {time} in all.",
                count, part, (double)(inquiry->findings->run_ns * ranks / count), (double)ns);
}

void find_polling(struct inquiry *inquiry) {
    uint32_t node = inquiry_costliest(inquiry, ROLE_POLLING);
    struct spread calls = inquiry_calls(inquiry, node), time = inquiry_time(inquiry, node);
    if (node == PROFILE_ROOT || !(calls.max >= MANY))
        return;

    /* Polls that mostly complete a message are how this program receives. */
    const struct traffic *traffic = traffic_at(&inquiry->summary->traffic, node);
    if (calls.sum < 10.0L * traffic->values[P2P_MESSAGES_RECEIVED])
        return;

    struct finding *finding = inquiry_report(
        inquiry, FINDING_POLLING, node, BATCHING_SAVES * inquiry->role_ns[ROLE_POLLING],
        "Do more work between polls. With none to do, block in MPI_Wait and see who is late");
    if (!finding)
        return;

    finding_say(finding, "{count} calls here take {time} a rank", (double)calls.sum,
                (double)time.avg);
    if (time.max_rank != PROFILE_NONE && time.max > 1.5L * time.avg) {
        rank_set_add(&finding->ranks, time.max_rank, time.max_rank);
        finding_say(finding, ", and {time} on {ranks}", (double)time.max);
    }

    finding_say(finding, ".");
}

static void describe_blocked(const struct inquiry *inquiry, struct finding *finding,
                             enum function_role role) {
    struct spread calls = inquiry_calls(inquiry, finding->node);
    profile_number ns = inquiry->role_ns[role], transfer_ns = inquiry->role_transfer_ns[role];
    finding_say(finding, "{name} take {time} a rank",
                role == ROLE_COLLECTIVE ? "Collectives" : "Blocking calls", (double)ns);

    if (transfer_ns > 0)
        finding_say(finding, ", about {share} of it waiting", (double)(1 - transfer_ns / ns));
    finding_say(finding, "; {share} is here",
                (double)(inquiry_time(inquiry, finding->node).avg / ns));

    if (calls.avg >= 1.5L)
        finding_say(finding, ", in {count} calls", (double)calls.avg);

    if (inquiry->explained_ns >= ns / 10)
        finding_say(finding, ". Other causes explain only {time}",
                    (double)fminl(inquiry->explained_ns, ns - transfer_ns));
    finding_say(finding, ".");
}

/* Some communication is needed, so a fix is taken to save half of what nothing else explains. */
static void report_blocked(struct inquiry *inquiry, enum function_role role, enum finding_kind kind,
                           profile_number claimed_ns, const char *const advice[2]) {
    profile_number transfer_ns = inquiry->role_transfer_ns[role];
    profile_number ns = unexplained_ns(inquiry, inquiry->role_ns[role], transfer_ns) - claimed_ns;
    uint32_t node = inquiry_costliest(inquiry, role);
    bool brief = inquiry_time(inquiry, node).avg < 20e3L * inquiry_calls(inquiry, node).avg;
    struct finding *finding =
        inquiry_report(inquiry, kind, node, ns / 2, advice[brief || transfer_ns > ns / 2]);
    if (finding)
        describe_blocked(inquiry, finding, role);
}

void find_blocked_time(struct inquiry *inquiry) {
    static const char *const collectives[] = {
        "Synchronise less often. Ranks arrive apart if the load shifts by step or cores are "
        "shared",
        "Call it less often or with less data, or overlap its nonblocking form with work"};
    static const char *const messages[] = {
        "Post receives and sends early and work before waiting. Check that no cores are shared",
        "Send less, or overlap the transfers with work: post them early, and wait for them late"};
    if (inquiry->summary->ranks < 2)
        return;

    report_blocked(inquiry, ROLE_COLLECTIVE, FINDING_COLLECTIVES, 0, collectives);
    report_blocked(inquiry, ROLE_BLOCKING, FINDING_MESSAGE_WAITS, inquiry->message_cost_ns,
                   messages);
}

/* Findings about patterns of messages: a hot spot, small ones, and polling for them. */
#include "tools/report/findings/diagnosis.h"

#include <math.h>
#include <stdlib.h>

enum {
    SMALL_CLASSES = 11, /* Under 1 KiB. */
    MANY = 1000,        /* Messages or polls, for each rank. */
};

static const struct finding_kind polling_finding = {"polling", "Heavy polling"};

/* The most that sending or receiving one small message is taken to cost. */
static const double MESSAGE_END_NS = 5e3;

static profile_number p2p_transfer_ns(const struct diagnosis *diagnosis) {
    return diagnosis->role_transfer_ns[ROLE_BLOCKING] + diagnosis->role_transfer_ns[ROLE_POSTING];
}

/* A few polls for each message are how a program receives. Its messages then cost their time. */
static bool receives_by_polling(const struct diagnosis *diagnosis) {
    const struct profile *profile = diagnosis->profile;
    profile_number polls = 0, messages = 0;

    for (uint32_t node = PROFILE_ROOT; node != PROFILE_NONE;
         node = profile_walk(profile, PROFILE_ROOT, node)) {
        if (diagnosis->roles[node] == ROLE_POLLING) {
            polls += spread_or_zero(diagnosis_calls(diagnosis, node).sum);
            messages +=
                traffic_at(&diagnosis->summary->traffic, node)->values[P2P_MESSAGES_RECEIVED];
        }
    }

    return polls < 10 * messages;
}

static profile_number unexplained_p2p_ns(const struct diagnosis *diagnosis) {
    profile_number ns = diagnosis->role_ns[ROLE_BLOCKING] + diagnosis->role_ns[ROLE_POSTING];
    if (receives_by_polling(diagnosis))
        ns += diagnosis->role_ns[ROLE_POLLING];
    return diagnosis_unexplained_ns(diagnosis, ns, p2p_transfer_ns(diagnosis));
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

    ns += diagnosis_untimed_ns(diagnosis, count / ranks);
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
    if (node == PROFILE_ROOT || !(calls.max >= MANY) || receives_by_polling(diagnosis))
        return;

    /* A rank that polls for a slower one would wait as long in MPI_Wait. */
    profile_number ns = diagnosis->role_ns[ROLE_POLLING];
    const char *advice =
        "Do more work between polls. If there is none to do, block in MPI_Wait instead";
    if (diagnosis->explained_ns > ns / 2) {
        advice =
            "These polls wait for slower ranks, so mend that first. Or do other work between them";
        ns = fminl(ns, diagnosis->explained_ns);
    }

    struct finding *finding =
        diagnosis_report(diagnosis, &polling_finding, node, BATCHING_SAVES * ns, advice);
    if (!finding)
        return;

    evidence_add(finding, "{count} such calls take {time} a rank", (double)calls.sum,
                 (double)time.avg);
    if (time.max_rank != PROFILE_NONE && time.max > 1.5L * time.avg) {
        rank_set_add(&finding->ranks, time.max_rank, time.max_rank);
        evidence_add(finding, ", and {time} on {ranks}", (double)time.max);
    }

    evidence_add(finding, ".");
}

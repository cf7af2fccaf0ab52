#include "summary/waiting.h"

#include "profile/wait_classes.h"
#include "summary/functions.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* Slower than any network that MPI is run on. */
static const double SLOWEST_HOP_NS = 50e3, SLOWEST_BYTE_NS = 10;

static uint32_t class_metric(const struct profile *profile, const char *what, unsigned number) {
    char name[32];
    snprintf(name, sizeof name, WAITING_METRIC_PREFIX "%s.%u", what, number);
    return profile_find_metric(profile, name);
}

static bool has_size_classes(const struct profile *profile) {
    for (uint32_t i = 0; i < profile->metrics.count; i++) {
        if (has_prefix(profile->metrics.items[i].name, WAITING_METRIC_PREFIX))
            return true;
    }
    return false;
}

/* Each call is taken to transfer for as long as the fastest call of its class. That one may itself
 * have waited, so its time is capped by the slowest network, by that of larger calls, and by
 * `caps_ns`: that of calls among more ranks, by size class. Lowers those caps to its own. */
static profile_number rank_class_transfer_ns(const struct summary *summary, uint32_t row,
                                             unsigned rank_class, profile_number *caps_ns) {
    const struct profile *profile = summary->profile;
    double ranks = rank_class ? (double)traffic_largest_size(rank_class) : profile->size;
    bool is_between_two = functions_role(profile->nodes.items[row].name) == ROLE_BLOCKING;
    double hops = is_between_two ? 1 : fmax(1, log2(ranks));

    profile_number sum = 0, larger_ns = INFINITY;
    for (unsigned size_class = WAIT_SIZE_CLASSES; size_class-- > 0;) {
        unsigned number = wait_class(size_class, rank_class);
        const struct profile_cell *fastest =
            profile_find_cell(profile, row, class_metric(profile, "fastest", number));

        larger_ns = fminl(larger_ns, caps_ns[size_class]);
        if (!fastest)
            continue;

        caps_ns[size_class] = larger_ns = fminl(larger_ns, fastest->min);
        profile_number slowest_ns =
            hops * (SLOWEST_HOP_NS + SLOWEST_BYTE_NS * (double)traffic_largest_size(size_class));
        struct spread calls =
            summary_measured(summary, row, class_metric(profile, "calls", number));
        sum += spread_or_zero(calls.sum) * fminl(larger_ns, slowest_ns);
    }

    return sum;
}

static profile_number transfer_sum_ns(const struct summary *summary, uint32_t row) {
    profile_number caps_ns[WAIT_SIZE_CLASSES];
    for (unsigned size_class = 0; size_class < WAIT_SIZE_CLASSES; size_class++)
        caps_ns[size_class] = INFINITY;

    /* From the most ranks to the fewest. */
    profile_number sum = rank_class_transfer_ns(summary, row, 0, caps_ns);
    for (unsigned rank_class = WAIT_RANK_CLASSES; --rank_class > WAIT_RANK_CLASS_ALONE;) {
        if (traffic_smallest_size(rank_class) < summary->profile->size)
            sum += rank_class_transfer_ns(summary, row, rank_class, caps_ns);
    }

    uint32_t time_alone = class_metric(summary->profile, "time", WAIT_CLASS_ALONE);
    return sum + spread_or_zero(summary_measured(summary, row, time_alone).sum);
}

/* For calls that have no classes, such as those that make communicators. The rank that spends least
 * in them is taken never to wait, unless it still takes longer than the slowest network. */
static profile_number unclassed_transfer_ns(const struct summary *summary, uint32_t row) {
    profile_number calls = summary_spread(summary, row, summary->calls_metric).avg;
    profile_number slowest_ns = calls * SLOWEST_HOP_NS * fmax(1, log2(summary->profile->size));
    if (functions_is_atomic(summary->profile->nodes.items[row].name))
        return slowest_ns; /* The least is that of the target itself. */

    const struct profile_cell *time =
        profile_find_cell(summary->profile, row, summary->time_metric);
    return time ? fminl(slowest_ns, time->min) : 0;
}

struct waiting waiting_of_function(const struct summary *summary, uint32_t row) {
    const char *function = summary->profile->nodes.items[row].name;
    enum function_role role = functions_role(function);
    bool may_wait = role <= ROLE_SYNCHRONISING;
    bool measured =
        has_size_classes(summary->profile) || (!may_wait && summary->traffic.measured[TRAFFIC_P2P]);
    if (role == ROLE_OUTSIDE_RUN || !summary->ranks || !measured)
        return (struct waiting){0};

    profile_number ns = spread_or_zero(summary_spread(summary, row, summary->time_metric).avg);
    profile_number transfer_ns = may_wait ? transfer_sum_ns(summary, row) / summary->ranks : ns;
    if ((role == ROLE_SYNCHRONISING && !(transfer_ns > 0)) || functions_is_atomic(function))
        transfer_ns = unclassed_transfer_ns(summary, row);

    if (strcmp(function, "MPI_Abort") == 0) /* It waits for the launcher. */
        transfer_ns = 0;

    transfer_ns = fminl(ns, transfer_ns);
    return (struct waiting){true, ns - transfer_ns, transfer_ns};
}

struct waiting waiting_of_run(const struct summary *summary) {
    const struct profile_node *nodes = summary->profile->nodes.items;
    struct waiting total = {0};
    if (summary->functions == PROFILE_NONE || !summary->mpi_time.ranks)
        return total;

    for (uint32_t row = nodes[summary->functions].first_child; row != PROFILE_NONE;
         row = nodes[row].next_sibling) {
        struct waiting part = waiting_of_function(summary, row);
        if (!part.known && !profile_is_outside_run(nodes[row].name))
            return part;

        total.known |= part.known;
        total.waiting_ns += part.waiting_ns;
        total.transfer_ns += part.transfer_ns;
    }

    /* The rows may hold more than the run's MPI time: calls within calls, or of several threads. */
    profile_number in_rows_ns = total.waiting_ns + total.transfer_ns;
    if (in_rows_ns > summary->mpi_time.avg) {
        total.waiting_ns *= summary->mpi_time.avg / in_rows_ns;
        total.transfer_ns *= summary->mpi_time.avg / in_rows_ns;
    }

    return total;
}

#include "summary/waiting.h"

#include "summary/functions.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* Slower than any network that MPI is run on. */
static const double SLOWEST_HOP_NS = 50e3, SLOWEST_BYTE_NS = 10;

static uint32_t class_metric(const struct profile *profile, const char *what, unsigned size_class) {
    char name[32];
    snprintf(name, sizeof name, WAITING_METRIC_PREFIX "%s.%u", what, size_class);
    return profile_find_metric(profile, name);
}

static bool has_size_classes(const struct profile *profile) {
    for (uint32_t i = 0; i < profile->metrics.count; i++) {
        if (has_prefix(profile->metrics.items[i].name, WAITING_METRIC_PREFIX))
            return true;
    }
    return false;
}

/* Each call is taken to transfer for as long as the fastest call of its size class. That one may
 * itself have waited, so its time is capped by that of larger calls and by the slowest network. */
static profile_number transfer_sum_ns(const struct summary *summary, uint32_t row, double hops) {
    const struct profile *profile = summary->profile;
    uint32_t time_alone = class_metric(profile, "time", PROFILE_ALONE_SIZE_CLASS);
    profile_number sum = spread_or_zero(summary_measured(summary, row, time_alone).sum);

    profile_number larger_ns = INFINITY;
    for (unsigned size_class = PROFILE_ALONE_SIZE_CLASS; size_class-- > 0;) {
        const struct profile_cell *fastest =
            profile_find_cell(profile, row, class_metric(profile, "fastest", size_class));
        if (!fastest)
            continue;

        larger_ns = fminl(larger_ns, fastest->min);
        profile_number slowest_ns =
            hops * (SLOWEST_HOP_NS + SLOWEST_BYTE_NS * (double)traffic_largest_size(size_class));
        struct spread calls =
            summary_measured(summary, row, class_metric(profile, "calls", size_class));
        sum += spread_or_zero(calls.sum) * fminl(larger_ns, slowest_ns);
    }

    return sum;
}

struct waiting waiting_of_function(const struct summary *summary, uint32_t row) {
    enum function_role role = functions_role(summary->profile->nodes.items[row].name);
    bool may_wait = role <= ROLE_SYNCHRONISING;
    bool measured =
        has_size_classes(summary->profile) || (!may_wait && summary->traffic.measured[TRAFFIC_P2P]);
    if (role == ROLE_OUTSIDE_RUN || !summary->ranks || !measured)
        return (struct waiting){0};

    profile_number ns = spread_or_zero(summary_spread(summary, row, summary->time_metric).avg);
    profile_number transfer_ns = ns;
    if (may_wait) {
        double hops = role == ROLE_BLOCKING ? 1 : fmax(1, log2(summary->profile->size));
        transfer_ns = fminl(ns, transfer_sum_ns(summary, row, hops) / summary->ranks);
    }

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

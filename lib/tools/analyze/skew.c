#include "tools/analyze/skew.h"

#include <otf2/OTF2_Events.h>

/* Whether the operation seems to end before what it needs has begun. */
static bool ends_early(struct skew *skew, const struct trace *trace,
                       const struct trace_operation *operation, uint64_t needed_ns) {
    if (operation->completed == TRACE_NONE)
        return false;

    uint64_t end_ns = trace->calls.items[operation->completed].end_ns;
    if (end_ns + skew->worst_ns < needed_ns)
        skew->worst_ns = needed_ns - end_ns;
    return end_ns < needed_ns;
}

/* MPI lets a member go once it has its data, and the v and w forms may take none from the latest
 * member. Across an intercommunicator, a member needs nothing of its own group. */
static bool must_wait(const struct trace *trace, uint32_t part) {
    const struct trace_operation *own = &trace->operations.items[part];
    if (!trace_part_can_wait(trace, part) ||
        trace->communicators.items[own->communicator].first_group)
        return false;

    switch (own->which) {
    case OTF2_COLLECTIVE_OP_BARRIER:
        return true;
    case OTF2_COLLECTIVE_OP_GATHERV:
    case OTF2_COLLECTIVE_OP_ALLGATHERV:
    case OTF2_COLLECTIVE_OP_ALLTOALLV:
    case OTF2_COLLECTIVE_OP_ALLTOALLW:
        return false;
    default:
        return own->received_bytes > 0;
    }
}

static bool is_left_early(struct skew *skew, const struct trace *trace,
                          const struct trace_collective *collective) {
    uint64_t latest_ns = 0, latest_so_far_ns = 0;
    TRACE_EACH (i, collective->parts) {
        if (trace_posted_ns(trace, trace->parts.items[i]) > latest_ns)
            latest_ns = trace_posted_ns(trace, trace->parts.items[i]);
    }

    bool early = false;
    TRACE_EACH (i, collective->parts) {
        uint32_t part = trace->parts.items[i];
        if (trace_posted_ns(trace, part) > latest_so_far_ns)
            latest_so_far_ns = trace_posted_ns(trace, part);
        if (!must_wait(trace, part))
            continue;

        uint64_t needed_ns = latest_ns;
        if (collective->shape == SHAPE_PREFIX)
            needed_ns = latest_so_far_ns;
        else if (collective->shape == SHAPE_ONE_TO_ALL)
            needed_ns = trace_posted_ns(trace, collective->root);
        early |= ends_early(skew, trace, &trace->operations.items[part], needed_ns);
    }
    return early;
}

struct skew skew_find(const struct trace *trace) {
    struct skew skew = {0};
    for (uint32_t i = 0; i < trace->operations.count; i++) {
        const struct trace_operation *receive = &trace->operations.items[i];
        if (receive->kind == TRACE_RECEIVE && receive->match != TRACE_NONE)
            skew.messages +=
                ends_early(&skew, trace, receive, trace_posted_ns(trace, receive->match));
    }

    for (uint32_t i = 0; i < trace->collectives.count; i++)
        skew.collectives += is_left_early(&skew, trace, &trace->collectives.items[i]);
    return skew;
}

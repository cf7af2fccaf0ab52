/* Threads that post receives for one sender and tag at the same time race: MPI may take them in
 * another order than that in which their calls began. Where that order would have a message arrive
 * before it is sent, the racers take the same sends in the order in which they had to be served. */
#include "tools/analyze/racing.h"

#include <stdlib.h>

struct racer {
    const struct trace_operation *receive;
    uint32_t rank;
    uint64_t begin_ns, end_ns; /* Of the call that posted it. */
    uint64_t served_ns;        /* It had been given its message by then. */
    uint64_t soonest_ns;       /* The least `served_ns` of it and those posted after it. */
    uint32_t send;             /* As the order of posting has it. */
};

static int compare_channels(const struct racer *left, const struct racer *right) {
    if (left->rank != right->rank)
        return COMPARE(left->rank, right->rank);
    if (left->receive->peer != right->receive->peer)
        return COMPARE(left->receive->peer, right->receive->peer);
    if (left->receive->communicator != right->receive->communicator)
        return COMPARE(left->receive->communicator, right->receive->communicator);

    return COMPARE(left->receive->tag, right->receive->tag);
}

static int by_posting(const void *left_item, const void *right_item) {
    const struct racer *left = left_item, *right = right_item;
    int order = compare_channels(left, right);
    if (order)
        return order;
    if (left->begin_ns != right->begin_ns)
        return COMPARE(left->begin_ns, right->begin_ns);

    return COMPARE(left->receive, right->receive);
}

static int by_serving(const void *left_item, const void *right_item) {
    const struct racer *left = left_item, *right = right_item;
    if (left->served_ns != right->served_ns)
        return COMPARE(left->served_ns, right->served_ns);
    return by_posting(left, right);
}

/* A race is a run of one channel's receives whose posting calls overlap. */
static uint32_t count_in_race(const struct racer *racers, uint32_t most) {
    uint64_t end_ns = racers[0].end_ns;
    uint32_t count = 1;
    for (; count < most; count++) {
        if (compare_channels(&racers[0], &racers[count]) || racers[count].begin_ns >= end_ns)
            break;
        if (racers[count].end_ns > end_ns)
            end_ns = racers[count].end_ns;
    }

    return count;
}

static bool is_possible(const struct trace *trace, const struct racer *racers, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        uint32_t sending_call = trace->operations.items[racers[i].send].posted;
        if (racers[i].served_ns < trace->calls.items[sending_call].begin_ns)
            return false;
    }
    return true;
}

/* A receive is served before any that is surely posted after it, however late it completes. */
static void bring_serving_forward(struct racer *racers, uint32_t count) {
    for (uint32_t i = count; i-- > 0;) {
        struct racer *own = &racers[i];
        uint32_t after = i + 1;
        for (; after < count && racers[after].begin_ns < own->end_ns; after++) {
            if (racers[after].receive->posted == own->receive->posted)
                own->served_ns = MIN(own->served_ns, racers[after].served_ns);
        }
        if (after < count)
            own->served_ns = MIN(own->served_ns, racers[after].soonest_ns);

        own->soonest_ns = own->served_ns;
        if (i + 1 < count)
            own->soonest_ns = MIN(own->soonest_ns, racers[i + 1].soonest_ns);
    }
}

static void rematch_race(struct loader *loader, struct racer *racers, uint32_t count) {
    uint32_t *sends = loader_allocated(loader, calloc(count, sizeof *sends));
    if (!sends)
        return;
    for (uint32_t i = 0; i < count; i++)
        sends[i] = racers[i].send;

    bring_serving_forward(racers, count);
    qsort(racers, count, sizeof *racers, by_serving);

    struct trace_operation *operations = loader->trace->operations.items;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t receive = (uint32_t)(racers[i].receive - operations);
        operations[receive].match = sends[i];
        operations[sends[i]].match = receive;
    }
    free(sends);
}

void racing_rematch(struct loader *loader) {
    const struct trace *trace = loader->trace;
    ARRAY(struct racer) racers = {0};
    for (uint32_t i = 0; i < trace->operations.count && !loader->failed; i++) {
        const struct trace_operation *receive = &trace->operations.items[i];
        if (receive->kind != TRACE_RECEIVE || receive->match == TRACE_NONE)
            continue;

        uint32_t rank = trace_call_rank(trace, receive->posted);
        if (trace->ranks.items[rank].threads.count == 1)
            continue;

        const struct trace_call *post = &trace->calls.items[receive->posted];
        struct racer *added = LOADER_ADD(loader, racers);
        if (added)
            *added = (struct racer){.receive = receive,
                                    .rank = rank,
                                    .begin_ns = post->begin_ns,
                                    .end_ns = post->end_ns,
                                    .served_ns = trace->calls.items[receive->completed].end_ns,
                                    .send = receive->match};
    }

    ARRAY_SORT(racers, by_posting);
    for (uint32_t first = 0; first < racers.count && !loader->failed;) {
        uint32_t count = count_in_race(&racers.items[first], racers.count - first);
        if (!is_possible(trace, &racers.items[first], count))
            rematch_race(loader, &racers.items[first], count);
        first += count;
    }
    free(racers.items);
}

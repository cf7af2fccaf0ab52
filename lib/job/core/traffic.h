/* The metrics of what MPI calls move. The wrappers add to them inline, once for all channels, so
 * their numbers are fixed. */
#pragma once

#include "job/core/thread.h"

enum traffic_metric {
    TRAFFIC_SENT,
    TRAFFIC_RECEIVED,
    TRAFFIC_COLLECTIVE_OUT,
    TRAFFIC_COLLECTIVE_IN,
    TRAFFIC_ONE_SIDED_OUT,
    TRAFFIC_ONE_SIDED_IN,
    TRAFFIC_WRITTEN,
    TRAFFIC_READ,
    TRAFFIC_WAIT, /* Each call's time, by the size class of what it moved. */
    TRAFFIC_METRICS,
};

enum {
    TRAFFIC_BYTES = RANKTAP_KEEP_SUM | RANKTAP_KEEP_HIDDEN,
    TRAFFIC_COUNTED = TRAFFIC_BYTES | RANKTAP_KEEP_COUNT,
    TRAFFIC_MESSAGES = TRAFFIC_COUNTED | RANKTAP_KEEP_MIN | RANKTAP_KEEP_MAX | RANKTAP_KEEP_SIZES |
                       RANKTAP_KEEP_PEERS,
};

static const struct {
    const char *name, *unit;
    unsigned keep;
} traffic_metrics[TRAFFIC_METRICS] = {
    [TRAFFIC_SENT] = {"p2p.sent", "bytes", TRAFFIC_MESSAGES | RANKTAP_KEEP_MATRIX},
    [TRAFFIC_RECEIVED] = {"p2p.received", "bytes", TRAFFIC_MESSAGES},
    [TRAFFIC_COLLECTIVE_OUT] = {"collective.sent", "bytes", TRAFFIC_COUNTED | RANKTAP_KEEP_SIZES},
    [TRAFFIC_COLLECTIVE_IN] = {"collective.received", "bytes", TRAFFIC_BYTES},
    [TRAFFIC_ONE_SIDED_OUT] = {"onesided.sent", "bytes", TRAFFIC_COUNTED},
    [TRAFFIC_ONE_SIDED_IN] = {"onesided.received", "bytes", TRAFFIC_BYTES},
    [TRAFFIC_WRITTEN] = {"file.written", "bytes", TRAFFIC_COUNTED},
    [TRAFFIC_READ] = {"file.read", "bytes", TRAFFIC_COUNTED},
    [TRAFFIC_WAIT] = {"wait", RANKTAP_TICKS, JOURNAL_KEEP_TIMES_BY_SIZE},
};

/* `metric` is a constant, so the table's row folds into the code. */
HOT_INLINE void traffic_add(struct ranktap_thread *thread, uint32_t node,
                            enum traffic_metric metric, int peer, uint64_t value) {
    thread_add_value(thread, node, thread_metric_handle(metric, traffic_metrics[metric].keep), peer,
                     value);
}

/* By the coarse clock most calls take no time, which must not count as the fastest. */
HOT_INLINE void traffic_add_wait(struct ranktap_thread *thread, const struct journal_node *call,
                                 uint64_t bytes, uint8_t rank_class, uint64_t ticks) {
    uint32_t node = tree_offset(&thread->tree, call), size_class = thread_size_class(bytes);
    int as_peer = rank_class - 1;
    uint64_t key = JOURNAL_VALUE_KEY(TRAFFIC_WAIT, size_class, as_peer);
    uint32_t guess = *tree_value_guess(&thread->tree, node, TRAFFIC_WAIT, size_class, as_peer);
    struct journal_value *total = (struct journal_value *)(thread->tree.base + guess);

    if (UNLIKELY(total->record.parent != node || total->record.key != key)) {
        total = thread_find_value(thread, node, key);
        if (!total)
            return;
    }

    total->count++;
    total->sum += ticks;
    if (ticks < total->min && !node_is_estimated(call))
        total->min = ticks;
}

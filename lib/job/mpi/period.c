#include "job/mpi/period.h"

#include "base/gaps.h"
#include "job/core/channel.h"
#include "job/core/traffic.h"

#include <stdlib.h>

enum { LONGEST_PERIOD = 1 << 20 };

uint32_t period_calls;
uint64_t period_short_ticks;
THREAD_LOCAL struct period_thread period_thread;

/* A thread's first call must be no likelier to be timed than any other. From a random call, the
 * distance to the next timed one is distributed like the smaller of two gaps. */
static void draw_first_gap(uint32_t period) {
    period_thread.random = clock_counter() * HASH_MULTIPLIER;
    uint32_t one = gaps_draw(&period_thread.random, period),
             other = gaps_draw(&period_thread.random, period);
    period_thread.calls_to_skip = one < other ? one : other;
}

struct journal_node *period_start(enum mpi_function function, const void *stack) {
    struct ranktap_thread *thread = thread_locals.thread;
    struct journal_node *node = thread->recent[function].node;
    uint32_t period = SHARED_LOAD(period_calls);

    /* A mode that listens to messages needs the time of every call. */
    bool may_skip =
        period > 1 && period_covers(&thread->recent[function]) && !thread->listeners.count;
    period_thread.open = may_skip ? node : NULL;
    if (!period_thread.open)
        return timer_start(function, stack);
    if (!period_thread.random)
        draw_first_gap(period);

    period_thread.weight = period_thread.calls_to_skip ? 0 : period;
    if (!period_thread.weight) {
        period_start_untimed(function, stack);
        return node;
    }

    period_thread.calls_to_skip = gaps_draw(&period_thread.random, period);
    return timer_start(function, stack);
}

/* Counts one timed wait as `weight` of them. */
static void add_waits(struct ranktap_thread *thread, uint32_t node, uint64_t bytes, uint64_t ticks,
                      uint32_t weight) {
    uint32_t size_class = thread_size_class(bytes);
    thread_add_to(thread, node, TRAFFIC_WAIT, size_class, RANKTAP_NO_PEER, ticks);

    struct journal_value *total = tree_find(
        &thread->tree, node, JOURNAL_VALUE_KEY(TRAFFIC_WAIT, size_class, RANKTAP_NO_PEER));
    if (total) {
        total->count += weight - 1;
        total->sum += (weight - 1) * ticks;
    }
}

void period_end(bool waited, uint64_t bytes) {
    struct ranktap_thread *thread = thread_locals.thread;
    struct journal_node *node = period_thread.open;
    uint32_t weight = period_thread.weight;
    uint64_t now = weight ? clock_counter() : node->entered_ticks;
    uint64_t ticks = now - node->entered_ticks;

    period_thread.open = NULL;
    tree_leave(&thread->tree, node, node->entered_ticks + weight * ticks);
    period_thread.last_ticks = now;

    if (weight && waited)
        add_waits(thread, tree_offset(&thread->tree, node), bytes, ticks, weight);
}

void period_notice_channel(const struct ranktap_channel *channel) {
    unsigned long long asked = strtoull(spec_value(channel->spec, "time.period"), NULL, 10);
    uint32_t period = asked > LONGEST_PERIOD ? LONGEST_PERIOD : (uint32_t)asked;
    if (!period)
        period = 1;

    SHARED_STORE(period_short_ticks, clock_ticks_in_microsecond() * PERIOD_SHORT_NS / 1000);
    if (channel->profiles_mpi && (!period_calls || period < period_calls))
        SHARED_STORE(period_calls, period);
}

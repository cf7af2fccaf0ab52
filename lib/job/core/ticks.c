#include "job/core/ticks.h"

#include "base/clock.h"
#include "job/core/runtime.h"
#include "os/ticker.h"

#include <errno.h>

/* The helper wakes four times a second at least, to notice if the program's threads have ended. */
enum { SHORTEST_SLEEP_NS = 1000000, LONGEST_SLEEP_NS = 250000000 };

#define NEVER UINT64_MAX

/* Runs the hooks that are due, or all. Returns when the next is due. */
static uint64_t run_hooks(bool all) {
    uint64_t now_ns = clock_monotonic_ns(), next_ns = NEVER;
    int saved_errno = errno;

    for (uint32_t i = 0; i < runtime.channels.count; i++) {
        const struct ranktap_channel *channel = runtime.channels.items[i];
        for (uint32_t j = 0; j < channel->instances.count; j++) {
            struct mode_instance *instance = channel->instances.items[j];
            if (!instance->mode->tick)
                continue;

            /* What is nearly due is done now, since waking again costs more than most hooks. */
            if (all || instance->tick_due_ns <= now_ns + SHORTEST_SLEEP_NS) {
                uint64_t wait_ns = instance->mode->tick(instance->state);
                instance->tick_due_ns = wait_ns < NEVER - now_ns ? now_ns + wait_ns : NEVER;
            }

            if (instance->tick_due_ns < next_ns)
                next_ns = instance->tick_due_ns;
        }
    }

    errno = saved_errno;
    return next_ns;
}

static uint64_t sleep_until(uint64_t due_ns) {
    uint64_t now_ns = clock_monotonic_ns();
    if (due_ns < now_ns + SHORTEST_SLEEP_NS)
        return SHORTEST_SLEEP_NS;
    return due_ns - now_ns < LONGEST_SLEEP_NS ? due_ns - now_ns : LONGEST_SLEEP_NS;
}

static bool tick(void);
static struct ticker helper = {.tick = tick};

/* It never waits for the lock, because whoever stops the helper holds that. */
static bool tick(void) {
    if (pthread_mutex_trylock(&runtime.lock) != 0) {
        helper.period_ns = 5 * (uint64_t)SHORTEST_SLEEP_NS;
        return true;
    }

    uint64_t due_ns = run_hooks(false);
    pthread_mutex_unlock(&runtime.lock);

    helper.period_ns = sleep_until(due_ns);
    return true;
}

void ticks_start(void) {
    ticker_stop(&helper);

    uint64_t due_ns = run_hooks(true);
    if (due_ns != NEVER)
        ticker_start(&helper, sleep_until(due_ns), 0);
}

void ticks_stop(void) {
    ticker_stop(&helper);
    run_hooks(true);
}

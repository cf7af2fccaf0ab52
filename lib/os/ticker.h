/* A helper thread that calls a function at intervals. It takes no signals and calls no MPI, and it
 * ends by itself once the program has no thread left. The function should not call malloc, which
 * would reserve a heap of 64 MiB for the thread. */
#pragma once

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

struct ticker {
    /* The caller sets these two, and the rest starts as 0. */
    bool (*tick)(void); /* Returns whether to go on. */
    /* Another ticker, or NULL. It gets descriptors of its own, so it must not be the last thread
     * and run the program's exit handlers: it starts and ends with this one. */
    struct ticker *companion;

    pthread_t thread;
    pid_t id;
    pthread_mutex_t lock;
    pthread_cond_t wake;
    sigset_t creator_mask;
    uint64_t period_ns; /* `tick` may change it. */
    bool is_companion, running, stopping;
};

/* Does nothing if it is running already, or no thread can be made. The companion starts only if
 * its period is not 0. */
void ticker_start(struct ticker *ticker, uint64_t period_ns, uint64_t companions_period_ns);
void ticker_stop(struct ticker *ticker);

/* Ranks that work in step all wait while any one of them is interrupted. So regular work is done on
 * a beat of the wall clock, which all ranks share: they then lose that time once, together. */
enum { TICKER_BEAT_NS = 250000000 };
/* The time to the next beat that is not just ahead. */
uint64_t ticker_until_beat(void);
uint64_t ticker_until_half_beat(void);
/* For work that is due in `least_ns`, and may be `leeway_ns` late, or 2 ms if that is more: the
 * time to a moment that other ranks are likely to choose too. It is a beat, if the leeway allows.
 */
uint64_t ticker_until_shared_moment(uint64_t least_ns, uint64_t leeway_ns);

/* Whether the thread that the calling one creates just now is a ticker. */
bool ticker_is_starting(void);
unsigned ticker_count(void);
/* Whether a thread is a ticker. */
bool ticker_has_id(pid_t id);

#include "runtime/ticker.h"

#include "base/clock.h"

#include <signal.h>
#include <time.h>

static void *run(void *argument) {
    struct ticker *ticker = argument;
    pthread_mutex_lock(&ticker->lock);
    do {
        uint64_t due = clock_monotonic_ns() + ticker->period_ns;
        struct timespec until = {(time_t)(due / NS_PER_SECOND), (long)(due % NS_PER_SECOND)};
        while (!ticker->stopping &&
               pthread_cond_timedwait(&ticker->wake, &ticker->lock, &until) == 0) {
        }
    } while (!ticker->stopping && ticker->tick());
    pthread_mutex_unlock(&ticker->lock);
    return NULL;
}

void ticker_start(struct ticker *ticker, uint64_t period_ns, bool (*tick)(void)) {
    pthread_condattr_t monotonic;
    sigset_t all, previous;
    if (ticker->running)
        return;
    *ticker =
        (struct ticker){.lock = PTHREAD_MUTEX_INITIALIZER, .period_ns = period_ns, .tick = tick};
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&ticker->wake, &monotonic);
    pthread_condattr_destroy(&monotonic);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    ticker->running = pthread_create(&ticker->thread, NULL, run, ticker) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (ticker->running)
        pthread_setname_np(ticker->thread, "ranktap");
}

void ticker_stop(struct ticker *ticker) {
    if (!ticker->running)
        return;
    pthread_mutex_lock(&ticker->lock);
    ticker->stopping = true;
    pthread_cond_signal(&ticker->wake);
    pthread_mutex_unlock(&ticker->lock);
    pthread_join(ticker->thread, NULL);
    pthread_cond_destroy(&ticker->wake);
    ticker->running = false;
}

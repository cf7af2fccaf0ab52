#include "runtime/ticker.h"

#include "base/clock.h"

#include <errno.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static pthread_mutex_t count_lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned ticking;

static void add_to_count(int change) {
    pthread_mutex_lock(&count_lock);
    ticking += (unsigned)change;
    pthread_mutex_unlock(&count_lock);
}

/* After pthread_exit in main, the process ends with its last thread. Main stays listed, but its
 * link to the program is gone. The folder has two links, and one for each thread. */
static bool program_has_ended(void) {
    struct stat threads;
    if (access("/proc/self/exe", F_OK) == 0 || errno != ENOENT)
        return false;
    pthread_mutex_lock(&count_lock);
    bool ended = stat("/proc/self/task", &threads) == 0 && threads.st_nlink == 2 + 1 + ticking;
    pthread_mutex_unlock(&count_lock);
    return ended;
}

static void *run(void *argument) {
    struct ticker *ticker = argument;
    bool ended = false;
    add_to_count(1);
    pthread_mutex_lock(&ticker->lock);
    do {
        uint64_t due = clock_monotonic_ns() + ticker->period_ns;
        struct timespec until = {(time_t)(due / NS_PER_SECOND), (long)(due % NS_PER_SECOND)};
        while (!ticker->stopping &&
               pthread_cond_timedwait(&ticker->wake, &ticker->lock, &until) == 0) {
        }
    } while (!ticker->stopping && ticker->tick() && !(ended = program_has_ended()));
    pthread_mutex_unlock(&ticker->lock);
    add_to_count(-1);
    if (ended) /* The program's exit handlers may run on this thread. */
        pthread_sigmask(SIG_SETMASK, &ticker->starters_mask, NULL);
    return NULL;
}

void ticker_start(struct ticker *ticker, uint64_t period_ns, bool (*tick)(void)) {
    pthread_condattr_t monotonic;
    sigset_t all;
    if (ticker->running)
        return;
    *ticker =
        (struct ticker){.lock = PTHREAD_MUTEX_INITIALIZER, .period_ns = period_ns, .tick = tick};
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&ticker->wake, &monotonic);
    pthread_condattr_destroy(&monotonic);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &ticker->starters_mask);
    ticker->running = pthread_create(&ticker->thread, NULL, run, ticker) == 0;
    pthread_sigmask(SIG_SETMASK, &ticker->starters_mask, NULL);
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
    if (!pthread_equal(ticker->thread, pthread_self()))
        pthread_join(ticker->thread, NULL);
    pthread_cond_destroy(&ticker->wake);
    ticker->running = false;
}

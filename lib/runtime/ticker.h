/* A helper thread that calls a function at intervals. It takes no signals and calls no MPI, and it
 * ends by itself once the program has no thread left. */
#pragma once

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

/* Start from {0}. */
struct ticker {
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t wake;
    sigset_t starters_mask;
    uint64_t period_ns;
    bool (*tick)(void); /* Returns whether to go on. */
    bool running, stopping;
};

/* Does nothing if it is running already, or no thread can be made. */
void ticker_start(struct ticker *ticker, uint64_t period_ns, bool (*tick)(void));
void ticker_stop(struct ticker *ticker);

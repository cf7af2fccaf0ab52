/* Compares two steps in alternating batches. The fastest batch of each is the one that nothing
 * else disturbed. */
#pragma once

#include <time.h>

enum { BATCH = 2000 };

struct step_times {
    double with_ns, without_ns; /* For one step. */
};

static inline double now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static inline double batch_ns(void (*step)(void)) {
    double start = now_ns();
    for (int i = 0; i < BATCH; i++)
        step();
    return (now_ns() - start) / BATCH;
}

static inline struct step_times compare_batches(void (*with)(void), void (*without)(void),
                                                int rounds) {
    struct step_times best = {1e30, 1e30};
    for (int round = 0; round < rounds; round++) {
        double loaded = batch_ns(with), bare = batch_ns(without);
        best.with_ns = loaded < best.with_ns ? loaded : best.with_ns;
        best.without_ns = bare < best.without_ns ? bare : best.without_ns;
    }
    return best;
}

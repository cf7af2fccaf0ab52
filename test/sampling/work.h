/* Work that costs a known amount of the calling thread's CPU time, however loaded the machine. */
#pragma once

#include <time.h>

static inline double seconds_on(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Reading its CPU clock lets the kernel take a thread off a crowded core between two ticks. A
 * thread that read it all the time would never be running at a tick, where timers are checked. */
#define SPINS_FOR(left) (200000 + (long)(5e7 * (left)))

/* A macro, so that the time is the caller's own. */
#define BURN(seconds)                                                           \
    for (double left, end = seconds_on(CLOCK_THREAD_CPUTIME_ID) + (seconds);    \
         (left = end - seconds_on(CLOCK_THREAD_CPUTIME_ID)) > 0;)               \
        for (volatile long spin = SPINS_FOR(left); spin > 0; spin = spin - 1) { \
        }

#define APART __attribute__((noinline))
/* After a call, keeps it from becoming a jump. */
#define KEEP_FRAME() __asm__ volatile("")

/* Work that costs a known amount of the calling thread's CPU time, however loaded the machine. */
#pragma once

#include <time.h>

static inline double seconds_on(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* A macro, so that the time is the caller's own. */
#define BURN(seconds)                                                  \
    for (double end = seconds_on(CLOCK_THREAD_CPUTIME_ID) + (seconds); \
         seconds_on(CLOCK_THREAD_CPUTIME_ID) < end;)                   \
        for (volatile int spin = 0; spin < 200000; spin = spin + 1) {  \
        }

#define APART __attribute__((noinline))
/* After a call, keeps it from becoming a jump. */
#define KEEP_FRAME() __asm__ volatile("")

/* The clocks. Everything here is safe in a signal handler except clock_choose. */
#pragma once

#include "base/compiler.h"

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#define NS_PER_SECOND UINT64_C(1000000000)

extern INTERNAL bool clock_uses_counter;

/* Picks the cycle counter where it is stable across cores, else CLOCK_MONOTONIC. */
void clock_choose(void);
uint64_t clock_monotonic_ns(void);
uint64_t clock_wall_ns(void);

HOT_INLINE uint64_t clock_counter(void) {
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#else
    return clock_monotonic_ns();
#endif
}

HOT_INLINE uint64_t clock_ticks(void) {
    return LIKELY(clock_uses_counter) ? clock_counter() : clock_monotonic_ns();
}

/* One instant on both clocks. Two of them calibrate the ticks. */
struct clock_mark {
    uint64_t ticks, ns;
};

struct clock_mark clock_mark(void);
/* Nanoseconds per tick, times 2^32. Floating point would change the program's exception flags. */
uint64_t clock_rate(struct clock_mark earlier, struct clock_mark later);
uint64_t clock_ticks_to_ns(uint64_t ticks, uint64_t rate);

/* A pair is two reads of the clock, which is about the cost of timing a call. These measure it. The
 * first gives the ticks of several, since one may take less than a tick of Arm's counter. */
enum { CLOCK_TIMED_PAIRS = 16 };
uint64_t clock_time_pairs(void);
uint64_t clock_pair_ns(uint64_t rate);

/* The wall clock's time `ms` milliseconds from now, for a timed wait. */
struct timespec clock_wall_deadline(unsigned ms);

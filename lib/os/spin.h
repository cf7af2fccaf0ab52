/* A lock for a hot path that holds it for a few instructions: a mutex would cost as much as the
 * clock. It starts as false. Preserves errno. */
#pragma once

#include "base/compiler.h"

#include <errno.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { SPINS_BEFORE_SLEEP = 20000 };

/* After a while the holder must have lost its core, and may need ours. Not nanosleep(), which is a
 * cancellation point. */
__attribute__((cold)) static inline void spin_wait(bool *locked) {
    int saved_errno = errno;
    for (unsigned spins = 1;
         SHARED_LOAD(*locked) || __atomic_test_and_set(locked, __ATOMIC_ACQUIRE); spins++) {
        if (spins % SPINS_BEFORE_SLEEP == 0)
            syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &(struct timespec){0, 1000}, NULL);
    }

    errno = saved_errno;
}

HOT_INLINE void spin_lock(bool *locked) {
    if (UNLIKELY(__atomic_test_and_set(locked, __ATOMIC_ACQUIRE)))
        spin_wait(locked);
}

HOT_INLINE void spin_unlock(bool *locked) { __atomic_clear(locked, __ATOMIC_RELEASE); }

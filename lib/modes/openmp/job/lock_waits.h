/* Times a team's waits for locks, critical sections and ordered loops.
 *
 * A free lock takes less time than reading the clock. So after a short wait the thread passes over
 * some locks at random, and the next wait that it times stands for those too. */
#pragma once

#include "base/compiler.h"

#include <stdbool.h>
#include <stdint.h>

extern INTERNAL THREAD_LOCAL uint32_t locks_to_skip;

void lock_wait_begin_timing(void);

/* For a thread that is at work in a timed team. Returns whether this wait is timed. */
HOT_INLINE bool lock_wait_begin(void) {
    if (LIKELY(locks_to_skip)) {
        locks_to_skip--;
        return false;
    }

    lock_wait_begin_timing();
    return true;
}

/* Once the thread has the lock. It does nothing unless a wait is being timed. `address` is where
 * the program's call returns to. */
void lock_wait_end(const void *address);
/* Forgets a wait that may not have ended, such as a failed test of a lock. */
void lock_wait_drop(void);

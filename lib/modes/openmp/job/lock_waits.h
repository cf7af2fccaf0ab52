/* Times a team's waits for locks, critical sections and ordered loops.
 *
 * A free lock takes less time than reading the clock. So where a thread has found many in a row
 * free, it passes over some at random, and the next wait that it times there stands for those too.
 * It starts afresh after each barrier. `address` is where the program's call returns to. */
#pragma once

#include "base/hash.h"
#include "modes/openmp/job/team.h"

HOT_INLINE struct lock_habit *lock_habit_at(const void *address) {
    return &team_self.locks[((uintptr_t)address * HASH_MULTIPLIER >> 56) % TEAM_LOCK_HABITS];
}

void lock_wait_begin_timing(void);

/* For a thread that is at work in a timed team. Returns whether this wait is timed. */
HOT_INLINE bool lock_wait_begin(const void *address) {
    struct lock_habit *habit = lock_habit_at(address);
    if (LIKELY(habit->to_skip)) {
        habit->to_skip--;
        return false;
    }

    lock_wait_begin_timing();
    return true;
}

/* Once the thread has the lock. It does nothing unless a wait is being timed. */
void lock_wait_end(const void *address);
/* Forgets a wait that may not have ended, such as a failed test of a lock. */
void lock_wait_drop(void);

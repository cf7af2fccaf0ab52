#include "modes/openmp/job/lock_waits.h"

#include "base/gaps.h"

/* A wait of under so many tolerances, or 2 microseconds, is short. After so many of those in a row,
 * one in so many is timed. */
enum { SHORT_WAIT_TOLERANCES = 20, SHORT_WAITS_IN_A_ROW = 8, SHORT_WAIT_PERIOD = 32 };

static THREAD_LOCAL struct {
    uint64_t began_ticks; /* 0 if no wait is being timed. */
    uint64_t random;
} wait;

void lock_wait_begin_timing(void) { wait.began_ticks = clock_ticks(); }

void lock_wait_drop(void) { wait.began_ticks = 0; }

/* A slot has room for one place. By this vote it is the one with most of the time, if any has over
 * half. */
static void vote_for_place(struct lock_waits *waits, const void *address, uint64_t ticks) {
    uint64_t lead_ticks = SHARED_LOAD(waits->lead_ticks);
    if (SHARED_LOAD(waits->address) == address) {
        SHARED_STORE(waits->lead_ticks, lead_ticks + ticks);
    } else if (lead_ticks > ticks) {
        SHARED_STORE(waits->lead_ticks, lead_ticks - ticks);
    } else {
        SHARED_STORE(waits->address, address);
        SHARED_STORE(waits->lead_ticks, ticks - lead_ticks);
    }
}

static void choose_next_to_time(struct lock_habit *habit, bool was_short) {
    if (!was_short)
        *habit = (struct lock_habit){0};
    else if (habit->short_waits < SHORT_WAITS_IN_A_ROW)
        habit->short_waits++;
    else
        habit->to_skip = habit->skipped = (uint8_t)gaps_draw(&wait.random, SHORT_WAIT_PERIOD);
}

void lock_wait_end(const void *address) {
    if (!wait.began_ticks)
        return;

    uint64_t ticks = clock_ticks() - wait.began_ticks,
             tolerance = SHARED_LOAD(team_tolerance_ticks);
    struct lock_habit *habit = lock_habit_at(address);
    wait.began_ticks = 0;

    if (ticks > tolerance) {
        struct lock_waits *waits = &team_self.slot->locks[team_self.phase % 2];
        uint64_t all_ticks = ticks * (habit->skipped + 1U);
        SHARED_STORE(waits->ticks, SHARED_LOAD(waits->ticks) + all_ticks);
        vote_for_place(waits, address, all_ticks);
    }

    choose_next_to_time(habit, ticks < SHORT_WAIT_TOLERANCES * tolerance);
}

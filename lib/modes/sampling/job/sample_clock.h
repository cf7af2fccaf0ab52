/* When a thread is sampled, and how much time each sample stands for.
 *
 * A sample stands for the time that has passed on the thread's clock and that no earlier sample
 * stands for. So the samples add up to the clock, however late or irregular they are. */
#pragma once

#include "os/tasks.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum sample_clock_kind {
    SAMPLE_CPU,
    SAMPLE_WALL,
    SAMPLE_MIXED, /* The lead thread is on the wall clock, and the others on their CPU clocks. */
};

/* The same for all threads. */
struct sample_schedule {
    enum sample_clock_kind kind;
    uint64_t period_ns;
    bool slows_down; /* The period follows the run's length, and `period_ns` is not used. */
    uint32_t budget; /* As budget_of. It makes such a period longer. */
};

/* Starts the run that a period which slows down is measured against. */
void sample_schedule_start(const struct sample_schedule *schedule);
/* The average time between samples just now. */
uint64_t sample_schedule_period_ns(void);
/* The time to the next sample. On the mixed clock it is random, and the period is doubled so many
 * times. Safe in a signal handler. */
uint64_t sample_schedule_draw(unsigned doublings);

/* One thread's. Its signal handler and other threads may use it side by side. */
struct sample_clock {
    pid_t thread;
    bool on_wall;
    int64_t counted_cpu_ns, counted_wall_ns; /* Samples stand for the time up to these readings. */
    uint64_t interval_ns;                    /* What the thread's timer is set to. */

    /* The watcher's. */
    uint64_t watched_ns, watched_cpu_ns; /* The clocks when it last looked. */
    uint64_t off_cpu_ns;                 /* Time off the CPU that no wait has been given yet. */
    uint64_t wall_began_ns, waited_ns;   /* When it first looked, and the waits found since. */
    struct task_turns turns;             /* When it last read them. */
    uint64_t looks;                      /* Since then. */
    uint64_t missed_ns;                  /* Of brief waits, since one was last found. */
    bool last_slept;                     /* The latest wait that was found was a sleep. */
    bool keeps_napping; /* And it has spent most of the latest interval in many more waits. */
    bool is_steady;     /* It hardly waits, so it needs few looks. */
};

/* Returns the CPU time after which the first sample is due. */
uint64_t sample_clock_start(struct sample_clock *clock, pid_t thread, bool on_wall);
/* Moves the thread to one clock or the other, if it is not on that already. */
void sample_clock_choose(struct sample_clock *clock, bool on_wall);

/* These two return the time that a sample stands for, and count it as sampled. The first is for a
 * signal, and is safe in its handler. The second is for the time that no signal has come for. */
uint64_t sample_clock_take(struct sample_clock *clock);
uint64_t sample_clock_take_rest(struct sample_clock *clock);
/* Counts wall time as sampled, once the wait's sample is recorded. */
void sample_clock_count_wait(struct sample_clock *clock, uint64_t ns, bool is_sleep);
/* Undoes a take whose sample could not be recorded. */
void sample_clock_give_back(struct sample_clock *clock, uint64_t ns);

/* For each of the watcher's looks. Returns the time that a sample stands for if the thread is
 * waiting, or 0 if it has been running ever since the last look. */
uint64_t sample_clock_watch(struct sample_clock *clock);
/* After the looks, and with no lock held, since the watcher may take a nap. */
void sample_clock_price_naps(void);

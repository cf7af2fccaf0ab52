/* The threads that are sampled, and their timers.
 *
 * A signal would end a wait early, so timers run on CPU clocks alone, and only a running thread is
 * ever signalled. On the wall clock a watcher looks at each thread from outside: it samples one
 * that waits, and leaves the time of one that runs for that thread's next signal. */
#pragma once

#include "base/compiler.h"
#include "modes/sampling/job/sample_clock.h"

#include <ranktap/mode.h>

struct sampling_settings {
    struct sample_schedule schedule;
    bool main_thread_only;
    bool is_default;      /* Only `diagnose` has asked for samples. */
    bool told_of_threads; /* By the wrappers of pthread_create. Else the watcher finds them. */
};

/* These three need the runtime's lock. The schedule is started first. */
bool sampled_threads_start(const struct sampling_settings *settings) MUST_CHECK;
void sampled_threads_stop(void);
/* Threads that appear while this is true are MPI's own. */
void sampled_threads_expect_mpi(bool mpi_is_starting);

/* With default settings nothing is printed, and the report says what was not looked for. */
void sampled_threads_warn(const struct sampling_settings *settings, const char *text);

/* One look of the watcher. Returns whether the next is needed soon. */
bool sampled_threads_watch(void);
/* Gives each thread's latest sample the time that has passed since. */
void sampled_threads_count_rest(void);
/* Empties the rings into the journal, and passes each sample to `visit`. Not thread-safe. */
void sampled_threads_drain(void (*visit)(const struct ranktap_sample *sample));

/* For a thread that has just started. */
void sampled_threads_add_self(bool belongs_to_mpi);

/* Prepares each of the program's threads as it starts. The static library lacks these wrappers. */
#include "job/core/job_mode.h"
#include "job/core/open_frames.h"
#include "job/core/thread.h"
#include "job/process/interposing.h"
#include "job/process/signal_stacks.h"
#include "job/session/lifecycle_config.h"
#include "os/ticker.h"

#include <signal.h>
#include <threads.h>

DEFINE_NEXT(pthread_create, FIRST_DEFINITION(pthread_create))
DEFINE_NEXT(thrd_create, NULL)

const bool thread_wrappers_exist = true;

/* It travels in the thread's signal stack. Freeing it from malloc would make the thread reserve a
 * heap of 64 MiB. */
struct start {
    void *(*function)(void *);
    thrd_start_t c11_function;
    void *argument;
    size_t stack_bytes;
    bool belongs_to_mpi;
};

static THREAD_LOCAL bool is_mpi_thread;

/* Whether a thread that this one creates now is MPI's own. */
static bool creates_for_mpi(void) { return is_mpi_thread || open_frames_end_in_mpi(); }

/* NULL if the thread is to start as it would without us. */
static struct start *hand_over(struct start start, const pthread_attr_t *attributes) {
    if (!signal_stacks_are_wanted() || runtime.forked)
        return NULL;
    lifecycle_thread_starting();

    start.stack_bytes = signal_stacks_size_for(attributes);
    struct start *copy = signal_stacks_allocate(start.stack_bytes);
    if (copy) {
        *copy = start;
        copy->belongs_to_mpi = creates_for_mpi();
    }
    return copy;
}

/* An alarm goes to the main thread, unless that has it blocked, as it has during a sample. On one
 * of MPI's threads it would interrupt no call, and a handler that leaves by longjmp would crash. */
static void leave_alarms_to_program(void) {
    sigset_t alarms;
    sigemptyset(&alarms);
    sigaddset(&alarms, SIGALRM);
    pthread_sigmask(SIG_BLOCK, &alarms, NULL);
}

static struct start take_over(void *given) {
    struct start start = *(struct start *)given;
    signal_stacks_take(given, start.stack_bytes);
    is_mpi_thread = start.belongs_to_mpi;
    if (is_mpi_thread)
        leave_alarms_to_program();

    for (const struct job_mode *const *mode = job_modes; *mode; mode++) {
        if ((*mode)->thread_created)
            (*mode)->thread_created(start.belongs_to_mpi);
    }
    return start;
}

static void *start_prepared(void *given) {
    struct start start = take_over(given);
    return start.function(start.argument);
}

static int start_prepared_c11(void *given) {
    struct start start = take_over(given);
    return start.c11_function(start.argument);
}

FORWARDING EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                                     void *(*function)(void *), void *argument) {
    struct start *start = NULL;
    if (!ticker_is_starting())
        start = hand_over((struct start){.function = function, .argument = argument}, attributes);
    if (!start)
        return next_pthread_create()(thread, attributes, function, argument);

    int status = next_pthread_create()(thread, attributes, start_prepared, start);
    if (status)
        signal_stacks_free(start, start->stack_bytes);
    return status;
}

/* libc does not build it on the pthread_create that we wrap. */
FORWARDING EXPORT int thrd_create(thrd_t *thread, thrd_start_t function, void *argument) {
    struct start *start =
        hand_over((struct start){.c11_function = function, .argument = argument}, NULL);
    if (!start)
        return next_thrd_create()(thread, function, argument);

    int status = next_thrd_create()(thread, start_prepared_c11, start);
    if (status != thrd_success)
        signal_stacks_free(start, start->stack_bytes);
    return status;
}

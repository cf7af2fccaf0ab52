/* The process's load, exit and fork. */
#include "base/clock.h"
#include "job/core/deferred.h"
#include "job/core/ending.h"
#include "job/core/job.h"
#include "job/core/thread.h"
#include "job/process/fatal_signals.h"
#include "job/process/signal_stacks.h"
#include "job/process/stream_wrappers.h"
#include "job/session/idle_exit.h"
#include "job/session/lifecycle.h"
#include "job/session/no_profile.h"
#include "job/session/rescue.h"
#include "spec/spec.h"

#include <errno.h>
#include <stdlib.h>

static bool environment_has_config(void) {
    const char *variable;
    return spec_from_environment(&variable) != NULL;
}

static void warn_of_bypass(void) {
    uint32_t rank, size;
    runtime_launcher_rank(&rank, &size);
    lifecycle_set_rank(rank, size);

    warn_for_job(NULL, no_profile_reason_for_bypass());
    runtime_print_warnings(rank == 0);
}

/* Tells a user who asked for a profile why nothing, or no MPI call, was recorded. */
static void explain_missing_profile(void) {
    if (ranktap_other_copy_ran)
        return;

    bool has_config =
        lifecycle_config_was_read() ? lifecycle_config() != NULL : environment_has_config();
    if (runtime.phase == JOB_NONE && has_config && job_ops.mpi_has_run())
        warn_of_bypass();
    else
        idle_exit_explain();
}

static void end_process(int status, void *unused) {
    (void)unused;
    fatal_signals_wait_if_dying();
    if (SHARED_LOAD(runtime.mpi_is_live))
        ending_by_call(ENDING_EXIT, status);

    struct guard guard;
    if ((!runtime.has_journal && !environment_has_config()) || !runtime_enter(&guard))
        return;

    if (deferred_exist())
        lifecycle_configure();

    if (!runtime.mpi_is_live) {
        explain_missing_profile();
        runtime_print_warnings(runtime_is_leader());

        if (runtime.has_journal)
            lifecycle_write_outputs("the program ended");
        lifecycle_release_journal();
    } else if (runtime.has_journal) {
        rescue_now(JOURNAL_EXITED);
    }

    runtime_leave(&guard);
}

/* Runs after the program's exit handlers, but before its libraries' destructors. One of those may
 * yet call MPI_Finalize; a handler registered now runs after them all. */
__attribute__((destructor)) static void at_exit(void) {
    if (runtime.forked || !runtime.mpi_is_live || on_exit(end_process, NULL) != 0)
        end_process(0, NULL);
}

static void in_forked_child(void) {
    stream_wrappers_note_fork();
    if (!runtime.has_journal && runtime.phase == JOB_NONE && !runtime.mpi_is_live)
        return; /* Nothing has begun, so the child is free to start profiling. */

    runtime.forked = true;
    runtime_epoch = EPOCH_IDLE;
    thread_forget();
    rescue_forget();
}

__attribute__((constructor)) static void at_load(void) {
    int saved_errno = errno;

    runtime.loaded_wall_ns = clock_wall_ns();
    stream_wrappers_note_both();
    pthread_atfork(NULL, NULL, in_forked_child);

    if (environment_has_config()) {
        signal_stacks_want();
        job_ops.redirect_fortran_imports();
        idle_exit_prepare();
    }

    errno = saved_errno;
}

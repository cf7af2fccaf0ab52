/* The calls by which a process ends itself at once, with neither exit handlers nor a signal that
 * can be caught. Unseen, they would look like a SIGKILL from outside. */
#include "job/core/ending.h"
#include "job/core/runtime.h"
#include "job/process/fatal_signals.h"
#include "job/process/interposing.h"
#include "job/session/idle_exit.h"
#include "job/session/rescue.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static void exit_by_system_call(int status) { syscall(SYS_exit_group, status); }

static int kill_by_system_call(pid_t process, int number) {
    return (int)syscall(SYS_kill, process, number);
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
static void (*next_exit)(int status);
DEFINE_NEXT(kill, kill_by_system_call)
DEFINE_NEXT(raise, gsignal)

/* Like DEFINE_NEXT, which cannot take a function that does not return. */
__attribute__((constructor)) static void find_next_exit(void) {
    void *found = NULL;
    next_exit = (void (*)(int))interposing_find(&found, "_exit");
}

static void save_journals(void *state) { rescue_silently(*(enum journal_state *)state); }

OUT_OF_LINE static void end_now(enum ending_kind kind, int number, enum journal_state state) {
    if (!ending_is_watched() || !SHARED_LOAD(runtime.mpi_is_live))
        return;

    ending_by_call(kind, number);

    /* Without us, the process would be gone before any signal that comes from here on. */
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, NULL);
    fatal_signals_run_last(save_journals, &state);
}

INTERPOSED void _exit(int status) {
    end_now(ENDING_EXIT, status, JOURNAL_EXITED);
    idle_exit_explain_suddenly();
    for (;;)
        (next_exit ? next_exit : exit_by_system_call)(status);
}

INTERPOSED void _Exit(int status) { _exit(status); }
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

INTERPOSED int kill(pid_t process, int number) {
    if (number == SIGKILL && (process == 0 || process == getpid() || process == -getpgrp()))
        end_now(ENDING_SIGNAL, SIGKILL, JOURNAL_RUNNING);
    return next_kill()(process, number);
}

INTERPOSED int raise(int number) {
    if (number == SIGKILL)
        end_now(ENDING_SIGNAL, SIGKILL, JOURNAL_RUNNING);
    return next_raise()(number);
}

/* What a signal says about why a process ends. */
#pragma once

#include <signal.h>
#include <stdbool.h>

/* The process has done something wrong. */
static inline bool signal_is_fault(int number) {
    return number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE ||
           number == SIGABRT || number == SIGTRAP || number == SIGSYS;
}

/* Users, launchers and schedulers send these to end a job, or to warn it of its end. */
static inline bool signal_asks_to_stop(int number) {
    return number == SIGTERM || number == SIGINT || number == SIGHUP || number == SIGQUIT ||
           number == SIGXCPU || number == SIGUSR1 || number == SIGUSR2;
}

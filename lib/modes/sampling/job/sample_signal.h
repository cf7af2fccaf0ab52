/* The signal that the sampler's timers send.
 *
 * It is the one that glibc keeps for telling threads of a setuid. Through libc, a program can
 * neither handle, query, block nor wait for it, so all of the program's own signals stay as they
 * are. Those that glibc sends are passed on to its handler. */
#pragma once

#include <signal.h>
#include <stdbool.h>

enum { SAMPLE_SIGNAL = 33 };

/* `take` gets the signals from timers, with all others blocked. Call this after the process has
 * started a thread: only then has glibc installed its handler. */
bool sample_signal_take(void (*take)(siginfo_t *info, ucontext_t *context));

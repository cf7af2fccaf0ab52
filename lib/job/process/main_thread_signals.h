/* The kernel gives a signal for the process to its main thread if it can, and programs count on
 * that: Python may never notice a Ctrl-C that another thread got. A main thread that has a sample
 * pending or in hand is passed over, so such a signal is sent on to it. Safe in a signal handler.
 */
#pragma once

#include <signal.h>
#include <stdbool.h>

/* Call it before the program's handler. Returns whether the signal has been sent on, so that the
 * handler must not run here. Where it arrives again, `info` is made that of the first sender. */
bool main_thread_signals_pass_on(int number, siginfo_t *info);

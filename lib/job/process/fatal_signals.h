/* Runs a last function before a signal ends the process, without the program's knowing.
 *
 * Our handler stands in for the default action, and for nothing else. The library wraps sigaction
 * and its kin, so the program finds the default action there, and gets our handler back whenever it
 * asks for the default. */
#pragma once

#include "os/signal_frame.h"

typedef void signal_listener(const struct signal_frame *frame);

/* `before_death` must be safe in a signal handler; NULL stops the catching. Nothing is caught
 * unless the wrappers are in force. One thread at a time may call this. */
void fatal_signals_catch(signal_listener *before_death);
/* From now on, `before_handler` runs before the program's own handler of a fault or of a request to
 * stop. It must be quick and need little stack. Only the first call counts. */
void fatal_signals_watch_handlers(signal_listener *before_handler);
/* For a thread that is about to end the process in another way: runs the function as `before_death`
 * is run, on a stack of its own. Does nothing in a child. */
void fatal_signals_run_last(void (*function)(void *), void *argument);
/* Never returns while another thread is in `before_death`: without us the process would be dead. */
void fatal_signals_wait_if_dying(void);
/* Whether the program's calls of libc come to the library first. Not so if it was loaded with
 * dlopen, or only as what another library needs. */
bool fatal_signals_wrappers_in_force(void);

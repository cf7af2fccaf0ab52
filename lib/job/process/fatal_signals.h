/* Runs a last function before a signal ends the process, without the program's knowing.
 *
 * Our handler stands in for the default action, and for nothing else. The library wraps sigaction
 * and its kin, so the program finds the default action there, and gets our handler back whenever it
 * asks for the default. */
#pragma once

#include <stdbool.h>

/* `before_death` must be safe in a signal handler; NULL stops the catching. Nothing is caught
 * unless the wrappers are in force. One thread at a time may call this. */
void fatal_signals_catch(void (*before_death)(int number));
/* Never returns while another thread is in `before_death`: without us the process would be dead. */
void fatal_signals_wait_if_dying(void);
/* Whether the program's calls of libc come to the library first. Not so if it was loaded with
 * dlopen, or only as what another library needs. */
bool fatal_signals_wrappers_in_force(void);

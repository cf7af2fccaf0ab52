/* Takes the program's handlers to the alternate stack that it has set.
 *
 * The kernel knows only of our stack (signal_stacks.h). So a handler with SA_ONSTACK is installed
 * behind a relay, which moves the signal's frame to the program's stack. All here is safe in a
 * signal handler. */
#pragma once

#include <signal.h>

/* Puts the relay in the place of the action's handler, if that needs one. */
void relay_insert(int number, struct sigaction *action);
/* The handler that the signal's relay leads to. */
sighandler_t relay_target(int number);
/* What the program is shown for an installed handler: `target` in place of the relay. */
sighandler_t relay_hide(sighandler_t installed, sighandler_t target);

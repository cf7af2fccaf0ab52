/* Stands between the kernel and the program's signal handlers, for two purposes.
 *
 * The kernel knows only of our alternate stack (signal_stacks.h). So a handler with SA_ONSTACK is
 * installed behind a relay, which moves the signal's frame to the program's stack. And the relay
 * can tell a watcher of a signal that the program is about to handle. Such a signal also goes on
 * to the main thread (main_thread_signals.h). All here is safe in a signal handler. */
#pragma once

#include "os/signal_frame.h"

/* Runs before the program's handler. `resets` says that the kernel has put back the default action.
 * If it `overflows`, the handler has no stack to run on and is skipped: the watcher must end the
 * process, as the kernel would have. */
typedef void relay_watcher(const struct signal_frame *frame, bool resets, bool overflows);

struct relayed {
    sighandler_t handler;
    int flags;              /* As the program gave them. */
    relay_watcher *watcher; /* May be NULL. */
};

/* Puts the relay in the place of the action's handler, if that needs one or there is a watcher. */
void relay_insert(int number, struct sigaction *action, relay_watcher *watcher);
/* What the signal's relay leads to. */
struct relayed relay_target(int number);
/* Turns an installed action into what the program is shown: `target` in place of the relay. */
void relay_hide(struct sigaction *installed, const struct relayed *target);
/* `flags` with those that a relay may add as they are in `given`. */
int relay_hide_flags(int flags, int given);

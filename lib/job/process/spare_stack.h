/* For the slow paths of wrappers that may be called anywhere: in a signal handler, on a small
 * stack, or in a thread that has been cancelled. */
#pragma once

#include <stdbool.h>

/* Runs `work` on a stack of ours, marked busy, with no signal or cancellation to interrupt it.
 * Preserves errno. Returns false, having done nothing, if there is no memory for a stack. */
bool spare_stack_run(void (*work)(void *), void *argument);

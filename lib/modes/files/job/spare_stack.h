/* For the slow paths of wrappers that may be called anywhere: in a signal handler, on a small
 * stack, or in a thread that has been cancelled. */
#pragma once

#include <stdbool.h>

enum { SPARE_BYTES = 128 << 10 };

/* Room for buffers that would be too large for the stack. NULL if there is no memory. */
void *spare_memory_take(void);
void spare_memory_give_back(void *memory);

/* Runs `work` on a stack of ours, marked busy, with no signal or cancellation to interrupt it.
 * Preserves errno. Returns false, having done nothing, if there is no memory for a stack.
 *
 * It is for rare work: meanwhile, the process's signals go to its other threads. */
bool spare_stack_run(void (*work)(void *), void *argument);

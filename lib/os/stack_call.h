/* Runs a function on a stack of our own, for signal handlers that find themselves on a small one.
 */
#pragma once

/* `end` is one past the stack's last byte, and a multiple of 16. A handler on an alternate stack
 * must have every signal blocked. */
void stack_call(void (*function)(void *), void *argument, void *end);

/* The same with every signal blocked. While a handler is away from the alternate stack, the kernel
 * would put the next signal's frame over its own. */
void stack_call_undisturbed(void (*function)(void *), void *argument, void *end);

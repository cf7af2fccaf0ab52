/* Runs a function on a stack of our own, for signal handlers that find themselves on a small one.
 */
#pragma once

/* `end` is one past the stack's last byte, and a multiple of 16. Safe in a signal handler. */
void stack_call(void (*function)(void *), void *argument, void *end);

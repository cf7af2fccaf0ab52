/* An alternate signal stack for each thread, so that our signals touch none of the program's
 * memory.
 *
 * The library wraps sigaltstack, so the program never sees ours. One that it sets is only
 * remembered, for its own handlers (handler_relay.h): it may free that stack without disabling it.
 */
#pragma once

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

/* Says that this process may be profiled: this thread gets a stack, and so do those that start
 * from now on. */
void signal_stacks_want(void);
bool signal_stacks_are_wanted(void);

/* The size for a thread that starts with these attributes, which may be NULL. */
size_t signal_stacks_size_for(const pthread_attr_t *attributes);
/* The memory of a stack, with a guard below it; or NULL. Until a thread takes it, it is free to
 * carry other things. */
void *signal_stacks_allocate(size_t bytes);
void signal_stacks_free(void *memory, size_t bytes);
/* Gives it to the calling thread, which frees it as it ends. */
void signal_stacks_take(void *memory, size_t bytes);

/* From a handler, for a thread whose start we did not see: it has a stack once the handler has
 * returned to `context`. */
void signal_stacks_provide(ucontext_t *context);

#define STACK_DISARMS (1U << 31) /* SS_AUTODISARM, which libc's headers lack. */

/* The stack that the program has set on this thread; its size is 0 if there is none. */
stack_t *signal_stacks_programs(void);
bool signal_stacks_is_own(const stack_t *stack);

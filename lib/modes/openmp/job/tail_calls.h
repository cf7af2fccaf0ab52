/* clang may end a function by jumping into its runtime. The address that OMPT then gives for the
 * region lies in the function's caller, so the jump is looked for in the machine code. */
#pragma once

#include "base/compiler.h"

#include <stdbool.h>
#include <stdint.h>

/* The body of the region that the thread is starting, if the wrapper has seen it. */
extern INTERNAL THREAD_LOCAL const void *tail_calls_body;

/* A wrapper for FORK_FUNCTION that sets tail_calls_body and goes on to `function`. NULL for a
 * second runtime, and on other processors than x86-64. Not thread-safe. */
void *tail_calls_fork_wrapper(void *function);

/* Both give the address of the jump that starts a region, or 0 if they find none. The first follows
 * a direct call, which is enough where the wrapper is not in place. */
uintptr_t tail_calls_jump_behind(const void *return_address);
uintptr_t tail_calls_jump_for(const void *body);

/* Whether a call that returns there goes straight to the runtime, as far as can be told. */
bool tail_calls_is_direct(const void *return_address);

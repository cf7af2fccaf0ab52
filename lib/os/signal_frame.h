/* The frame that the kernel puts on a stack to deliver a signal. Nothing here works but on x86-64.
 */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

typedef void signal_handler(int number, siginfo_t *info, void *context);

/* A handler's arguments. */
struct signal_frame {
    int number;
    siginfo_t *info;
    ucontext_t *context;
};

static inline bool stack_holds(const stack_t *stack, uintptr_t address) {
    return address - (uintptr_t)stack->ss_sp < stack->ss_size;
}

/* Delivers the signal again, to `handler` on the stack `to`, just as the kernel would have. That
 * happens as the calling handler returns, and leaves the thread's alternate stack free.
 *
 * Returns false, and changes nothing, unless the frame is the only one on that alternate stack and
 * fits on `to`. */
bool signal_frame_move(const struct signal_frame *frame, const stack_t *to,
                       signal_handler *handler);

/* The frame that the kernel puts on a stack to deliver a signal. */
#pragma once

#include "os/cpu.h"

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

typedef void signal_handler(int number, siginfo_t *info, void *context);

/* A handler's arguments. */
struct signal_frame {
    int number;
    siginfo_t *info;
    ucontext_t *context;
    const void *handlers_return; /* Needed only for a move. */
};

static inline bool stack_holds(const stack_t *stack, uintptr_t address) {
    return address - (uintptr_t)stack->ss_sp < stack->ss_size;
}

/* Whether a handler with this CFA was called by the kernel, and not by another handler. */
static inline bool signal_frame_is_from_kernel(const void *frame_end, const void *info,
                                               const void *context) {
    return CPU_IS_PORTED && frame_end == (CPU_CALLS_PUSH_RETURN ? context : info);
}

#define SIGNAL_FRAME_MOVES CPU_IS_PORTED

/* Where the signal interrupted the thread. */
struct signal_place {
    uintptr_t stack_pointer, instruction;
};

struct signal_place signal_frame_place(const ucontext_t *context);

/* For a frame on an alternate stack: whether the kernel would have found no room for it on the
 * stack that it interrupted. May change errno. */
bool signal_frame_would_overflow(const struct signal_frame *frame);

/* Delivers the signal again, to `handler` on the stack `to`, just as the kernel would have. That
 * happens as the calling handler returns, and leaves the thread's alternate stack free.
 *
 * Returns false, and changes nothing, unless the frame is the only one on that alternate stack and
 * fits on `to`. */
bool signal_frame_move(const struct signal_frame *frame, const stack_t *to,
                       signal_handler *handler);

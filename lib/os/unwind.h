/* Walks a thread's stack by .eh_frame. Safe in a signal handler: it takes no lock,
 * allocates nothing, and tests each page of the stack before reading it, so wrong unwinding
 * information ends the walk. libunwind can deadlock on the loader's lock, and libgcc can crash. */
#pragma once

#include "os/readable.h"
#include "os/unwind_state.h"

#include <ucontext.h>

#define UNWIND_WORKS CPU_IS_PORTED
#define UNWIND_NEEDS "an x86-64 or aarch64 processor"

void unwind_from_signal(struct unwind *walk, const ucontext_t *context);
/* For another thread, of which the kernel tells only these two registers. `page_copy` is room for
 * 4,096 bytes. No library may be unloaded during the walk. */
void unwind_from_waiting(struct unwind *walk, uintptr_t stack_pointer, uintptr_t instruction,
                         uintptr_t *page_copy);
/* Starts in the calling function, which must not return during the walk. */
HOT_INLINE void unwind_from_here(struct unwind *walk) {
    *walk = (struct unwind){.interrupted = true};
    cpu_read_registers(walk->registers);
    walk->readable_page = walk->registers[UNWIND_SP] / SMALL_PAGE_BYTES;
}

/* Moves to the caller. False at the stack's end, or where it cannot be followed. May change errno.
 */
bool unwind_step(struct unwind *walk);
/* The same, by the layout that a step from this address has left. */
bool unwind_step_by(struct unwind *walk, const struct frame_layout *layout);

/* For a walk that stands where a call through a bad pointer has led: moves to the caller. */
bool unwind_leave_bad_call(struct unwind *walk);

/* After a step has returned false, whether that was for another reason than the stack's end. */
static inline bool unwind_is_lost(const struct unwind *walk) {
    return walk->registers[UNWIND_PC] != 0;
}

/* Whether a signal handler is among the nearest callers. Takes microseconds. Preserves errno. */
bool unwind_is_in_signal_handler(void);

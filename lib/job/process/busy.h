/* Marks a thread while it is inside the library's own work. A region that begins then comes from
 * the program's signal handler, or from its malloc, and must leave that work undisturbed. */
#pragma once

#include "base/compiler.h"

#include <stdbool.h>
#include <stdint.h>

/* Where on the stack the work began, or 0. */
extern INTERNAL THREAD_LOCAL uintptr_t busy_frame;

/* Returns what busy_end needs. */
ALWAYS_INLINE uintptr_t busy_begin(void) {
    uintptr_t outer = SHARED_LOAD(busy_frame);
    SHARED_STORE(busy_frame, outer ? outer : (uintptr_t)__builtin_dwarf_cfa());
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return outer;
}

/* Quicker, for work that can be done another way. If it returns true, busy_end(0) must follow. */
ALWAYS_INLINE bool busy_try_begin(void) {
    if (UNLIKELY(SHARED_LOAD(busy_frame)))
        return false;

    SHARED_STORE(busy_frame, (uintptr_t)__builtin_dwarf_cfa());
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return true;
}

HOT_INLINE void busy_end(uintptr_t outer) {
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    SHARED_STORE(busy_frame, outer);
}

bool busy_confirm(uintptr_t frame);

ALWAYS_INLINE bool busy_now(void) {
    return UNLIKELY(SHARED_LOAD(busy_frame)) && busy_confirm((uintptr_t)__builtin_dwarf_cfa());
}

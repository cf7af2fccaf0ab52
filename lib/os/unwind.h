/* Walks a thread's stack by .eh_frame. Safe in a signal handler: it takes no lock,
 * allocates nothing, and tests each page of the stack before reading it, so wrong unwinding
 * information ends the walk. libunwind can deadlock on the loader's lock, and libgcc can crash. */
#pragma once

#include "base/compiler.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

#if defined(__x86_64__) && defined(DLFO_EH_SEGMENT_TYPE)
#define UNWIND_WORKS 1
#else
#define UNWIND_WORKS 0
#endif
#define UNWIND_NEEDS "a build for x86-64 with glibc 2.35 or later"

enum { UNWIND_FP = 6, UNWIND_SP = 7, UNWIND_PC = 16, UNWIND_REGISTERS = 17 }; /* DWARF's numbers. */

/* A frame of the usual kind, which can be left again without reading the tables. */
struct frame_layout {
    int32_t offset;  /* Of the frame's end, from the register `base`. */
    uint8_t base;    /* 0 if the frame is of another kind. */
    int8_t saved[7]; /* Where rbx, rbp, r12 to r15 and the PC are, in words from there; or 0. */
};

struct unwind {
    uintptr_t registers[UNWIND_REGISTERS];
    uintptr_t readable_page;
    uintptr_t *page_copy;       /* For another thread's stack, which may be unmapped at any time. */
    struct frame_layout layout; /* Of the frame last left. */
    bool interrupted;           /* The PC is the next instruction to run, and no return address. */
    bool fixed_size;            /* The frame last left always has that size at that PC. */
};

struct loaded_object {
    const struct link_map *map;
    const void *start, *frame_index;
};

/* The loaded object that holds an address. */
bool unwind_find_object(uintptr_t address, struct loaded_object *object);
/* In an .eh_frame_hdr, the last function that starts at or before `distance`, or NULL. It is two
 * numbers: its start and its entry. Like `distance`, they count from `index`. */
const int32_t *unwind_search_index(const uint8_t *index, int64_t distance);

void unwind_from_signal(struct unwind *walk, const ucontext_t *context);
/* For another thread, of which the kernel tells only these two registers. `page_copy` is room for
 * 4,096 bytes. No library may be unloaded during the walk. */
void unwind_from_waiting(struct unwind *walk, uintptr_t stack_pointer, uintptr_t instruction,
                         uintptr_t *page_copy);
/* Starts in the calling function, which must not return during the walk. */
HOT_INLINE void unwind_from_here(struct unwind *walk) {
    *walk = (struct unwind){.interrupted = true};
#if UNWIND_WORKS
    __asm__ volatile("mov %%rbx, 24(%0); mov %%rbp, 48(%0); mov %%rsp, 56(%0); mov %%r12, 96(%0);"
                     "mov %%r13, 104(%0); mov %%r14, 112(%0); mov %%r15, 120(%0);"
                     "lea 0(%%rip), %%rax; mov %%rax, 128(%0)"
                     :
                     : "D"(walk->registers)
                     : "rax", "memory");
    walk->readable_page = walk->registers[UNWIND_SP] >> 12;
#endif
}

/* An address inside the frame's current instruction. */
static inline uintptr_t unwind_address(const struct unwind *walk) {
    return walk->registers[UNWIND_PC] - !walk->interrupted;
}

/* Moves to the caller. False at the stack's end, or where it cannot be followed. May change errno.
 */
bool unwind_step(struct unwind *walk);
/* The same, by the layout that a step from this address has left. */
bool unwind_step_by(struct unwind *walk, const struct frame_layout *layout);

/* For a walk that stands where a call through a bad pointer has led: moves to the caller. */
bool unwind_leave_bad_call(struct unwind *walk);
/* Whether memory is mapped at the address. May change errno. */
bool unwind_can_read(uintptr_t address);

/* After a step has returned false, whether that was for another reason than the stack's end. */
static inline bool unwind_is_lost(const struct unwind *walk) {
    return walk->registers[UNWIND_PC] != 0;
}

/* Whether a signal handler is among the nearest callers. Takes microseconds. Preserves errno. */
bool unwind_is_in_signal_handler(void);

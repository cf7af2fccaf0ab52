/* Where a walk of a stack stands, and its reading of that stack. unwind.h has the walk itself. */
#pragma once

#include "os/cpu.h"

#include <stdbool.h>

enum { UNWIND_FP = CPU_FP, UNWIND_SP = CPU_SP, UNWIND_PC = CPU_PC };
enum { UNWIND_SAVED_COUNT = sizeof((const char[]){CPU_SAVED_REGISTERS}) };

/* A frame of the usual kind, which can be left again without reading the tables. */
struct frame_layout {
    int32_t offset; /* Of the frame's end, from the register `base`. */
    uint8_t base;   /* 0 if the frame is of another kind. */
    int16_t
        saved[UNWIND_SAVED_COUNT]; /* Where CPU_SAVED_REGISTERS are, in words from there; or 0. */
};

struct unwind {
    uintptr_t registers[CPU_REGISTERS];
    uintptr_t return_place; /* Where the PC lay on the stack, perhaps signed; or 0. */
    uintptr_t readable_page;
    uintptr_t *page_copy;       /* For another thread's stack, which may be unmapped at any time. */
    struct frame_layout layout; /* Of the frame last left. */
    bool interrupted;           /* The PC is the next instruction to run, and no return address. */
    bool fixed_size;            /* The frame last left always has that size at that PC. */
    bool lost_stack_pointer;    /* It is only a lower bound, but the frame pointer is right. */
};

/* An address inside the frame's current instruction. */
static inline uintptr_t unwind_address(const struct unwind *walk) {
    return walk->registers[UNWIND_PC] - !walk->interrupted;
}

/* Reads a word of the stack, if it can be read. May change errno. */
bool unwind_read_stack(struct unwind *walk, uintptr_t address, uintptr_t *value);

/* The parts of a walk that differ between processors. Each has an unwind_CPU.c. */
#pragma once

#include "os/unwind_state.h"
#include "os/unwind_tables.h"

#include <ucontext.h>

void cpu_read_context(uintptr_t registers[CPU_REGISTERS], const ucontext_t *context);

/* A register that only DWARF's expressions name, or 0. */
uintptr_t cpu_special_register(uint64_t number);

/* Moves to the caller, as if the function had only just been called. */
bool cpu_return_at_once(struct unwind *walk);

/* Moves to the caller of a frame that the tables do not describe, if it is of a known kind. */
bool cpu_step_without_tables(struct unwind *walk);

/* Of a waiting thread, the kernel tells only the stack pointer and the PC. This searches its stack
 * for what else the rules need. Returns true if that has already moved the walk outwards. */
bool cpu_recover_waiting(struct unwind *walk, const struct unwind_entry *entry,
                         const struct rules *rules);

/* What the rest of the code must know of the processor: its registers by DWARF's numbers, and how
 * its calls return. A port adds a part here, an unwind_CPU.c, and parts of stack_call.c and
 * signal_frame.c. Without one, counts and times are right, but no stack is walked. */
#pragma once

#include "base/compiler.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#if defined(__x86_64__)

#define CPU_IS_PORTED 1
/* A return address is the last word of its callee's frame. */
#define CPU_CALLS_PUSH_RETURN 1

enum { CPU_FP = 6, CPU_SP = 7, CPU_PC = 16, CPU_RETURN = CPU_PC, CPU_REGISTERS = 17 };
/* Those that a function must preserve, in rising order, and then its return address. */
#define CPU_SAVED_REGISTERS 3, 6, 12, 13, 14, 15, CPU_RETURN

/* Stores those, the stack pointer and the PC. */
HOT_INLINE void cpu_read_registers(uintptr_t registers[CPU_REGISTERS]) {
    __asm__ volatile("mov %%rbx, 24(%0); mov %%rbp, 48(%0); mov %%rsp, 56(%0); mov %%r12, 96(%0);"
                     "mov %%r13, 104(%0); mov %%r14, 112(%0); mov %%r15, 120(%0);"
                     "lea 0(%%rip), %%rax; mov %%rax, 128(%0)"
                     :
                     : "D"(registers)
                     : "rax", "memory");
}

HOT_INLINE uintptr_t cpu_plain_address(uintptr_t return_address) { return return_address; }

/* The function called by the instruction before a return address, if that names it; else 0. */
static inline uintptr_t cpu_direct_callee(uintptr_t return_address) {
    enum { CALL_OPCODE = 0xe8, CALL_BYTES = 5 };
    int32_t distance;
    memcpy(&distance, (const char *)return_address - sizeof distance, sizeof distance);

    bool is_direct = *(const uint8_t *)(return_address - CALL_BYTES) == CALL_OPCODE;
    return is_direct ? return_address + (uintptr_t)(intptr_t)distance : 0;
}

#elif defined(__aarch64__)

#define CPU_IS_PORTED 1
#define CPU_CALLS_PUSH_RETURN 0

/* DWARF's tables never describe the PC. It follows from the link register, x30. */
enum { CPU_FP = 29, CPU_RETURN = 30, CPU_SP = 31, CPU_PC = 32, CPU_REGISTERS = 33 };
#define CPU_SAVED_REGISTERS 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, CPU_FP, CPU_RETURN

HOT_INLINE void cpu_read_registers(uintptr_t registers[CPU_REGISTERS]) {
    register uintptr_t *to __asm__("x0") = registers;
    __asm__ volatile("stp x19, x20, [x0, 152]; stp x21, x22, [x0, 168]; stp x23, x24, [x0, 184];"
                     "stp x25, x26, [x0, 200]; stp x27, x28, [x0, 216]; stp x29, x30, [x0, 232];"
                     "mov x16, sp; adr x17, .; stp x16, x17, [x0, 248]"
                     :
                     : "r"(to)
                     : "x16", "x17", "memory");
}

/* Takes the signature off a return address. Processors that do not sign ignore the instruction. */
HOT_INLINE uintptr_t cpu_plain_address(uintptr_t return_address) {
    register uintptr_t link __asm__("x30") = return_address;
    __asm__("hint 7" : "+r"(link)); /* xpaclri */
    return link;
}

/* A bl has 26 bits for a distance in instructions. */
static inline uintptr_t cpu_direct_callee(uintptr_t return_address) {
    const uint32_t *call = (const uint32_t *)return_address - 1;
    return *call >> 26 == 0x25 ? (uintptr_t)(call + ((int32_t)(*call << 6) >> 6)) : 0;
}

#else

#define CPU_IS_PORTED 0
#define CPU_CALLS_PUSH_RETURN 0

enum { CPU_FP = 1, CPU_SP, CPU_PC, CPU_RETURN = CPU_PC, CPU_REGISTERS };
#define CPU_SAVED_REGISTERS CPU_RETURN

HOT_INLINE void cpu_read_registers(uintptr_t registers[CPU_REGISTERS]) { (void)registers; }

HOT_INLINE uintptr_t cpu_plain_address(uintptr_t return_address) { return return_address; }

static inline uintptr_t cpu_direct_callee(uintptr_t return_address) {
    (void)return_address;
    return 0;
}

#endif

/* Where the calling function will return to. gcc before 11 leaves a signature in it. */
#define CPU_CALLER() ((const void *)cpu_plain_address((uintptr_t)__builtin_return_address(0)))

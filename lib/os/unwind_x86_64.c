#include "os/unwind_cpu.h"

#if defined(__x86_64__)

#include <string.h>

enum { DIRECT_CALL = 0xe8, DIRECT_CALL_BYTES = 5 };

void cpu_read_context(uintptr_t registers[CPU_REGISTERS], const ucontext_t *context) {
    static const int order[CPU_REGISTERS] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                             REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                             REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    for (int i = 0; i < CPU_REGISTERS; i++)
        registers[i] = (uintptr_t)context->uc_mcontext.gregs[order[i]];
}

uintptr_t cpu_special_register(uint64_t number) {
    (void)number;
    return 0;
}

/* The tables describe signal frames and linkage stubs too. */
bool cpu_step_without_tables(struct unwind *walk) {
    (void)walk;
    return false;
}

/* Whether the address follows a call instruction. */
static bool is_return_address(uintptr_t address) {
    enum { INDIRECT = 0xff, KIND_BITS = 0x38, CALL_KIND = 0x10, LONGEST = 7 };
    const uint8_t *next = (const uint8_t *)address;
    struct unwind_entry caller;
    if (!unwind_find_entry(address - 1, &caller))
        return false;

    for (uintptr_t length = 2; length <= LONGEST && length <= address - caller.start; length++) {
        const uint8_t *start = next - length;
        if ((length == DIRECT_CALL_BYTES && start[0] == DIRECT_CALL) ||
            (start[0] == INDIRECT && (start[1] & KIND_BITS) == CALL_KIND))
            return true;
    }
    return false;
}

bool cpu_return_at_once(struct unwind *walk) {
    uintptr_t caller;
    if (!unwind_read_stack(walk, walk->registers[UNWIND_SP], &caller) || !is_return_address(caller))
        return false;

    walk->registers[UNWIND_PC] = caller;
    walk->registers[UNWIND_SP] += sizeof caller;
    walk->interrupted = false;
    return true;
}

/* The N of the prologue's `sub $N, %rsp`, or 0. */
static uintptr_t local_bytes(const struct unwind_entry *entry, uintptr_t address) {
    enum { PROLOGUE_BYTES = 64 };
    const uint8_t *code = (const uint8_t *)entry->start;

    for (size_t i = 0; i < PROLOGUE_BYTES && entry->start + i + 7 <= address; i++) {
        const uint8_t *operand = code + i + 3;
        if (memcmp(code + i, "\x48\x83\xec", 3) == 0)
            return *operand;
        if (memcmp(code + i, "\x48\x81\xec", 3) == 0)
            return (uintptr_t)dwarf_read_number(&operand, U32);
    }
    return 0;
}

/* The function that the call before a return address names, or 0 if that call is indirect or goes
 * through a linkage stub. */
static uintptr_t function_called_before(uintptr_t address) {
    struct unwind_entry caller, callee;
    const uint8_t *call = (const uint8_t *)address - DIRECT_CALL_BYTES;
    if (!unwind_find_entry(address - 1, &caller) || (uintptr_t)call < caller.start ||
        *call != DIRECT_CALL)
        return 0;

    int32_t distance;
    memcpy(&distance, call + 1, sizeof distance);
    uintptr_t target = address + (uintptr_t)distance;
    return unwind_find_entry(target, &callee) && callee.start == target ? target : 0;
}

/* A waiting thread's frame pointer is unknown unless a callee has saved it. It points just below
 * the return address. The search for that skips the fixed locals, but stale return addresses may
 * also lie in arrays of variable length. So one from a call of another function counts only if no
 * call of this one follows: the other may have jumped here. */
static uintptr_t search_frame_pointer(struct unwind *walk, const struct unwind_entry *entry) {
    enum { SEARCH_BYTES = 64 << 10 };
    uintptr_t lowest = walk->registers[UNWIND_SP] + local_bytes(entry, unwind_address(walk)), word;
    uintptr_t doubtful = 0;

    for (uintptr_t at = lowest;
         at < lowest + SEARCH_BYTES && unwind_read_stack(walk, at + 8, &word); at += 8) {
        if (at % 16 != 0 || !is_return_address(word))
            continue;

        uintptr_t called = function_called_before(word);
        if (called == entry->start || (!called && !doubtful))
            return at;
        if (!doubtful)
            doubtful = at;
    }

    return doubtful;
}

bool cpu_recover_waiting(struct unwind *walk, const struct unwind_entry *entry,
                         const struct rules *rules) {
    if (!walk->registers[UNWIND_FP] && (rules->base == UNWIND_FP || rules->base == -1))
        walk->registers[UNWIND_FP] = search_frame_pointer(walk, entry);
    return false;
}

#endif

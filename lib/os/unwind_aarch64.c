#include "os/unwind_cpu.h"

#if defined(__aarch64__)

#include "os/readable.h"

#include <signal.h>
#include <stddef.h>
#include <sys/prctl.h>

void cpu_read_context(uintptr_t registers[CPU_REGISTERS], const ucontext_t *context) {
    for (int i = 0; i <= CPU_RETURN; i++)
        registers[i] = context->uc_mcontext.regs[i];
    registers[CPU_SP] = context->uc_mcontext.sp;
    registers[CPU_PC] = context->uc_mcontext.pc;
}

/* The size of a frame that holds SVE's registers depends on how many words a vector has. */
uintptr_t cpu_special_register(uint64_t number) {
    enum { VECTOR_WORDS = 46 };
    int setting = number == VECTOR_WORDS ? prctl(PR_SVE_GET_VL, 0, 0, 0, 0) : -1;
    return setting < 0 ? 0 : (uintptr_t)(setting & PR_SVE_VL_LEN_MASK) / 8;
}

/* Handlers return to two instructions of the kernel's, which call rt_sigreturn. */
static bool is_signal_return(uintptr_t address) {
    const uint32_t *code = (const uint32_t *)address;
    return address % 4 == 0 && is_readable(address) && code[0] == 0xd2801168 &&
           code[1] == 0xd4000001;
}

/* The stack pointer is then at a siginfo_t, which the context follows. x0 to x30, the stack pointer
 * and the PC lie there in a row. */
static bool leave_signal_frame(struct unwind *walk) {
    uintptr_t saved =
        walk->registers[CPU_SP] + sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.regs);
    for (size_t i = 0; i < CPU_REGISTERS; i++) {
        if (!unwind_read_stack(walk, saved + 8 * i, &walk->registers[i]))
            return false;
    }

    walk->interrupted = true;
    return true;
}

/* Whether the address follows a bl or a blr. */
static bool is_return_address(uintptr_t address) {
    struct unwind_entry caller;
    if (address % 4 || !unwind_find_entry(address - 1, &caller))
        return false;

    uint32_t before = ((const uint32_t *)address)[-1];
    return cpu_direct_callee(address) || (before & 0xfffffc1f) == 0xd63f0000;
}

bool cpu_return_at_once(struct unwind *walk) {
    uintptr_t link = cpu_plain_address(walk->registers[CPU_RETURN]);
    if (!is_return_address(link))
        return false;

    walk->registers[CPU_PC] = link;
    walk->interrupted = false;
    return true;
}

bool cpu_step_without_tables(struct unwind *walk) {
    if (is_signal_return(walk->registers[CPU_PC]))
        return leave_signal_frame(walk);

    /* Linkage stubs have no tables. They and other leaves return through the link register. */
    return walk->interrupted && cpu_return_at_once(walk);
}

/* A leaf's return address is only in the link register. Its caller is lost, but that has saved the
 * frame pointer and its own return address side by side, so the walk can go on from there. */
bool cpu_recover_waiting(struct unwind *walk, const struct unwind_entry *entry,
                         const struct rules *rules) {
    enum { SEARCH_BYTES = 64 << 10, FRAME_LIMIT_BYTES = 64 << 20 };
    (void)entry;
    if (walk->registers[CPU_RETURN] || rules->registers[CPU_RETURN].kind != UNCHANGED)
        return false;

    uintptr_t lowest = walk->registers[CPU_SP], outer, link;
    for (uintptr_t at = lowest; at < lowest + SEARCH_BYTES && unwind_read_stack(walk, at, &outer) &&
                                unwind_read_stack(walk, at + 8, &link);
         at += 16) {
        link = cpu_plain_address(link);
        if (outer <= at || outer - at > FRAME_LIMIT_BYTES || !is_return_address(link))
            continue;

        walk->registers[CPU_FP] = outer;
        walk->registers[CPU_SP] = at + 16;
        walk->registers[CPU_PC] = walk->registers[CPU_RETURN] = link;
        walk->interrupted = false;
        walk->lost_stack_pointer = true;
        return true;
    }
    return false;
}

#endif

#include "os/signal_frame.h"

#if defined(__x86_64__)

#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    RED_ZONE_BYTES = 128,     /* Below the stack pointer, and yet in use. */
    REGISTERS_ALIGNMENT = 64, /* Of the saved vector registers. */
    FLAGS_TO_CLEAR = 0x10500, /* Trap, direction and resume. */
};

struct signal_place signal_frame_place(const ucontext_t *context) {
    const greg_t *registers = context->uc_mcontext.gregs;
    return (struct signal_place){(uintptr_t)registers[REG_RSP], (uintptr_t)registers[REG_RIP]};
}

/* The kernel writes a word there if it can, and grows the main thread's stack to do so. */
static bool can_write(uintptr_t address) {
    return syscall(SYS_rt_sigprocmask, SIG_BLOCK, NULL, address, sizeof(uint64_t)) == 0;
}

bool signal_frame_would_overflow(const struct signal_frame *frame) {
    enum { PAGE_BYTES = 4096 };
    const stack_t *alternate = &frame->context->uc_stack;
    uintptr_t interrupted = signal_frame_place(frame->context).stack_pointer;
    uintptr_t start = (uintptr_t)frame->context - sizeof(void *);
    if (!stack_holds(alternate, start) || stack_holds(alternate, interrupted))
        return false;

    uintptr_t bytes = (uintptr_t)alternate->ss_sp + alternate->ss_size - start;
    uintptr_t top = interrupted - RED_ZONE_BYTES;
    for (uintptr_t depth = sizeof(uint64_t); depth < bytes; depth += PAGE_BYTES) {
        if (!can_write(top - depth))
            return true;
    }

    return !can_write(top - bytes);
}

/* From its lowest address, a frame has a return address, the context, the siginfo_t and the vector
 * registers. Returning from a handler loads all registers and the mask from the context. */
bool signal_frame_move(const struct signal_frame *frame, const stack_t *to,
                       signal_handler *handler) {
    ucontext_t *context = frame->context;
    greg_t *registers = context->uc_mcontext.gregs;
    uintptr_t interrupted = (uintptr_t)registers[REG_RSP];
    uintptr_t start = (uintptr_t)context - sizeof(void *);
    uintptr_t end = (uintptr_t)context->uc_stack.ss_sp + context->uc_stack.ss_size;
    if (!stack_holds(&context->uc_stack, start) || stack_holds(&context->uc_stack, interrupted))
        return false;

    uintptr_t new_end = (uintptr_t)to->ss_sp + to->ss_size;
    if (stack_holds(to, interrupted))
        new_end = interrupted - RED_ZONE_BYTES;
    uintptr_t shift = (new_end - end) & ~(uintptr_t)(REGISTERS_ALIGNMENT - 1);
    if (!stack_holds(to, start + shift))
        return false;

    uint64_t all_signals = UINT64_MAX, handlers_mask;
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all_signals, &handlers_mask, sizeof all_signals);

    void *new_start = (void *)(start + shift);
    siginfo_t *moved_info = (siginfo_t *)((uintptr_t)frame->info + shift);
    ucontext_t *moved = (ucontext_t *)((uintptr_t)context + shift);
    memcpy(new_start, (void *)start, end - start);
    if (moved->uc_mcontext.fpregs)
        moved->uc_mcontext.fpregs = (fpregset_t)((uintptr_t)moved->uc_mcontext.fpregs + shift);

    registers[REG_RIP] = (greg_t)handler;
    registers[REG_RSP] = (greg_t)new_start;
    registers[REG_RDI] = frame->number;
    registers[REG_RSI] = (greg_t)moved_info;
    registers[REG_RDX] = (greg_t)moved;
    registers[REG_RAX] = 0;
    registers[REG_EFL] &= ~(greg_t)FLAGS_TO_CLEAR;
    context->uc_mcontext.fpregs = NULL; /* A handler starts with the default ones. */
    memcpy(&context->uc_sigmask, &handlers_mask, sizeof handlers_mask);
    return true;
}

#else

struct signal_place signal_frame_place(const ucontext_t *context) {
    (void)context;
    return (struct signal_place){0};
}

bool signal_frame_would_overflow(const struct signal_frame *frame) {
    (void)frame;
    return false;
}

bool signal_frame_move(const struct signal_frame *frame, const stack_t *to,
                       signal_handler *handler) {
    (void)frame, (void)to, (void)handler;
    return false;
}

#endif

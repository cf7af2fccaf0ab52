#include "os/signal_frame.h"

#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#if defined(__x86_64__)

enum {
    RED_ZONE_BYTES = 128,     /* Below the stack pointer, and yet in use. */
    FRAME_ALIGNMENT = 64,     /* Of the saved vector registers. */
    FLAGS_TO_CLEAR = 0x10500, /* Trap, direction and resume. */
};

struct signal_place signal_frame_place(const ucontext_t *context) {
    const greg_t *registers = context->uc_mcontext.gregs;
    return (struct signal_place){(uintptr_t)registers[REG_RSP], (uintptr_t)registers[REG_RIP]};
}

/* From its lowest address, a frame has a return address, the context, the siginfo_t and the vector
 * registers. */
static uintptr_t lowest_address(const struct signal_frame *frame) {
    return (uintptr_t)frame->context - sizeof(void *);
}

static bool can_move(const struct signal_frame *frame) {
    (void)frame;
    return true;
}

static void mend_copy(ucontext_t *copy, uintptr_t shift) {
    if (copy->uc_mcontext.fpregs)
        copy->uc_mcontext.fpregs = (fpregset_t)((uintptr_t)copy->uc_mcontext.fpregs + shift);
}

static void return_into(ucontext_t *context, signal_handler *handler,
                        const struct signal_frame *copy) {
    greg_t *registers = context->uc_mcontext.gregs;
    registers[REG_RIP] = (greg_t)handler;
    registers[REG_RSP] = (greg_t)lowest_address(copy);
    registers[REG_RDI] = copy->number;
    registers[REG_RSI] = (greg_t)copy->info;
    registers[REG_RDX] = (greg_t)copy->context;
    registers[REG_RAX] = 0;
    registers[REG_EFL] &= ~(greg_t)FLAGS_TO_CLEAR;
    context->uc_mcontext.fpregs = NULL; /* A handler starts with the default ones. */
}

#elif defined(__aarch64__)

enum { RED_ZONE_BYTES = 0, FRAME_ALIGNMENT = 16, BRANCH_TYPE_BITS = 0xc00 };

/* The context ends with a list of records. One of them may point to more that did not fit. */
enum { SVE_RECORD = 0x53564501, MORE_RECORDS = 0x45585401, GUARDED_STACK_RECORD = 0x47435300 };

struct record {
    uint32_t kind, bytes;
    union {
        uint64_t more;
        struct {
            uint16_t vector_bytes, is_streaming;
        };
    };
};

static struct record *find_record(ucontext_t *context, uint32_t kind) {
    struct record *record = (struct record *)context->uc_mcontext.__reserved;
    while (record->kind && record->kind != kind) {
        if (record->kind == MORE_RECORDS)
            record = (struct record *)record->more;
        else
            record = (struct record *)((char *)record + record->bytes);
    }
    return record->kind ? record : NULL;
}

/* From its lowest address, a frame has the siginfo_t and the context. */
static uintptr_t lowest_address(const struct signal_frame *frame) { return (uintptr_t)frame->info; }

struct signal_place signal_frame_place(const ucontext_t *context) {
    return (struct signal_place){context->uc_mcontext.sp, context->uc_mcontext.pc};
}

/* Only the kernel can start a handler outside SME's streaming mode, or on a guarded stack. */
static bool can_move(const struct signal_frame *frame) {
    const struct record *vectors = find_record(frame->context, SVE_RECORD);
    return !(vectors && vectors->is_streaming & 1) &&
           !find_record(frame->context, GUARDED_STACK_RECORD);
}

static void mend_copy(ucontext_t *copy, uintptr_t shift) {
    struct record *record = find_record(copy, MORE_RECORDS);
    if (record)
        record->more += shift;
}

static void return_into(ucontext_t *context, signal_handler *handler,
                        const struct signal_frame *copy) {
    mcontext_t *registers = &context->uc_mcontext;
    registers->pc = (uintptr_t)handler;
    registers->sp = lowest_address(copy);
    registers->regs[0] = (uint64_t)copy->number;
    registers->regs[1] = (uintptr_t)copy->info;
    registers->regs[2] = (uintptr_t)copy->context;
    registers->regs[CPU_RETURN] = (uintptr_t)copy->handlers_return;
    registers->pstate &= ~(uint64_t)BRANCH_TYPE_BITS;
}

#endif

#if CPU_IS_PORTED

/* The kernel writes a word there if it can, and grows the main thread's stack to do so. */
static bool can_write(uintptr_t address) {
    return syscall(SYS_rt_sigprocmask, SIG_BLOCK, NULL, address, sizeof(uint64_t)) == 0;
}

bool signal_frame_would_overflow(const struct signal_frame *frame) {
    enum { PAGE_BYTES = 4096 };
    const stack_t *alternate = &frame->context->uc_stack;
    uintptr_t interrupted = signal_frame_place(frame->context).stack_pointer;
    uintptr_t start = lowest_address(frame);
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

/* Returning from a handler loads all registers and the mask from its context. */
bool signal_frame_move(const struct signal_frame *frame, const stack_t *to,
                       signal_handler *handler) {
    if (!can_move(frame))
        return false;

    ucontext_t *context = frame->context;
    uintptr_t interrupted = signal_frame_place(context).stack_pointer,
              start = lowest_address(frame);
    uintptr_t end = (uintptr_t)context->uc_stack.ss_sp + context->uc_stack.ss_size;
    if (!stack_holds(&context->uc_stack, start) || stack_holds(&context->uc_stack, interrupted))
        return false;

    uintptr_t new_end = (uintptr_t)to->ss_sp + to->ss_size;
    if (stack_holds(to, interrupted))
        new_end = interrupted - RED_ZONE_BYTES;
    uintptr_t shift = (new_end - end) & ~(uintptr_t)(FRAME_ALIGNMENT - 1);
    if (!stack_holds(to, start + shift))
        return false;

    uint64_t all_signals = UINT64_MAX, handlers_mask;
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all_signals, &handlers_mask, sizeof all_signals);

    struct signal_frame copy = *frame;
    copy.info = (siginfo_t *)((uintptr_t)frame->info + shift);
    copy.context = (ucontext_t *)((uintptr_t)context + shift);
    memcpy((void *)(start + shift), (void *)start, end - start);
    mend_copy(copy.context, shift);

    return_into(context, handler, &copy);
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

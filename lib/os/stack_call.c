#include "os/stack_call.h"

#include <signal.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

/* libc does not block the sampler's signal, so the kernel is asked directly. */
void stack_call_undisturbed(void (*function)(void *), void *argument, void *end) {
    uint64_t all = UINT64_MAX, before;

    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &before, sizeof all);
    stack_call(function, argument, end);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &before, NULL, sizeof before);
}

#if defined(__x86_64__)

__asm__(".pushsection .text\n"
        ".globl stack_call\n"
        ".hidden stack_call\n"
        ".type stack_call, @function\n"
        "stack_call:\n"
        "    .cfi_startproc\n"
        "    push %rbp\n"
        "    .cfi_def_cfa_offset 16\n"
        "    .cfi_offset %rbp, -16\n"
        "    mov %rsp, %rbp\n"
        "    .cfi_def_cfa_register %rbp\n"
        "    mov %rdx, %rsp\n"
        "    mov %rdi, %rax\n"
        "    mov %rsi, %rdi\n"
        "    call *%rax\n"
        "    leave\n"
        "    .cfi_def_cfa %rsp, 8\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size stack_call, . - stack_call\n"
        ".popsection\n");

#elif defined(__aarch64__)

__asm__(".pushsection .text\n"
        ".globl stack_call\n"
        ".hidden stack_call\n"
        ".type stack_call, %function\n"
        ".balign 4\n"
        "stack_call:\n"
        "    .cfi_startproc\n"
        "    hint 34\n" /* bti c */
        "    stp x29, x30, [sp, -16]!\n"
        "    .cfi_def_cfa_offset 16\n"
        "    .cfi_offset x29, -16\n"
        "    .cfi_offset x30, -8\n"
        "    mov x29, sp\n"
        "    .cfi_def_cfa_register x29\n"
        "    mov sp, x2\n"
        "    mov x2, x0\n"
        "    mov x0, x1\n"
        "    blr x2\n"
        "    mov sp, x29\n"
        "    ldp x29, x30, [sp], 16\n"
        "    .cfi_def_cfa sp, 0\n"
        "    .cfi_restore x29\n"
        "    .cfi_restore x30\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size stack_call, . - stack_call\n"
        ".popsection\n");

#else

/* Here only the thread's alternate signal stack keeps a handler off the program's. */
void stack_call(void (*function)(void *), void *argument, void *end) {
    (void)end;
    function(argument);
}

#endif

#include "modes/sampling/job/sample_signal.h"

#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

/* What the system call takes, which is not libc's struct sigaction. */
struct kernel_action {
    void (*handler)(int number, siginfo_t *info, void *context);
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
};

static struct kernel_action glibc_action;
static void (*take_sample)(siginfo_t *info, ucontext_t *context);

static void on_signal(int number, siginfo_t *info, void *context) {
    if (info->si_code == SI_TIMER)
        take_sample(info, context);
    else
        glibc_action.handler(number, info, context);
}

bool sample_signal_take(void (*take)(siginfo_t *info, ucontext_t *context)) {
    if (take_sample)
        return true;
    if (syscall(SYS_rt_sigaction, SAMPLE_SIGNAL, NULL, &glibc_action, sizeof glibc_action.mask) !=
            0 ||
        !(glibc_action.flags & SA_SIGINFO))
        return false;

    /* A handler of the program's that ran inside ours might never return. */
    struct kernel_action ours = {on_signal, glibc_action.flags | SA_ONSTACK | SA_RESTART,
                                 glibc_action.restorer, UINT64_MAX};
    take_sample = take;
    if (syscall(SYS_rt_sigaction, SAMPLE_SIGNAL, &ours, NULL, sizeof ours.mask) != 0)
        take_sample = NULL;
    return take_sample != NULL;
}

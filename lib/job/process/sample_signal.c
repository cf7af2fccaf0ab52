#include "job/process/sample_signal.h"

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

static struct kernel_action glibcs;
static void (*taker)(siginfo_t *info, ucontext_t *context);

static void on_signal(int number, siginfo_t *info, void *context) {
    if (info->si_code == SI_TIMER)
        taker(info, context);
    else
        glibcs.handler(number, info, context);
}

bool sample_signal_take(void (*take)(siginfo_t *info, ucontext_t *context)) {
    if (taker)
        return true;
    if (syscall(SYS_rt_sigaction, SAMPLE_SIGNAL, NULL, &glibcs, sizeof glibcs.mask) != 0 ||
        !(glibcs.flags & SA_SIGINFO))
        return false;

    /* A handler of the program's that ran inside ours might never return. */
    struct kernel_action ours = {on_signal, glibcs.flags | SA_ONSTACK | SA_RESTART, glibcs.restorer,
                                 UINT64_MAX};
    taker = take;
    if (syscall(SYS_rt_sigaction, SAMPLE_SIGNAL, &ours, NULL, sizeof ours.mask) != 0)
        taker = NULL;
    return taker != NULL;
}

bool sample_signal_is_taken(void) { return __atomic_load_n(&taker, __ATOMIC_RELAXED) != NULL; }

void sample_signal_set_in(sigset_t *set, bool member) {
    unsigned long *first_word = (unsigned long *)set, bit = 1UL << (SAMPLE_SIGNAL - 1);
    *first_word = member ? *first_word | bit : *first_word & ~bit;
}

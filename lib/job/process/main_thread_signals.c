#include "job/process/main_thread_signals.h"

#include "base/compiler.h"
#include "os/tasks.h"

#include <time.h>

/* For each signal that is on its way; its `si_signo` is 0 otherwise. */
static siginfo_t first_senders[NSIG];

/* The program cannot block the signals that glibc keeps for itself, so a mask that has them is ours
 * or glibc's, and lasts only a moment. The thread may have to queue for a CPU first. */
static bool main_thread_takes(int number) {
    enum { GLIBC_SIGNAL = 33, NAP_NS = 200000, MOST_NAPS = 500 };
    uint64_t blocked;

    for (int naps = 0; naps < MOST_NAPS && task_read_main_mask(&blocked); naps++) {
        if (!(blocked >> (GLIBC_SIGNAL - 1) & 1))
            return !(blocked >> (number - 1) & 1);

        /* Not nanosleep(), which is a cancellation point. */
        syscall(SYS_ppoll, NULL, 0, &(struct timespec){.tv_nsec = NAP_NS}, NULL, 0);
    }

    return false;
}

static void restore_first_sender(int number, siginfo_t *info) {
    siginfo_t *first = &first_senders[number];
    if (info->si_code == SI_TKILL && info->si_pid == getpid() && ACQUIRE(first->si_signo)) {
        *info = *first;
        SHARED_STORE(first->si_signo, 0);
    }
}

bool main_thread_signals_pass_on(int number, siginfo_t *info) {
    if (thread_id() == getpid()) {
        restore_first_sender(number, info);
        return false;
    }

    /* The other codes may be for one thread. */
    bool is_for_process = info->si_code == SI_USER || info->si_code == SI_KERNEL;
    if (!is_for_process || task_main_has_ended() || !main_thread_takes(number))
        return false;

    /* The kernel lets no thread queue a signal for another in a third one's name. */
    first_senders[number] = *info;
    return syscall(SYS_tgkill, getpid(), getpid(), number) == 0;
}

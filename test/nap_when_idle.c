/* Linked into the tests' programs. MPICH spins while it waits, so a job with more ranks than free
 * cores advances by one time slice for each message. With NAP_WHEN_IDLE set, a waiting rank gives
 * up its core instead. It sleeps, since a yield does not reach ranks in other sessions. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { POLLS_BEFORE_A_NAP = 300, NAP_STEP_NS = 10000, MOST_STEPS = 100 };

static bool naps;

__attribute__((constructor)) static void read_setting(void) { naps = getenv("NAP_WHEN_IDLE"); }

/* libc's nanosleep would be a cancellation point. */
static void nap(long ns) {
    int program_errno = errno;
    syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = ns}, NULL);
    errno = program_errno;
}

/* MPICH polls UCX through this function. The longer nothing happens, the longer the naps. */
unsigned ucp_worker_progress(void *worker) {
    static _Thread_local unsigned (*poll_ucx)(void *);
    static _Thread_local long idle_polls;
    if (!poll_ucx)
        poll_ucx = (unsigned (*)(void *))dlsym(RTLD_NEXT, "ucp_worker_progress");

    unsigned events = poll_ucx(worker);
    idle_polls = events ? 0 : idle_polls + 1;

    if (naps && idle_polls && idle_polls % POLLS_BEFORE_A_NAP == 0) {
        long steps = idle_polls / POLLS_BEFORE_A_NAP;
        nap(NAP_STEP_NS * (steps < MOST_STEPS ? steps : MOST_STEPS));
    }
    return events;
}

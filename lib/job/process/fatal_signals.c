#include "job/process/fatal_signals.h"

#include "job/process/handler_relay.h"
#include "job/process/interposing.h"
#include "os/stack_call.h"
#include "os/tasks.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdalign.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

/* glibc's second names, which are not wrapped. */
int __sigaction(int number, const struct sigaction *action, struct sigaction *old);
DEFINE_NEXT(sigaction, __sigaction)
DEFINE_NEXT(signal, ssignal)

static void (*before_death)(int number);
static pid_t owner; /* A child of vfork shares these variables, but not the handlers. */
static struct sigaction shown[NSIG]; /* The default actions, with the flags last given them. */
static bool dying, in_force;
static THREAD_LOCAL volatile bool wrapper_was_reached;

static void take_signal(int number, siginfo_t *info, void *context);
/* The same, as signal() returns it. */
static const sighandler_t on_signal = (sighandler_t)(void (*)(void))take_signal;

static bool ends_process_by_default(int number) {
    static const int others[] = {SIGKILL, SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU,
                                 SIGCONT, SIGCHLD, SIGURG,  SIGWINCH};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        if (number == others[i])
            return false;
    }

    return true;
}

static bool goes_to(int number, sighandler_t handler) {
    struct sigaction action;
    return next_sigaction()(number, NULL, &action) == 0 && action.sa_handler == handler;
}

static void run_before_death(void *number) {
    void (*function)(int) = ACQUIRE(before_death);
    if (function)
        function(*(int *)number);
}

/* Not pause(), which is a cancellation point. */
static void wait_for_death(void) {
    for (;;)
        syscall(SYS_ppoll, NULL, 0, NULL, NULL, 0);
}

/* While we are away from the alternate stack, the kernel would put a sample's frame over ours. libc
 * does not block that signal, so the kernel is asked directly. */
static void run_on_own_stack(int number) {
    static alignas(16) char stack[128 << 10];
    uint64_t all = UINT64_MAX, before;

    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &before, sizeof all);
    stack_call(run_before_death, &number, stack + sizeof stack);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &before, NULL, sizeof before);
}

static void take_signal(int number, siginfo_t *info, void *context) {
    static const struct sigaction default_action = {.sa_handler = SIG_DFL};
    (void)context;

    /* A runtime that asks the kernel directly can find this handler, and call it from its own. */
    if (!goes_to(number, on_signal) && !goes_to(number, SIG_DFL))
        return;

    if (getpid() == SHARED_LOAD(owner)) {
        if (__atomic_exchange_n(&dying, true, __ATOMIC_ACQ_REL))
            wait_for_death();
        run_on_own_stack(number);
    }

    /* It arrives as we return, so a core file shows the program's own place and fault. */
    next_sigaction()(number, &default_action, NULL);
    if (syscall(SYS_rt_tgsigqueueinfo, getpid(), thread_id(), number, info) != 0)
        raise(number);
}

void fatal_signals_wait_if_dying(void) {
    if (ACQUIRE(dying) && getpid() == SHARED_LOAD(owner))
        wait_for_death();
}

/* Puts our handler in the place of the default action. */
static void replace_default(int number) {
    struct sigaction ours = {.sa_sigaction = take_signal,
                             .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
    struct sigaction replaced;
    if (!ACQUIRE(before_death) || !ends_process_by_default(number) ||
        getpid() != SHARED_LOAD(owner) || !goes_to(number, SIG_DFL))
        return;

    sigfillset(&ours.sa_mask);
    if (next_sigaction()(number, &ours, &replaced) != 0)
        return;

    if (replaced.sa_handler == SIG_DFL)
        shown[number] = replaced;
    else /* Another thread has just installed its own. */
        next_sigaction()(number, &replaced, NULL);
}

static void restore_default(int number) {
    static const uint64_t untouched[4]; /* As the kernel's own struct. */
    struct sigaction replaced;
    if (!goes_to(number, on_signal) || next_sigaction()(number, &shown[number], &replaced) != 0)
        return;

    if (replaced.sa_handler != on_signal) /* Another thread has just installed its own. */
        next_sigaction()(number, &replaced, NULL);
    else if (!shown[number].sa_flags) /* libc has added a flag of its own. */
        syscall(SYS_rt_sigaction, number, untouched, NULL, sizeof *untouched);
}

void fatal_signals_catch(void (*function)(int number)) {
    /* The default action of a container's first process is to ignore the signal. */
    bool wanted = function && in_force && getpid() != 1;
    if (wanted == (before_death != NULL))
        return;

    SHARED_STORE(owner, getpid());
    PUBLISH(before_death, wanted ? function : NULL);
    for (int number = 1; number < NSIG; number++) {
        if (wanted)
            replace_default(number);
        else
            restore_default(number);
    }
}

static int change_action(int number, const struct sigaction *action, struct sigaction *old) {
    sighandler_t old_target = relay_target(number);
    struct sigaction given;
    if (action) {
        given = *action;
        if (given.sa_handler != on_signal)
            relay_insert(number, &given);
    }

    int result = next_sigaction()(number, action ? &given : NULL, old);
    if (result != 0)
        return result;

    if (old && old->sa_handler == on_signal)
        *old = shown[number];
    else if (old)
        old->sa_handler = relay_hide(old->sa_handler, old_target);
    if (action)
        replace_default(number);
    return 0;
}

INTERPOSED int sigaction(int number, const struct sigaction *action, struct sigaction *old) {
    wrapper_was_reached = true;
    return change_action(number, action, old);
}

/* libc builds the older interfaces on a sigaction of its own, so each needs a wrapper. */

INTERPOSED sighandler_t signal(int number, sighandler_t handler) {
    sighandler_t old = next_signal()(number, handler);
    replace_default(number);
    return old == on_signal ? SIG_DFL : relay_hide(old, relay_target(number));
}

INTERPOSED sighandler_t bsd_signal(int number, sighandler_t handler);
sighandler_t bsd_signal(int number, sighandler_t handler) { return signal(number, handler); }

/* What signal() means to a program compiled as strict ISO C. */
INTERPOSED sighandler_t __sysv_signal(int number, sighandler_t handler) {
    struct sigaction old,
        action = {.sa_handler = handler, .sa_flags = SA_RESETHAND | SA_NODEFER | SA_INTERRUPT};
    if (handler == SIG_ERR) {
        errno = EINVAL;
        return SIG_ERR;
    }

    return change_action(number, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}

INTERPOSED sighandler_t sysv_signal(int number, sighandler_t handler) {
    return __sysv_signal(number, handler);
}

INTERPOSED sighandler_t sigset(int number, sighandler_t handler) {
    struct sigaction old, action = {.sa_handler = handler};
    bool holds = handler == SIG_HOLD;
    sigset_t only, blocked;

    sigemptyset(&only);
    if (sigaddset(&only, number) != 0 || change_action(number, holds ? NULL : &action, &old) != 0)
        return SIG_ERR;
    if (sigprocmask(holds ? SIG_BLOCK : SIG_UNBLOCK, &only, &blocked) != 0)
        return SIG_ERR;

    return sigismember(&blocked, number) ? SIG_HOLD : old.sa_handler;
}

/* By trying, since a sanitizer or another tool may come first and pass the call on. */
__attribute__((constructor)) static void try_wrappers(void) {
    int saved_errno = errno;
    __typeof__(&sigaction) programs = (__typeof__(&sigaction))dlsym(RTLD_DEFAULT, "sigaction");
    struct sigaction unused;

    wrapper_was_reached = false;
    if (programs)
        programs(SIGTERM, NULL, &unused);
    else /* A fully static program has no other. */
        dlerror();
    in_force = !programs || wrapper_was_reached;
    errno = saved_errno;
}

bool fatal_signals_wrappers_in_force(void) { return in_force; }

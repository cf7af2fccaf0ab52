#include "job/process/fatal_signals.h"

#include "job/process/handler_relay.h"
#include "job/process/interposing.h"
#include "os/signal_kinds.h"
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

static signal_listener *before_death, *before_handler;
static pid_t owner; /* A child of vfork shares these variables, but not the handlers. */
static struct sigaction shown[NSIG];  /* The default actions, with the flags last given them. */
static sighandler_t last_given[NSIG]; /* The handlers that the program gave our wrappers. */
static bool is_bypassed[NSIG];        /* A handler has been installed past the wrappers. */
static pid_t dying_thread;            /* The first that began to end the process, or 0. */
static bool in_force;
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

static void run_before_death(void *frame) {
    signal_listener *function = ACQUIRE(before_death);
    if (function)
        function(frame);
}

/* Not pause(), which is a cancellation point. */
static void wait_for_death(void) {
    for (;;)
        syscall(SYS_ppoll, NULL, 0, NULL, NULL, 0);
}

void fatal_signals_run_last(void (*function)(void *), void *argument) {
    static alignas(16) char stack[128 << 10];
    if (getpid() != SHARED_LOAD(owner))
        return;

    if (__sync_bool_compare_and_swap(&dying_thread, 0, thread_id()))
        stack_call_undisturbed(function, argument, stack + sizeof stack);
    else
        fatal_signals_wait_if_dying();
}

static void take_signal(int number, siginfo_t *info, void *context) {
    static const struct sigaction default_action = {.sa_handler = SIG_DFL};

    /* A runtime that asks the kernel directly can find this handler, and call it from its own. */
    if (!goes_to(number, on_signal) && !goes_to(number, SIG_DFL))
        return;

    fatal_signals_run_last(run_before_death, &(struct signal_frame){number, info, context, NULL});

    /* It arrives as we return, so a core file shows the program's own place and fault. */
    next_sigaction()(number, &default_action, NULL);
    if (syscall(SYS_rt_tgsigqueueinfo, getpid(), thread_id(), number, info) != 0)
        raise(number);
}

/* A second signal may interrupt the dying thread itself, which must not wait for its own end. */
void fatal_signals_wait_if_dying(void) {
    pid_t dying = ACQUIRE(dying_thread);
    if (dying && dying != thread_id() && getpid() == SHARED_LOAD(owner))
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

static int change_action(int number, const struct sigaction *action, struct sigaction *old);

/* A relay_watcher. */
static void watch_handler(const struct signal_frame *frame, bool resets, bool overflows) {
    int number = frame->number;
    struct sigaction action;
    signal_listener *listener = ACQUIRE(before_handler);
    if (listener && getpid() == SHARED_LOAD(owner))
        listener(frame);

    if ((resets || overflows) && next_sigaction()(number, NULL, &action) == 0 &&
        (overflows || action.sa_handler == SIG_DFL)) {
        action.sa_handler = SIG_DFL;
        action.sa_flags = relay_hide_flags(action.sa_flags, relay_target(number).flags);
        change_action(number, &action, NULL);
    }

    /* The signal is queued again, and must not arrive on the stack that take_signal runs on. */
    if (overflows) {
        sigset_t all;
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, NULL);
        take_signal(number, frame->info, frame->context);
    }
}

static bool is_a_handler(sighandler_t handler) {
    return handler != SIG_DFL && handler != SIG_IGN && handler != on_signal;
}

/* Whoever goes past the wrappers may have saved the relay, and pass signals on to it. If the relay
 * then led to a later handler, they would go round in a circle. */
static bool may_watch(int number) {
    struct sigaction installed;
    if (!(ACQUIRE(before_handler) || ACQUIRE(before_death)) || getpid() != SHARED_LOAD(owner) ||
        !(signal_is_fault(number) || signal_asks_to_stop(number)) ||
        next_sigaction()(number, NULL, &installed) != 0)
        return false;

    struct relayed target = relay_target(number);
    relay_hide(&installed, &target);
    if (is_a_handler(installed.sa_handler) &&
        installed.sa_handler != SHARED_LOAD(last_given[number]))
        SHARED_STORE(is_bypassed[number], true);
    return !SHARED_LOAD(is_bypassed[number]);
}

static void remember_given(int number, sighandler_t handler) {
    if (number > 0 && number < NSIG && is_a_handler(handler))
        SHARED_STORE(last_given[number], handler);
}

static int change_action(int number, const struct sigaction *action, struct sigaction *old) {
    struct relayed old_target = relay_target(number);
    struct sigaction given;
    if (action) {
        given = *action;
        relay_watcher *watcher = may_watch(number) ? watch_handler : NULL;
        remember_given(number, given.sa_handler);
        if (given.sa_handler != on_signal)
            relay_insert(number, &given, watcher);
    }

    int result = next_sigaction()(number, action ? &given : NULL, old);
    if (result != 0)
        return result;

    if (old && old->sa_handler == on_signal)
        *old = shown[number];
    else if (old)
        relay_hide(old, &old_target);
    if (action)
        replace_default(number);
    return 0;
}

/* Installs the signal's handler again, now behind the relay. */
static void watch_installed(int number) {
    struct sigaction installed;
    if (may_watch(number) && change_action(number, NULL, &installed) == 0 &&
        is_a_handler(installed.sa_handler))
        change_action(number, &installed, NULL);
}

void fatal_signals_catch(signal_listener *function) {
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

        /* A handler may have no stack left to run on, or put the default action back unseen. */
        watch_installed(number);
    }
}

void fatal_signals_watch_handlers(signal_listener *function) {
    if (!in_force || before_handler)
        return;

    SHARED_STORE(owner, getpid());
    PUBLISH(before_handler, function);
    for (int number = 1; number < NSIG; number++)
        watch_installed(number);
}

INTERPOSED int sigaction(int number, const struct sigaction *action, struct sigaction *old) {
    wrapper_was_reached = true;
    return change_action(number, action, old);
}

/* libc builds the older interfaces on a sigaction of its own, so each needs a wrapper. */

INTERPOSED sighandler_t signal(int number, sighandler_t handler) {
    struct relayed old_target = relay_target(number);
    bool watches = may_watch(number);
    struct sigaction old = {.sa_handler = next_signal()(number, handler)};
    if (old.sa_handler == SIG_ERR)
        return SIG_ERR;

    remember_given(number, handler);
    replace_default(number);
    if (watches)
        watch_installed(number);

    relay_hide(&old, &old_target);
    return old.sa_handler == on_signal ? SIG_DFL : old.sa_handler;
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

#undef _FORTIFY_SOURCE /* It would turn siglongjmp into the function that is wrapped here. */
#include "job/process/handler_relay.h"

#include "job/process/interposing.h"
#include "job/process/main_thread_signals.h"
#include "job/process/signal_stacks.h"
#include "os/signal_kinds.h"

#include <errno.h>
#include <setjmp.h>

static struct relayed targets[NSIG];

struct relayed relay_target(int number) {
    if (number <= 0 || number >= NSIG)
        return (struct relayed){.handler = SIG_DFL};

    sighandler_t handler = ACQUIRE(targets[number].handler);
    return (struct relayed){handler, SHARED_LOAD(targets[number].flags),
                            SHARED_LOAD(targets[number].watcher)};
}

static signal_handler *with_three_arguments(sighandler_t handler) {
    return (signal_handler *)(void (*)(void))handler;
}

/* The kernel disables a stack with SS_AUTODISARM while a handler runs on it. */
static void run_disarmed(int number, siginfo_t *info, void *context) {
    stack_t *programs = signal_stacks_programs(), armed = *programs;

    *programs = (stack_t){.ss_flags = SS_DISABLE};
    with_three_arguments(relay_target(number).handler)(number, info, context);
    *programs = armed;
}

/* Tells the watcher, and moves the frame to the stack that the kernel would have chosen. Returns
 * whether the relay is still to call the handler. */
OUT_OF_LINE static bool prepare_delivery(int number, siginfo_t *info, ucontext_t *context,
                                         const void *way_back) {
    static const stack_t interrupted_stack = {.ss_size = SIZE_MAX};
    struct signal_frame frame = {number, info, context, way_back};
    struct relayed target = relay_target(number);
    int saved_errno = errno;

    /* With SA_RESETHAND, the kernel has put the default action back already. */
    bool is_passed_on = target.watcher && signal_asks_to_stop(number) &&
                        !((unsigned)target.flags & SA_RESETHAND) &&
                        main_thread_signals_pass_on(number, info);
    errno = saved_errno;
    if (is_passed_on)
        return false;

    /* An alternate stack that was set past our wrapper is the right one for such a handler. */
    bool wants_alternate = target.flags & SA_ONSTACK;
    bool may_move = !wants_alternate || signal_stacks_is_own(&context->uc_stack);

    const stack_t *to = signal_stacks_programs();
    if (!wants_alternate || to->ss_flags & SS_DISABLE || !to->ss_size)
        to = &interrupted_stack;

    bool overflows = target.watcher && number == SIGSEGV && may_move && to == &interrupted_stack &&
                     signal_frame_would_overflow(&frame);
    if (target.watcher)
        target.watcher(&frame, (unsigned)target.flags & SA_RESETHAND, overflows);

    errno = saved_errno;
    if (overflows)
        return false;

    bool disarms = (unsigned)to->ss_flags & STACK_DISARMS;
    signal_handler *handler = disarms ? run_disarmed : with_three_arguments(target.handler);
    return !may_move || !signal_frame_move(&frame, to, handler);
}

/* It jumps to the handler, and so shows in no backtrace. A runtime that asks the kernel directly
 * can find the relay, and call it from its own handler. */
static void relay(int number, siginfo_t *info, void *context) {
    signal_handler *handler = with_three_arguments(relay_target(number).handler);
    if (!signal_frame_is_from_kernel(__builtin_dwarf_cfa(), info, context) ||
        prepare_delivery(number, info, context, CPU_CALLER()))
        handler(number, info, context);
}

static const sighandler_t relay_as_handler = (sighandler_t)(void (*)(void))relay;

void relay_insert(int number, struct sigaction *action, relay_watcher *watcher) {
    sighandler_t handler = action->sa_handler;
    if (number <= 0 || number >= NSIG || !(watcher || action->sa_flags & SA_ONSTACK) ||
        handler == SIG_DFL || handler == SIG_IGN || handler == relay_as_handler)
        return;

    SHARED_STORE(targets[number].flags, action->sa_flags);
    SHARED_STORE(targets[number].watcher, watcher);
    PUBLISH(targets[number].handler, handler);
    action->sa_handler = relay_as_handler;

    /* On a stack that has overflowed, the kernel would kill the process without a word to us. */
    if (watcher && number == SIGSEGV && SIGNAL_FRAME_MOVES)
        action->sa_flags |= SA_ONSTACK;
    if (watcher)
        action->sa_flags |= SA_SIGINFO;
}

int relay_hide_flags(int flags, int given) {
    const int added = SA_ONSTACK | SA_SIGINFO;
    return (flags & ~added) | (given & added);
}

void relay_hide(struct sigaction *installed, const struct relayed *target) {
    if (installed->sa_handler != relay_as_handler)
        return;

    installed->sa_handler = target->handler;
    installed->sa_flags = relay_hide_flags(installed->sa_flags, target->flags);
}

/* longjmp under _FORTIFY_SOURCE. It allows a jump to a lower address only from the alternate stack
 * that the kernel knows of, so a jump from the program's goes unchecked. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
INTERPOSED void __longjmp_chk(sigjmp_buf place, int value);
DEFINE_NEXT(__longjmp_chk, siglongjmp)

void __longjmp_chk(sigjmp_buf place, int value) {
    if (stack_holds(signal_stacks_programs(), (uintptr_t)__builtin_dwarf_cfa()))
        siglongjmp(place, value);
    next___longjmp_chk()(place, value);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

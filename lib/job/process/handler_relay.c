#undef _FORTIFY_SOURCE /* It would turn siglongjmp into the function that is wrapped here. */
#include "job/process/handler_relay.h"

#include "job/process/interposing.h"
#include "job/process/signal_stacks.h"
#include "os/signal_frame.h"

#include <setjmp.h>

static sighandler_t targets[NSIG];

static signal_handler *with_three_arguments(sighandler_t handler) {
    return (signal_handler *)(void (*)(void))handler;
}

/* The kernel disables a stack with SS_AUTODISARM while a handler runs on it. */
static void run_disarmed(int number, siginfo_t *info, void *context) {
    stack_t *programs = signal_stacks_programs(), armed = *programs;

    *programs = (stack_t){.ss_flags = SS_DISABLE};
    with_three_arguments(relay_target(number))(number, info, context);
    *programs = armed;
}

static void relay(int number, siginfo_t *info, void *context) {
    struct signal_frame frame = {number, info, context};
    signal_handler *handler = with_three_arguments(relay_target(number));
    const stack_t *programs = signal_stacks_programs();
    bool disarms = (unsigned)programs->ss_flags & STACK_DISARMS;

    /* With no alternate stack, the kernel would have used whichever stack it interrupted. */
    static const stack_t any_stack = {.ss_size = SIZE_MAX};
    if (programs->ss_flags & SS_DISABLE || !programs->ss_size)
        programs = &any_stack;

    /* A runtime that asks the kernel directly can find the relay, and call it from its own handler.
     */
    bool is_from_kernel = __builtin_dwarf_cfa() == context;
    if (is_from_kernel && signal_stacks_is_own(&frame.context->uc_stack) &&
        signal_frame_move(&frame, programs, disarms ? run_disarmed : handler))
        return;

    handler(number, info, context);
}

static const sighandler_t relay_as_handler = (sighandler_t)(void (*)(void))relay;

void relay_insert(int number, struct sigaction *action) {
    sighandler_t handler = action->sa_handler;
    if (number <= 0 || number >= NSIG || !(action->sa_flags & SA_ONSTACK) || handler == SIG_DFL ||
        handler == SIG_IGN || handler == relay_as_handler)
        return;

    PUBLISH(targets[number], handler);
    action->sa_handler = relay_as_handler;
}

sighandler_t relay_target(int number) {
    return number > 0 && number < NSIG ? ACQUIRE(targets[number]) : SIG_DFL;
}

sighandler_t relay_hide(sighandler_t installed, sighandler_t target) {
    return installed == relay_as_handler ? target : installed;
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

#include "job/process/spare_stack.h"

#include "job/process/busy.h"
#include "job/process/signal_stacks.h"
#include "os/stack_call.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { STACK_BYTES = 128 << 10 };

static char *spares[8];

static char *take_stack(void) {
    for (size_t i = 0; i < COUNT_OF(spares); i++) {
        char *stack = __atomic_exchange_n(&spares[i], NULL, __ATOMIC_ACQUIRE);
        if (stack)
            return stack;
    }

    return signal_stacks_allocate(STACK_BYTES);
}

static void give_back(char *stack) {
    for (size_t i = 0; i < COUNT_OF(spares); i++) {
        char *none = NULL;
        if (__atomic_compare_exchange_n(&spares[i], &none, stack, false, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
            return;
    }

    signal_stacks_free(stack, STACK_BYTES);
}

/* pthread_sigmask would let through the signals that glibc keeps for itself, and samples use one.
 */
static void swap_mask(uint64_t *mask) {
    uint64_t wanted = *mask;
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &wanted, mask, sizeof *mask);
}

bool spare_stack_run(void (*work)(void *), void *argument) {
    int saved_errno = errno, cancel_state;
    uint64_t mask = UINT64_MAX;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    swap_mask(&mask);
    uintptr_t outer_work = busy_begin();

    char *stack = take_stack();
    if (stack) {
        stack_call(work, argument, stack + STACK_BYTES);
        give_back(stack);
    }

    busy_end(outer_work);
    swap_mask(&mask);
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
    return stack != NULL;
}

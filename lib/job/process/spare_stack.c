#include "job/process/spare_stack.h"

#include "job/process/busy.h"
#include "job/process/signal_stacks.h"
#include "os/stack_call.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

static char *spares[8];

void *spare_memory_take(void) {
    for (size_t i = 0; i < COUNT_OF(spares); i++) {
        char *stack = __atomic_exchange_n(&spares[i], NULL, __ATOMIC_ACQUIRE);
        if (stack)
            return stack;
    }

    return signal_stacks_allocate(SPARE_BYTES);
}

void spare_memory_give_back(void *memory) {
    for (size_t i = 0; i < COUNT_OF(spares); i++) {
        char *none = NULL;
        if (__atomic_compare_exchange_n(&spares[i], &none, memory, false, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
            return;
    }

    signal_stacks_free(memory, SPARE_BYTES);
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

    char *stack = spare_memory_take();
    if (stack) {
        stack_call(work, argument, stack + SPARE_BYTES);
        spare_memory_give_back(stack);
    }

    busy_end(outer_work);
    swap_mask(&mask);
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
    return stack != NULL;
}

#include "modes/files/job/spare_stack.h"

#include "job/process/busy.h"
#include "job/process/signal_stacks.h"
#include "os/stack_call.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Only a program that was built with ThreadSanitizer has these. They cover reads too. */
extern void AnnotateIgnoreWritesBegin(const char *file, int line)
    __attribute__((weak, visibility("default")));
extern void AnnotateIgnoreWritesEnd(const char *file, int line)
    __attribute__((weak, visibility("default")));

static char *spares[8];

/* Such a sanitizer sees our calls of libc but not our atomics, and would report false races. */
static bool has_half_blind_sanitizer(void) {
#ifdef __SANITIZE_THREAD__
    return false;
#else
    return AnnotateIgnoreWritesBegin && AnnotateIgnoreWritesEnd;
#endif
}

/* pthread_sigmask would let through the signals that glibc keeps for itself, and samples use one.
 */
static void swap_mask(uint64_t *mask) {
    uint64_t wanted = *mask;
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &wanted, mask, sizeof *mask);
}

/* UCX holds a lock in mmap and munmap. A handler that left them by longjmp would keep it for good.
 */
static void *allocate_undisturbed(void) {
    uint64_t mask = UINT64_MAX;
    swap_mask(&mask);
    void *memory = signal_stacks_allocate(SPARE_BYTES);
    swap_mask(&mask);
    return memory;
}

static void free_undisturbed(void *memory) {
    uint64_t mask = UINT64_MAX;
    swap_mask(&mask);
    signal_stacks_free(memory, SPARE_BYTES);
    swap_mask(&mask);
}

void *spare_memory_take(void) {
    void *memory = NULL;
    for (size_t i = 0; !memory && i < COUNT_OF(spares); i++)
        memory = __atomic_exchange_n(&spares[i], NULL, __ATOMIC_ACQUIRE);
    if (!memory)
        memory = allocate_undisturbed();

    if (memory && has_half_blind_sanitizer())
        AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
    return memory;
}

void spare_memory_give_back(void *memory) {
    if (has_half_blind_sanitizer())
        AnnotateIgnoreWritesEnd(__FILE__, __LINE__);

    for (size_t i = 0; i < COUNT_OF(spares); i++) {
        char *none = NULL;
        if (__atomic_compare_exchange_n(&spares[i], &none, memory, false, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
            return;
    }

    free_undisturbed(memory);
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

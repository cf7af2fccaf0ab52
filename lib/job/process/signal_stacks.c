#include "job/process/signal_stacks.h"

#include "job/process/interposing.h"
#include "os/tasks.h"

#include <errno.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    /* Far more than we need: the program's handlers that ask for an alternate stack, on a thread
     * where it has set none, run here too. Alone they would have the thread's stack. */
    MAIN_BYTES = 8 << 20,
    MOST_BYTES = 1 << 20,
    LEAST_BYTES = 64 << 10,
    GUARD_BYTES = 64 << 10, /* A multiple of every page size. */
    HANDLER_BYTES = 1024,   /* What our handlers use before they move to stacks of their own. */
    KEYS_WITHOUT_MALLOC = 32,
    KERNEL_FRAME_SIZE = 51, /* AT_MINSIGSTKSZ, which older headers lack. */
    LEAST_FRAME_BYTES = 2048,
};

static bool wanted;
static pthread_key_t exit_key;
static THREAD_LOCAL struct {
    void *memory;
    size_t bytes;
    bool ended;
    stack_t too_small; /* The program's stack, while ours serves in its place. */
} own;

static int set_stack(const stack_t *stack, stack_t *old) {
    return (int)syscall(SYS_sigaltstack, stack, old);
}

static stack_t own_stack(void) { return (stack_t){.ss_sp = own.memory, .ss_size = own.bytes}; }

static bool is_own(const stack_t *stack) {
    return own.memory && stack->ss_sp == own.memory && !(stack->ss_flags & SS_DISABLE);
}

size_t signal_stacks_size_for(const pthread_attr_t *attributes) {
    size_t bytes = MOST_BYTES;
    if (attributes)
        pthread_attr_getstacksize(attributes, &bytes);
    return bytes < MOST_BYTES ? (bytes / LEAST_BYTES + 1) * LEAST_BYTES : MOST_BYTES;
}

void *signal_stacks_allocate(size_t bytes) {
    int saved_errno = errno;
    char *guard = mmap(NULL, GUARD_BYTES + bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (guard != MAP_FAILED)
        mprotect(guard, GUARD_BYTES, PROT_NONE);

    errno = saved_errno;
    return guard == MAP_FAILED ? NULL : guard + GUARD_BYTES;
}

void signal_stacks_free(void *memory, size_t bytes) {
    munmap((char *)memory - GUARD_BYTES, GUARD_BYTES + bytes);
}

static void thread_ended(void *memory) {
    stack_t current;
    own.ended = true;
    if (set_stack(NULL, &current) != 0 ||
        (is_own(&current) && set_stack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) != 0))
        return;

    own.memory = NULL;
    signal_stacks_free(memory, own.bytes);
}

void signal_stacks_take(void *memory, size_t bytes) {
    stack_t current, ours = {.ss_sp = memory, .ss_size = bytes};
    own.bytes = bytes;
    own.memory = memory;
    pthread_setspecific(exit_key, memory);

    if (set_stack(NULL, &current) == 0 && current.ss_flags & SS_DISABLE)
        set_stack(&ours, NULL);
}

static void make_exit_key(void) {
    PUBLISH(wanted, pthread_key_create(&exit_key, thread_ended) == 0);
}

void signal_stacks_want(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_exit_key);

    if (!wanted || own.memory || own.ended)
        return;

    size_t bytes = thread_id() == getpid() ? MAIN_BYTES : MOST_BYTES;
    void *memory = signal_stacks_allocate(bytes);
    if (memory)
        signal_stacks_take(memory, bytes);
}

bool signal_stacks_are_wanted(void) { return ACQUIRE(wanted); }

void signal_stacks_provide(ucontext_t *context) {
    if (!ACQUIRE(wanted) || own.ended || context->uc_stack.ss_size)
        return;

    if (!own.memory) {
        own.bytes = MOST_BYTES;
        own.memory = signal_stacks_allocate(own.bytes);
        /* With a later key that would allocate, so the stack outlasts its thread. */
        if (exit_key < KEYS_WITHOUT_MALLOC)
            pthread_setspecific(exit_key, own.memory);
    }

    /* The kernel sets the stack from this as the handler returns. */
    if (own.memory)
        context->uc_stack = own_stack();
}

/* The kernel accepts stacks that cannot hold this processor's registers. */
static bool can_take_a_signal(const stack_t *stack) {
    size_t frame_bytes = getauxval(KERNEL_FRAME_SIZE);
    return stack->ss_size >= (frame_bytes ? frame_bytes : 2 * LEAST_FRAME_BYTES) + HANDLER_BYTES;
}

INTERPOSED int sigaltstack(const stack_t *stack, stack_t *old) {
    static const stack_t none = {.ss_flags = SS_DISABLE};
    stack_t given = stack ? *stack : none;
    if (set_stack(stack, old) != 0)
        return -1;

    if (old && is_own(old))
        *old = own.too_small.ss_size ? own.too_small : none;
    if (!stack || !own.memory)
        return 0;

    int saved_errno = errno;
    bool disables = given.ss_flags & SS_DISABLE;
    own.too_small = disables || can_take_a_signal(&given) ? none : given;
    if (disables || own.too_small.ss_size) {
        stack_t ours = own_stack();
        set_stack(&ours, NULL);
    }
    errno = saved_errno;
    return 0;
}

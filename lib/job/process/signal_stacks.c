#include "job/process/signal_stacks.h"

#include "job/process/interposing.h"
#include "os/signal_frame.h"
#include "os/tasks.h"

#include <errno.h>
#include <pthread.h>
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
    KEYS_WITHOUT_MALLOC = 32,
    SPARE_LIMIT = 16,
};

static bool wanted;
static pthread_key_t exit_key;
static THREAD_LOCAL struct {
    void *memory;
    size_t bytes;
    bool ended;
} own;
static THREAD_LOCAL stack_t programs = {.ss_flags = SS_DISABLE};

static int set_stack(const stack_t *stack, stack_t *old) {
    return (int)syscall(SYS_sigaltstack, stack, old);
}

static stack_t own_stack(void) { return (stack_t){.ss_sp = own.memory, .ss_size = own.bytes}; }

bool signal_stacks_is_own(const stack_t *stack) {
    return own.memory && stack->ss_sp == own.memory && !(stack->ss_flags & SS_DISABLE);
}

stack_t *signal_stacks_programs(void) { return &programs; }

/* Not a stack that was set past our wrapper: its handlers may have been installed past the relay.
 */
static bool may_replace(const stack_t *installed) {
    return !installed->ss_size || installed->ss_sp == programs.ss_sp;
}

size_t signal_stacks_size_for(const pthread_attr_t *attributes) {
    size_t bytes = MOST_BYTES;
    if (attributes)
        pthread_attr_getstacksize(attributes, &bytes);
    return bytes < MOST_BYTES ? (bytes / LEAST_BYTES + 1) * LEAST_BYTES : MOST_BYTES;
}

/* Mapping and unmapping a stack would add a third to the cost of a short-lived thread. */
static void *spares[SPARE_LIMIT]; /* Each is NULL, or has MOST_BYTES. */

static void *take_spare(void) {
    void *memory = NULL;
    for (size_t i = 0; i < SPARE_LIMIT && !memory; i++)
        memory = __atomic_exchange_n(&spares[i], NULL, __ATOMIC_ACQUIRE);
    return memory;
}

/* False if there is no room. */
static bool keep_as_spare(void *memory) {
    for (size_t i = 0; i < SPARE_LIMIT; i++) {
        if (__sync_bool_compare_and_swap(&spares[i], NULL, memory))
            return true;
    }
    return false;
}

void *signal_stacks_allocate(size_t bytes) {
    void *spare = bytes == MOST_BYTES ? take_spare() : NULL;
    if (spare)
        return spare;

    int saved_errno = errno;
    char *guard = mmap(NULL, GUARD_BYTES + bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (guard != MAP_FAILED)
        mprotect(guard, GUARD_BYTES, PROT_NONE);

    errno = saved_errno;
    return guard == MAP_FAILED ? NULL : guard + GUARD_BYTES;
}

void signal_stacks_free(void *memory, size_t bytes) {
    if (bytes != MOST_BYTES || !keep_as_spare(memory))
        munmap((char *)memory - GUARD_BYTES, GUARD_BYTES + bytes);
}

static void thread_ended(void *memory) {
    stack_t current;
    own.ended = true;
    if (set_stack(NULL, &current) != 0 ||
        (signal_stacks_is_own(&current) &&
         set_stack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) != 0))
        return;

    own.memory = NULL;
    signal_stacks_free(memory, own.bytes);
}

void signal_stacks_take(void *memory, size_t bytes) {
    stack_t current, ours = {.ss_sp = memory, .ss_size = bytes};
    own.bytes = bytes;
    own.memory = memory;
    pthread_setspecific(exit_key, memory);

    if (set_stack(NULL, &current) == 0 && may_replace(&current))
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
    if (!ACQUIRE(wanted) || own.ended || !may_replace(&context->uc_stack))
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

/* Has the kernel check and answer the call with the program's stack in place, and then puts `ours`
 * back. No signal may come meanwhile. */
static int call_on_programs_stack(const stack_t *stack, stack_t *old, const stack_t *ours) {
    set_stack(&programs, NULL);
    int result = set_stack(stack, old), saved_errno = errno;

    set_stack(ours, &programs);
    errno = saved_errno;
    return result;
}

/* The kernel refuses to change the stack that a handler runs on, so that call cannot be passed on.
 */
static int call_from_handler(const stack_t *stack, stack_t *old, bool is_on_programs) {
    if (stack && is_on_programs) {
        errno = EPERM;
        return -1;
    }

    stack_t before = programs;
    if (is_on_programs)
        before.ss_flags |= SS_ONSTACK;
    if (stack)
        programs = stack->ss_flags & SS_DISABLE ? (stack_t){.ss_flags = SS_DISABLE} : *stack;
    if (old)
        *old = before;
    return 0;
}

static int change_programs_stack(const stack_t *stack, stack_t *old) {
    stack_t installed;
    set_stack(NULL, &installed);

    bool is_hidden = signal_stacks_is_own(&installed) || (own.ended && !installed.ss_size);
    bool is_on_programs = stack_holds(&programs, (uintptr_t)__builtin_dwarf_cfa());
    if (is_hidden && (is_on_programs || installed.ss_flags & SS_ONSTACK))
        return call_from_handler(stack, old, is_on_programs);
    if (is_hidden)
        return call_on_programs_stack(stack, old, &installed);

    int result = set_stack(stack, old);
    if (result != 0 || !stack)
        return result;

    set_stack(NULL, &programs);
    installed = own_stack();
    if (own.memory)
        set_stack(&installed, NULL);
    else if (ACQUIRE(wanted))
        signal_stacks_want();
    return 0;
}

INTERPOSED int sigaltstack(const stack_t *stack, stack_t *old) {
    uint64_t all_signals = UINT64_MAX, mask;

    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all_signals, &mask, sizeof mask);
    int result = change_programs_stack(stack, old);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
    return result;
}

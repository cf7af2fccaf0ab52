#include "job/core/ending.h"

#include "base/clock.h"
#include "job/core/modules.h"
#include "job/process/fatal_signals.h"
#include "os/signal_kinds.h"
#include "os/stack_call.h"
#include "os/tasks.h"
#include "os/unwind.h"

#include <errno.h>
#include <stdalign.h>

enum {
    REMEMBERED_SIGNALS = 64,
    HANDLER_DEPTH_LIMIT = 128,  /* Frames between a handler's start and the process's end. */
    NEAR_STACK_BYTES = 64 << 10 /* A function touches no more than this below its stack pointer. */
};

#define LARGEST_FRAME_BYTES (UINT64_C(1) << 36)

static const struct ending_watcher *watcher;
static pid_t watched_process;

/* The latest signals that the program has handled, on any thread. */
static struct handled_signal {
    struct signal_place place;
    struct ending ending;
} handled[REMEMBERED_SIGNALS];
static uint32_t handled_count;

static struct ending describe_signal(const struct signal_frame *frame) {
    const siginfo_t *info = frame->info;
    struct ending ending = {.kind = ENDING_SIGNAL,
                            .number = frame->number,
                            .wall_ns = clock_wall_ns(),
                            .signal_code = info->si_code,
                            .text = ""};

    bool was_sent =
        info->si_code == SI_USER || info->si_code == SI_TKILL || info->si_code == SI_QUEUE;
    if (was_sent && info->si_pid != watched_process)
        ending.sender = info->si_pid ? info->si_pid : -1; /* It is outside this container. */
    if (info->si_code > 0 && signal_is_fault(frame->number))
        ending.address = (uintptr_t)info->si_addr;
    return ending;
}

/* Threads race for the entries, and a torn one matches no frame. */
__attribute__((no_sanitize("thread"))) static void
before_handler(const struct signal_frame *frame) {
    struct ending ending = describe_signal(frame);
    bool is_from_outside = ending.sender || ending.signal_code == SI_KERNEL;
    if (signal_asks_to_stop(frame->number) && is_from_outside)
        ACQUIRE(watcher)->asked_to_stop(frame->number);

    uint32_t index = __atomic_fetch_add(&handled_count, 1, __ATOMIC_RELAXED) % REMEMBERED_SIGNALS;
    handled[index] = (struct handled_signal){signal_frame_place(frame->context), ending};
}

void ending_watch(const struct ending_watcher *given) {
    SHARED_STORE(watched_process, getpid());
    PUBLISH(watcher, given);
    fatal_signals_watch_handlers(before_handler);
}

bool ending_is_watched(void) {
    return ACQUIRE(watcher) && getpid() == SHARED_LOAD(watched_process);
}

struct told {
    struct ending ending;
    struct unwind walk; /* Unless the ending has its stack already. */
};

/* The latest handled signal that interrupted the thread just where the walk stands, or NULL. If a
 * handler has raised it again for the next one, this is the original. */
__attribute__((no_sanitize("thread"))) static const struct ending *
find_handled(const struct unwind *walk) {
    uint32_t count = SHARED_LOAD(handled_count);
    const struct ending *found = NULL;

    for (uint32_t age = 1; age <= count && age <= REMEMBERED_SIGNALS; age++) {
        const struct handled_signal *signal = &handled[(count - age) % REMEMBERED_SIGNALS];
        if (signal->place.stack_pointer != walk->registers[UNWIND_SP] ||
            signal->place.instruction != walk->registers[UNWIND_PC])
            continue;

        found = &signal->ending;
        if (found->signal_code > 0 || found->sender)
            break;
    }

    return found;
}

/* Moves out of all handlers that the thread is in, to the signal that began them. A fault that was
 * handled by returning is over, so it does not count for a later one of the kernel's own. */
static void find_first_cause(struct told *told) {
    struct unwind walk = told->walk;
    bool is_new_fault = told->ending.kind == ENDING_SIGNAL && told->ending.signal_code > 0;

    for (int steps = 0; steps < HANDLER_DEPTH_LIMIT; steps++) {
        bool may_match = walk.interrupted && (steps > 0 || !is_new_fault);
        const struct ending *cause = may_match ? find_handled(&walk) : NULL;
        if (cause)
            *told = (struct told){*cause, walk};

        /* A call through a null pointer was interrupted at 0, which looks like the stack's end. */
        uintptr_t stack_pointer = walk.registers[UNWIND_SP];
        if (!unwind_step(&walk) &&
            !(walk.interrupted && walk.registers[UNWIND_SP] != stack_pointer))
            break;
    }
}

static bool is_stack_overflow(const struct ending *ending, uintptr_t stack_pointer) {
    if (ending->kind != ENDING_SIGNAL || ending->number != SIGSEGV || !ending->address)
        return false;
    if (ending->address <= stack_pointer)
        return stack_pointer - ending->address <= NEAR_STACK_BYTES;
    return ending->address - stack_pointer < LARGEST_FRAME_BYTES &&
           !is_readable(stack_pointer / 8 * 8);
}

/* ranktap's own frames are left out, unless the fault is in one. */
static void walk_stack(struct script_stack *stack, struct unwind *walk, bool is_at_fault) {
    stack->count = 0;
    for (stack->is_cut = true; stack->is_cut && stack->count < SCRIPT_STACK_LIMIT;) {
        uint64_t code = modules_code(unwind_address(walk));
        bool is_innermost = walk->interrupted && !stack->count;

        stack->is_cut = unwind_step(walk);
        if (!stack->is_cut && is_innermost && code == JOURNAL_CODE_UNKNOWN)
            stack->is_cut = unwind_leave_bad_call(walk);
        if (!modules_is_ranktap(code) || (is_innermost && is_at_fault))
            stack->frames[stack->count++] = (struct stack_frame){code, walk->registers[UNWIND_SP]};
    }

    stack->is_lost = !stack->is_cut && unwind_is_lost(walk);
    if (ACQUIRE(script_reader))
        script_reader->join(stack, thread_id());
    else if (stack->is_cut)
        stack->frames[stack->count++] = (struct stack_frame){JOURNAL_CODE_DEEPER, UINTPTR_MAX};
}

static void complete_and_tell(void *argument) {
    struct told *told = argument;
    struct script_stack stack = {0};

    if (!told->ending.stack && UNWIND_WORKS) {
        find_first_cause(told);
        told->ending.stack_overflow =
            is_stack_overflow(&told->ending, told->walk.registers[UNWIND_SP]);
        walk_stack(&stack, &told->walk, told->ending.address != 0);
    }

    if (!told->ending.stack)
        told->ending.stack = &stack;
    watcher->ended(&told->ending);
}

/* The program may be on a fiber's stack, or on a small one for signals. */
static void tell(struct told *told) {
    static alignas(16) char stack[96 << 10];
    static bool has_told;
    if (!ending_is_watched() || __atomic_exchange_n(&has_told, true, __ATOMIC_ACQ_REL))
        return;

    int saved_errno = errno, cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    stack_call_undisturbed(complete_and_tell, told, stack + sizeof stack);
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
}

void ending_by_signal(const struct signal_frame *frame) {
    if (!ending_is_watched())
        return;

    struct told told = {.ending = describe_signal(frame)};
    unwind_from_signal(&told.walk, frame->context);
    tell(&told);
}

static bool stop_is_blocked(void) {
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);

    for (int number = 1; number < NSIG; number++) {
        if (signal_asks_to_stop(number) && sigismember(&blocked, number))
            return true;
    }
    return false;
}

OUT_OF_LINE void ending_by_call(enum ending_kind kind, int number) {
    struct told told = {.ending = {.kind = kind,
                                   .number = number,
                                   .wall_ns = clock_wall_ns(),
                                   .stop_is_blocked = kind != ENDING_SIGNAL && stop_is_blocked(),
                                   .text = ""}};
    unwind_from_here(&told.walk);
    tell(&told);
}

void ending_by_exception(const char *text, const struct script_stack *stack) {
    tell(&(struct told){
        .ending = {
            .kind = ENDING_EXCEPTION, .wall_ns = clock_wall_ns(), .text = text, .stack = stack}});
}

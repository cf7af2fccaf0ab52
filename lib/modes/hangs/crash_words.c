#include "modes/hangs/crash_words.h"

#include "table/units.h"

#include <signal.h>

enum { NULL_PAGE_BYTES = 4096 };

#define ADVICE_FOR_BAD_ACCESS                                                                \
    "Check the pointers and array bounds on that line. A build with -fsanitize=address, or " \
    "with -fcheck=bounds for Fortran, stops at the first bad access"
#define ADVICE_FOR_CORRUPTION                                                                \
    "Look for a write past the end of an array, or memory that is freed twice. It happened " \
    "before this point; a build with -fsanitize=address stops there"
#define ADVICE_TO_READ_LOG "Read the message that this rank printed in the job's log"

struct signal_words {
    int number;
    const char *name, *meaning, *advice;
};

static const struct signal_words signals[] = {
    {SIGSEGV, "SIGSEGV", "a bad memory access", ADVICE_FOR_BAD_ACCESS},
    {SIGBUS, "SIGBUS", "an access to mapped memory that does not exist",
     "Check whether /dev/shm or a disk is full, or a mapped file was cut short or replaced"},
    {SIGFPE, "SIGFPE", "an arithmetic error",
     "Check that line for a division by zero, an overflow or a NaN"},
    {SIGILL, "SIGILL", "an illegal instruction",
     "Build for this processor, without another's -march. Compilers also put such an instruction "
     "where a function fails to return a value"},
    {SIGABRT, "SIGABRT", "abort", ADVICE_TO_READ_LOG},
    {SIGTRAP, "SIGTRAP", "a trap", "Look for a breakpoint or a failed check on that line"},
    {SIGSYS, "SIGSYS", "a forbidden system call", "Check the container's seccomp policy"},
    {SIGXFSZ, "SIGXFSZ", "a file grew too large", "Raise `ulimit -f`, or write smaller files"},
    {SIGPIPE, "SIGPIPE", "a write to a pipe or socket that nobody reads",
     "See why its other end was closed. A program that ignores SIGPIPE gets an error instead"},
    {SIGKILL, "SIGKILL", "from itself", "See why the program sends it on that line"},
    {0, "a signal", "unknown", ADVICE_TO_READ_LOG},
};

static const char *const throwers[] = {"__cxa_throw", "__cxa_rethrow", "std::rethrow_exception*",
                                       "__cxa_call_terminate", NULL};
static const char *const assertions[] = {"*__assert_fail*", "std::__glibcxx_assert_fail*", NULL};
static const char *const guards[] = {"*__stack_chk_fail", "*__chk_fail", "*__fortify_fail", NULL};
static const char *const allocators[] = {"malloc",       "free",    "cfree",
                                         "calloc",       "realloc", "*__libc_*alloc",
                                         "*__libc_free", "_int_*",  NULL};
static const char *const fortran_errors[] = {"_gfortran_runtime_error*", "_gfortran_os_error*",
                                             "_gfortran_generate_error", "_gfortran_st_*",
                                             "_gfortran_transfer_*",     NULL};
static const char *const fortran_stops[] = {"_gfortran_*stop_*", NULL};

static const struct signal_words *words_of(int number) {
    const struct signal_words *words = signals;
    while (words->number && words->number != number)
        words++;
    return words;
}

static const char *add_cxx_exception(struct text *text, const struct named_stack *type) {
    const char *symbol = type->frames.count ? type->frames.items[0].function : "";
    const char *name = skip_prefix(symbol, "typeinfo for ");

    text_add(text, "threw a C++ exception");
    if (name != symbol) {
        text_add(text, " of type ");
        text_add_printable(text, name);
    }

    text_add(text, " that nothing caught, and so got SIGABRT");
    if (strcmp(name, "std::bad_alloc") == 0)
        return ADVICE_FOR_MEMORY;
    return "Mend what throws it, or catch it. Its message is in the job's log";
}

/* What the stack shows to lie behind the signal. Returns the advice, or NULL if it shows none. */
static const char *add_reason(struct text *text, const struct rank_ending *ending,
                              const struct named_stack *stack) {
    if (ending->flags & NOTED_FROM_OUTSIDE) {
        text_add(text, "sent by another process");
        return "Find out who sent it. The stack shows only where the rank happened to be";
    }

    if (ending->flags & NOTED_OVERFLOW) {
        text_add(text, "a stack overflow");
        return "Look for endless recursion or large local arrays, or give the stack more room: "
               "`ulimit -s`, and for threads OMP_STACKSIZE";
    }

    if (ending->flags & NOTED_DIVISION) {
        text_add(text, "an integer division by zero");
        return "Check the divisor on that line";
    }

    if (ending->number == SIGABRT && stack_has_called(stack, assertions)) {
        text_add(text, "a failed assertion");
        return "See why the condition on that line is false";
    }

    bool is_corrupt = stack_has_called(stack, allocators) || stack_has_called(stack, guards);
    if ((ending->number == SIGABRT || ending->number == SIGSEGV) && is_corrupt) {
        text_add(text, "corrupted memory");
        return ADVICE_FOR_CORRUPTION;
    }

    if (ending->number == SIGSEGV && ending->flags & NOTED_AT_ADDRESS &&
        ending->address < NULL_PAGE_BYTES) {
        text_add(text, "a null pointer");
        return "Check the pointers on that line, and that its arrays are allocated";
    }

    return NULL;
}

static const char *add_signal(struct text *text, const struct ended_rank *rank,
                              const struct named_stack *stack) {
    const struct signal_words *words = words_of(rank->ending.number);
    text_printf(text, "got %s (", words->name);

    const char *advice = add_reason(text, &rank->ending, stack);
    text_printf(text, "%s)", advice ? "" : words->meaning);
    if (advice || !rank->call || strcmp(rank->call, "MPI_Abort") == 0 ||
        rank->ending.flags & NOTED_ON_WORKER)
        return advice ? advice : words->advice;

    text_add(text, " inside ");
    text_add_printable(text, rank->call);
    return "Check the buffers, counts and datatypes of that call, and of those still pending";
}

static const char *add_exit(struct text *text, int status, const struct named_stack *stack) {
    if (stack_has_called(stack, fortran_errors)) {
        text_printf(text, "met a Fortran runtime error, and exited with status %d", status);
        return ADVICE_TO_READ_LOG;
    }

    if (stack_has_called(stack, fortran_stops))
        text_printf(text, "reached a STOP with status %d", status);
    else if (stack->frames.count && !stack_has_user_code(stack))
        text_printf(text, "ended its main program with status %d", status);
    else
        text_printf(text, "exited with status %d", status);

    text_add(text, ", without calling MPI_Finalize");
    return "Call MPI_Finalize before every normal end. After an error, call MPI_Abort";
}

const char *words_add_ending(struct text *text, struct ended_ranks *ranks,
                             const struct ended_rank *rank) {
    const struct rank_ending *ending = &rank->ending;
    const struct named_stack *stack = stack_store_name(&ranks->stacks, ending->stack);

    if (ending->kind == NOTED_EXCEPTION) {
        text_add(text, "did not catch the Python exception ");
        text_add_printable(text, ending->text);
        return ADVICE_FOR_EXCEPTION;
    }

    if (ending->kind == NOTED_ABORT) {
        text_printf(text, "called MPI_Abort with code %d", ending->number);
        return "See what led to that call; the program may have said so in the job's log";
    }

    if (ending->kind == NOTED_SIGNAL && ending->number == SIGABRT &&
        (ending->thrown_type != STACK_NONE || stack_has_called(stack, throwers)))
        return add_cxx_exception(text, stack_store_name(&ranks->stacks, ending->thrown_type));

    if (ending->kind == NOTED_EXIT && stack->frames.count &&
        has_prefix(stack->frames.items[0].module, "libasan")) {
        text_add(text, "was ended by AddressSanitizer");
        return ADVICE_TO_READ_LOG;
    }

    if (rank->was_ended_by_mpi) {
        text_add(text, "was ended by an error inside ");
        text_add_printable(text, rank->call);
        text_add(text, ending->kind == NOTED_SIGNAL ? ", with SIGABRT" : "");
        return "Read MPI's message in the job's log, and check the arguments of that call";
    }

    if (ending->kind == NOTED_EXIT)
        return add_exit(text, ending->number, stack);
    return add_signal(text, rank, stack);
}

void words_add_memory(struct text *text, const struct vitals *vitals) {
    if (!vitals->resident_bytes)
        return;

    text_add(text, " It had ");
    units_add_bytes(text, vitals->resident_bytes);
    text_add(text, " of memory");

    if (vitals->pool_limit_bytes) {
        text_add(text, ", and ");
        units_add_bytes(text, vitals->pool_used_bytes);
        text_add(text, vitals->pool_is_cgroup ? " of its cgroup's limit of " : " of its node's ");
        units_add_bytes(text, vitals->pool_limit_bytes);
        text_add(text, " was in use");
    }
    text_add_char(text, '.');
}

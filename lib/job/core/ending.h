/* Tells a mode how the process ends before its time, and where the thread then stood.
 *
 * A program's own handler of a fault may recover, so the fault is only remembered. If the process
 * then ends inside that handler, in whatever way, the fault is given as its ending. */
#pragma once

#include "job/core/scripts.h"
#include "os/signal_frame.h"

enum ending_kind {
    ENDING_SIGNAL,
    ENDING_ABORT,     /* MPI_Abort. */
    ENDING_EXIT,      /* While MPI is running. */
    ENDING_EXCEPTION, /* One that a script did not catch. The process may yet end normally. */
};

struct ending {
    enum ending_kind kind;
    int number;       /* The signal, MPI_Abort's code, or the exit status. */
    uint64_t wall_ns; /* When it began. */

    int signal_code;     /* si_code. */
    pid_t sender;        /* The process that sent the signal, if it was another. */
    uintptr_t address;   /* Of a fault. */
    bool stack_overflow; /* The fault was at the end of the thread's stack. */

    /* A request to stop may have gone unseen, to sigwait or a signalfd. Not set for a signal. */
    bool stop_is_blocked;

    const char *text; /* An exception's type and message, or "". */
    const struct script_stack *stack;
};

/* Both must be safe in a signal handler. */
struct ending_watcher {
    /* For the first ending only, on the thread that it happened on, and with a large stack. */
    void (*ended)(const struct ending *ending);
    /* The program's own handler is about to take a request to stop from another process. */
    void (*asked_to_stop)(int number);
};

/* For good. Needs the runtime's lock. */
void ending_watch(const struct ending_watcher *watcher);
/* Never so in a child. */
bool ending_is_watched(void);

/* These do nothing unless endings are watched. They are safe in a signal handler, need little
 * stack, and preserve errno. */
void ending_by_signal(const struct signal_frame *frame);
void ending_by_call(enum ending_kind kind, int number);
void ending_by_exception(const char *text, const struct script_stack *stack);

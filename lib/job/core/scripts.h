/* Frames of an interpreted language. A mode reads them from the interpreter's memory, and samples
 * and call sites show them in place of the interpreter's own frames. */
#pragma once

#include "base/text.h"
#include "journal/format.h"

#include <stdbool.h>
#include <sys/types.h>

enum { SCRIPT_STACK_LIMIT = 256, SCRIPT_NAME_BYTES = 256, SCRIPT_FILE_BYTES = 1024 };

struct stack_frame {
    uint64_t code;
    uintptr_t end; /* Its highest address. A script's frame has that of the frame which runs it. */
};

struct script_stack {
    uint32_t count;
    bool is_cut;  /* There are further callers. */
    bool is_lost; /* The walk could not find the last frame's caller. */
    struct stack_frame frames[SCRIPT_STACK_LIMIT + 1]; /* Innermost first. */
};

struct script_reader {
    /* Puts the script's frames into a thread's native stack, and ends a stack that is still cut
     * with JOURNAL_CODE_DEEPER. The thread is the caller, or one that waits. Safe in a signal
     * handler; may change errno. */
    void (*join)(struct script_stack *stack, pid_t thread);
    /* Whether the code only passes a script's calls on to MPI. Safe in a signal handler. */
    bool (*is_binding)(uint64_t code);
    /* Fills in up to `depth` frames of the site of an MPI call, and returns how many. With 0, the
     * site is a native one. `caller` is the code that made the call, and `stack` the end of the
     * wrapper's frame, just above the return address. May change errno. */
    uint32_t (*find_site)(const void *caller, const void *stack, uint64_t *codes, uint32_t depth);
    /* A quick way to the site of a repeated call, if one frame is kept. `caller` is the call's
     * return address. With 0, find_site must be asked. */
    uint64_t (*recall_site)(const void *caller);
    /* A hash of where the calling thread's innermost few frames stand, or 0 if it has none. Far
     * quicker than `join`, but not for a signal handler. May change errno. */
    uint64_t (*position)(void);
    /* A hash of the variables of a thread that waits, which changes if it counts or iterates. */
    uint64_t (*state)(pid_t thread);
};

/* NULL unless the process has an interpreter that a mode can read. */
extern INTERNAL const struct script_reader *script_reader;

/* Sets script_reader, for good. False if there is no memory. Needs the runtime's lock. */
bool scripts_start(const char *language, const struct script_reader *reader) MUST_CHECK;

/* The code of a line. The names are copied, since the interpreter may free its own at any time.
 * They must fit SCRIPT_NAME_BYTES and SCRIPT_FILE_BYTES. Safe in a signal handler. */
uint64_t scripts_code(const char *function, const char *file, uint32_t line);

/* modules_note, modules_note_last and modules_add_name, for such a code. */
void scripts_note(uint64_t code);
void scripts_note_last(uint64_t code);
void scripts_add_name(struct text *text, uint64_t code);

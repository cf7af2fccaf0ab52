/* The CPython that this process has loaded, and the part that each library plays for it. */
#pragma once

#include "base/error.h"
#include "modes/python/job/layouts.h"

/* Set once, before anything reads it. */
struct python_interpreter {
    const struct python_layout *layout;
    uintptr_t code_type, string_type, bytes_type;
    size_t thread_id_offset; /* Where a pthread_t points to, the kernel's id is this far in. */

    /* The loop that runs Python's frames, _PyEval_EvalFrameDefault. */
    uintptr_t loop_address;
    uint64_t loop_code, loop_bytes;

    /* Each only returns a variable, and needs neither the GIL nor a running interpreter. */
    void *(*main_interpreter)(void);
    void *(*own_state)(void);
    int (*is_running)(void);
};

extern INTERNAL struct python_interpreter python;

enum python_search { PYTHON_ABSENT, PYTHON_UNREADABLE, PYTHON_FOUND };
/* Fills in `python`, or for one that is unreadable says why. */
enum python_search python_find(struct error *reason);

/* The rest are safe in a signal handler. */

/* False once a program has closed the library, whose functions must then not be called. */
bool python_is_loaded(void);

enum python_role {
    ROLE_OTHER = 1,
    ROLE_INTERPRETER,
    ROLE_MPI4PY,
    ROLE_FOREIGN_CALLS, /* ctypes, cffi, and the libffi that they call through. */
};

enum python_role python_role_of(uint64_t code);

static inline bool python_is_loop(uint64_t code) {
    return code - python.loop_code < python.loop_bytes;
}

static inline bool python_is_binding(uint64_t code) {
    enum python_role role = python_role_of(code);
    return role == ROLE_MPI4PY || role == ROLE_FOREIGN_CALLS;
}

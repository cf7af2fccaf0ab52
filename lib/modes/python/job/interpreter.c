#include "modes/python/job/interpreter.h"

#include "job/core/modules.h"
#include "os/loaded.h"
#include "os/program_file.h"
#include "os/tasks.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>

#define LOOP_SYMBOL "_PyEval_EvalFrameDefault"
#define FREE_THREADED_SYMBOL "_Py_DecRefShared"

struct python_interpreter python;

/* Whether the program's own file is Python's, and not one that embeds it. */
static bool program_is_python;

static bool program_has_pythons_name(void) {
    char path[PATH_MAX];
    return realpath(program_file_link(), path) && has_prefix(basename(path), "python");
}

/* A program that uses one of a library's variables may hold the only copy that counts. */
static uintptr_t variable_address(const char *name) {
    struct dl_phdr_info object;
    return loaded_find_definer(name, &object) ? (uintptr_t)loaded_symbol(&object, name) : 0;
}

/* glibc does not publish this, so it is looked for in the calling thread. 0 if it is not there. */
static size_t find_thread_id_offset(struct reads *reads) {
    enum { SEARCH_BYTES = 1024 };
    uint8_t thread[SEARCH_BYTES];
    if (!reads_copy(reads, (uintptr_t)pthread_self(), thread, sizeof thread))
        return 0;

    for (size_t offset = 0; offset < sizeof thread; offset += sizeof(pid_t)) {
        if (int_in(thread, offset) == reads->own_thread)
            return offset;
    }
    return 0;
}

static bool find_layout(const struct dl_phdr_info *object, struct error *reason) {
    const char *(*get_version)(void) = loaded_symbol(object, "Py_GetVersion");
    char *rest;
    unsigned major = (unsigned)strtoul(get_version ? get_version() : "", &rest, 10);
    unsigned minor = (unsigned)strtoul(skip_prefix(rest, "."), NULL, 10);

    if (loaded_symbol(object, FREE_THREADED_SYMBOL))
        return error_set(reason, "this Python %u.%u is a free-threaded build", major, minor);

    python.layout = python_layout_of(major, minor);
    return python.layout ||
           error_set(reason, "this is Python %u.%u, and only " PYTHON_VERSIONS " can be read",
                     major, minor);
}

static bool find_symbols(const struct dl_phdr_info *object, struct error *reason) {
    python.loop_address = (uintptr_t)loaded_symbol(object, LOOP_SYMBOL);
    python.loop_bytes = loaded_symbol_entry(object, LOOP_SYMBOL)->st_size;
    python.loop_code = modules_code(python.loop_address);

    python.code_type = variable_address("PyCode_Type");
    python.string_type = variable_address("PyUnicode_Type");
    python.bytes_type = variable_address("PyBytes_Type");

    python.main_interpreter = loaded_symbol(object, "PyInterpreterState_Main");
    python.own_state = loaded_symbol(object, "PyGILState_GetThisThreadState");
    python.is_running = loaded_symbol(object, "Py_IsInitialized");

    bool found = python.code_type && python.string_type && python.bytes_type &&
                 python.main_interpreter && python.own_state && python.is_running;
    if (!found)
        return error_set(reason, "this Python does not export its usual symbols");
    return JOURNAL_CODE_MODULE(python.loop_code) ||
           error_set(reason, "there are too many libraries");
}

enum python_search python_find(struct error *reason) {
    struct dl_phdr_info object;
    if (!loaded_find_definer(LOOP_SYMBOL, &object))
        return PYTHON_ABSENT;
    if (!find_layout(&object, reason) || !find_symbols(&object, reason))
        return PYTHON_UNREADABLE;

    struct reads reads;
    reads_begin(&reads, thread_id());
    if (!reads_word(&reads, python.code_type + OBJECT_TYPE)) {
        error_format(reason, "process_vm_readv fails: %s", strerror(errno));
        return PYTHON_UNREADABLE;
    }

    python.thread_id_offset = find_thread_id_offset(&reads);
    program_is_python = program_has_pythons_name();
    return PYTHON_FOUND;
}

bool python_is_loaded(void) {
    return modules_came_with_program(python.loop_code) ||
           modules_code(python.loop_address) == python.loop_code;
}

static enum python_role find_role(const char *path) {
    static const char *const foreign_callers[] = {"libffi", "_ctypes.", "_cffi_backend."};
    const char *name = basename(path);

    if (*path ? has_prefix(name, "libpython") : program_is_python)
        return ROLE_INTERPRETER;
    if (has_prefix(name, "MPI.") && strstr(path, "mpi4py/MPI."))
        return ROLE_MPI4PY;

    for (size_t i = 0; i < COUNT_OF(foreign_callers); i++) {
        if (has_prefix(name, foreign_callers[i]))
            return ROLE_FOREIGN_CALLS;
    }

    /* Which of the standard library's modules have files of their own differs between builds.
     * The path of a library that one of them links may lead through their folder. */
    return strstr(path, "/lib-dynload/") && !has_prefix(name, "lib") ? ROLE_INTERPRETER
                                                                     : ROLE_OTHER;
}

enum python_role python_role_of(uint64_t code) {
    static uint8_t roles[JOURNAL_SCRIPT_MODULE]; /* By module; 0 until it is asked for. */
    uint32_t module = JOURNAL_CODE_MODULE(code);
    if (!module || module >= COUNT_OF(roles))
        return ROLE_OTHER;

    if (!SHARED_LOAD(roles[module]))
        SHARED_STORE(roles[module], (uint8_t)find_role(modules_path(code)));
    return SHARED_LOAD(roles[module]);
}

#include "job/mpi/tool_calls.h"

#include "base/array.h"
#include "base/text.h"
#include "job/core/thread.h"
#include "job/mpi/imports.h"
#include "job/mpi/objects.h"
#include "job/mpi/routes.h"
#include "os/loaded.h"
#include "os/unwind.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

enum { FRAME_LIMIT = 16, NAME_BYTES = 96 };

struct wrapper {
    uintptr_t start, end;
    enum mpi_function function;
};

/* Never changed or freed once it is in the list. */
struct tool {
    const void *headers; /* Tells the object from others. */
    uintptr_t code_start, code_end;
    bool is_executable;
    ARRAY(struct wrapper) wrappers; /* Sorted by address. */
    bool wraps[FUNCTION_COUNT];
    struct tool *next;
};

static struct tool *tools;
static bool executable_wraps[FUNCTION_COUNT];

/* Tools often start MPI in one way, whichever the program asked for. */
static enum mpi_function merge_inits(enum mpi_function function) {
    return function == FUNCTION_Init_thread ? FUNCTION_Init : function;
}

static void add_wrapper(struct tool *tool, const struct dl_phdr_info *object,
                        enum mpi_function function, const char *name) {
    const ElfW(Sym) *symbol = loaded_symbol_entry(object, name);
    struct wrapper *wrapper = symbol ? ARRAY_ADD(tool->wrappers) : NULL;
    if (!wrapper)
        return;

    wrapper->start = object->dlpi_addr + symbol->st_value;
    wrapper->end = wrapper->start + symbol->st_size;
    wrapper->function = merge_inits(function);
    tool->wraps[wrapper->function] = true;
}

/* Under each name that a Fortran compiler may use. */
static void add_fortran_wrappers(struct tool *tool, const struct dl_phdr_info *object,
                                 enum mpi_function function) {
    static const char *const suffixes[] = {"", "_", "__", "_f08_", "_f08ts_"};
    char lower[NAME_BYTES] = "", upper[NAME_BYTES] = "", name[2 * NAME_BYTES];
    for (size_t i = 0; function_names[function][i] && i + 1 < NAME_BYTES; i++) {
        lower[i] = (char)tolower_l(function_names[function][i], text_locale());
        upper[i] = (char)toupper_l(function_names[function][i], text_locale());
    }

    add_wrapper(tool, object, function, upper);
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        snprintf(name, sizeof name, "%s%s", lower, suffixes[i]);
        add_wrapper(tool, object, function, name);
    }
}

static int compare_wrappers(const void *left, const void *right) {
    return COMPARE(((const struct wrapper *)left)->start, ((const struct wrapper *)right)->start);
}

/* NULL if the object has no such wrapper. A library's C wrappers do not count: we call those. */
static const struct tool *add_tool(const struct dl_phdr_info *object) {
    struct tool *tool = calloc(1, sizeof *tool);
    if (!tool)
        return NULL;

    tool->headers = object->dlpi_phdr;
    tool->is_executable = objects_is_executable(object);
    for (int i = 0; i < FUNCTION_COUNT; i++) {
        add_fortran_wrappers(tool, object, i);
        if (tool->is_executable)
            add_wrapper(tool, object, i, function_names[i]);
    }
    if (!tool->wrappers.count) {
        free(tool);
        return NULL;
    }

    ARRAY_SORT(tool->wrappers, compare_wrappers);
    const ElfW(Phdr) *code = loaded_segment(object, PT_LOAD, (void *)tool->wrappers.items[0].start);
    tool->code_start = code ? object->dlpi_addr + code->p_vaddr : 0;
    tool->code_end = code ? tool->code_start + code->p_memsz : 0;

    tool->next = tools;
    PUBLISH(tools, tool);
    return tool;
}

static bool is_profiling_name(const struct dl_phdr_info *object, const char *name, void **slot,
                              const void *context) {
    (void)object, (void)slot, (void)context;
    return has_prefix(name, "PMPI_");
}

static bool redirect_import(const struct dl_phdr_info *object, const char *name, void **slot,
                            const void *context) {
    const struct tool *tool = context;
    enum mpi_function function = *name == 'P' ? function_named(name + 1) : FUNCTION_COUNT;
    if (function == FUNCTION_COUNT || !tool->wraps[merge_inits(function)] ||
        !route_ends[ROUTE_BINDING][function])
        return false;

    if (tool->is_executable)
        SHARED_STORE(executable_wraps[function], true);
    imports_redirect(object, slot, entry_tool_detours[function],
                     route_ends[ROUTE_BINDING][function]);
    return false;
}

static bool holds(const struct tool *tool, uintptr_t address) {
    return address >= tool->code_start && address < tool->code_end;
}

static const struct tool *tool_at(uintptr_t address) {
    const struct tool *tool = ACQUIRE(tools);
    while (tool && !holds(tool, address))
        tool = tool->next;
    return tool;
}

/* A tool that defines PMPI_X itself must look up MPI's. */
static bool may_call_own_profiling_names(const struct dl_phdr_info *object) {
    if (!loaded_has_undefined(object, "dlsym") && !loaded_has_undefined(object, "dlvsym"))
        return false;

    for (int i = 0; i < FUNCTION_COUNT; i++) {
        if (loaded_symbol(object, function_names[i]))
            return true;
    }

    return false;
}

static bool calls_profiling_names(const struct dl_phdr_info *object) {
    return loaded_visit_undefined(object, is_profiling_name, NULL) ||
           (may_call_own_profiling_names(object) &&
            loaded_visit_imports(object, is_profiling_name, NULL));
}

void tool_calls_redirect(const struct dl_phdr_info *object) {
    bool is_mpi = loaded_segment(object, PT_LOAD, (const void *)library_own[FUNCTION_Init]);
    if (is_mpi || objects_is_ranktap(object) || !calls_profiling_names(object))
        return;

    const struct tool *tool = tools;
    while (tool && tool->headers != object->dlpi_phdr)
        tool = tool->next;

    if (!tool)
        tool = add_tool(object);
    if (tool)
        loaded_visit_imports(object, redirect_import, tool);
}

static int compare_to_wrapper(const void *key, const void *item) {
    const struct wrapper *wrapper = item;
    uintptr_t address = *(const uintptr_t *)key;
    return (address >= wrapper->end) - (address < wrapper->start);
}

static const struct wrapper *wrapper_at(const struct tool *tool, uintptr_t address) {
    return bsearch(&address, tool->wrappers.items, tool->wrappers.count,
                   sizeof *tool->wrappers.items, compare_to_wrapper);
}

/* A wrapper that ends in a jump leaves no frame, but its caller's instruction still names it. */
static const struct wrapper *wrapper_of_frame(const struct tool *tool, uintptr_t return_address) {
    const struct wrapper *called = wrapper_at(tool, cpu_direct_callee(return_address));
    return called ? called : wrapper_at(tool, return_address - 1);
}

/* The innermost wrapper among the tool's frames above `stack`, or NULL. */
static const struct wrapper *find_open_wrapper(const struct tool *tool, const void *stack) {
    struct unwind walk;
    unwind_from_here(&walk);

    for (int frames = 0; frames < FRAME_LIMIT && unwind_step(&walk); frames++) {
        if (walk.registers[UNWIND_SP] < (uintptr_t)stack)
            continue;
        if (!holds(tool, unwind_address(&walk)))
            return NULL;

        const struct wrapper *wrapper = wrapper_of_frame(tool, walk.registers[UNWIND_PC]);
        if (wrapper)
            return wrapper;
    }

    return NULL;
}

/* Whether this thread's innermost frame is a call of the function. */
static bool is_being_recorded(enum mpi_function function) {
    const struct ranktap_thread *thread = thread_locals.thread;
    return thread->tree.current && thread->tree.current == thread->recent[function].node;
}

static bool is_programs_call(enum mpi_function function, uintptr_t return_address,
                             const void *stack) {
    const struct tool *tool = tool_at(return_address - 1);

    /* The wrapper has jumped here. The only ones that can are the executable's C wrappers: those
     * for Fortran must still store the result. */
    if (!tool)
        return SHARED_LOAD(executable_wraps[function]);

    /* We called the library's C wrapper. This only saves the walk, which takes a microsecond. */
    if (!tool->is_executable && is_being_recorded(function))
        return false;

    const struct wrapper *wrapper = wrapper_of_frame(tool, return_address);
    if (!wrapper)
        wrapper = find_open_wrapper(tool, stack);
    if (wrapper)
        return wrapper->function == merge_inits(function);

    /* Inside the executable, a wrapper may have been inlined into the program. */
    return tool->is_executable;
}

any_function tool_calls_choose_target(enum mpi_function function, const void *caller,
                                      const void *stack) {
    int saved_errno = errno;
    bool counts = is_programs_call(function, (uintptr_t)caller, stack);
    errno = saved_errno;

    return counts ? route_binding_entry(function) : route_ends[ROUTE_BINDING][function];
}

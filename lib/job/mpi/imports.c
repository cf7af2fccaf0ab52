#include "job/mpi/imports.h"

#include "job/core/modules.h"
#include "job/mpi/library.h"
#include "job/mpi/objects.h"
#include "job/mpi/routes.h"
#include "os/loaded.h"

#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

struct origin_search {
    const void *address;
    const char *function;
    enum call_origin origin;
};

static int find_origin(struct dl_phdr_info *object, size_t size, void *context) {
    struct origin_search *search = context;
    const char *name = basename(object->dlpi_name);
    (void)size;

    if (!loaded_segment(object, PT_LOAD, search->address))
        return 0;

    bool holds_mpi = loaded_segment(object, PT_LOAD, (const void *)library_own[FUNCTION_Init]);
    bool is_tool = !objects_is_executable(object) && loaded_symbol(object, search->function);
    if (holds_mpi && loaded_segment(object, PT_LOAD, entry_points))
        search->origin = ORIGIN_EITHER;
    else if ((holds_mpi || is_tool || starts_with(name, "mca_") || starts_with(name, "libmca_")) &&
             loaded_imports(object, search->function))
        search->origin = ORIGIN_MPI;

    return 1;
}

enum call_origin imports_origin(const void *address, const char *function) {
    struct origin_search search = {address, function, ORIGIN_PROGRAM};
    dl_iterate_phdr(find_origin, &search);
    return search.origin;
}

static int imports_init(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size, (void)context;
    return !loaded_segment(object, PT_LOAD, entry_points) &&
           (loaded_imports(object, "MPI_Init") || loaded_imports(object, "MPI_Init_thread"));
}

bool mpi_init_expected(void) {
    return library_find(false) != LIBRARY_ABSENT || dl_iterate_phdr(imports_init, NULL);
}

/* FUNCTION_COUNT if it is none of ours. */
static int function_named(const char *name) {
    int function = starts_with(name, "MPI_") ? 0 : FUNCTION_COUNT;
    while (function < FUNCTION_COUNT && strcmp(name, function_names[function]) != 0)
        function++;
    return function;
}

static int holds_ranktap(struct dl_phdr_info *object, size_t size, void *address) {
    (void)size;
    return loaded_segment(object, PT_LOAD, address) && objects_is_ranktap(object);
}

/* Whether the import still leads where the loader puts it, and not to the wrapper of a tool that
 * patches imports too. Until its first use it leads into the object itself. A copy of ranktap in
 * the executable takes over from a preloaded one. */
static bool is_ours_to_take(const struct dl_phdr_info *object, void *target, any_function end) {
    return target == (void *)end || loaded_segment(object, PT_LOAD, target) ||
           dl_iterate_phdr(holds_ranktap, target);
}

static void redirect(const struct dl_phdr_info *object, void **slot, any_function entry,
                     any_function end) {
    void *target = SHARED_LOAD(*slot);
    if (!target || target == (void *)entry || (end && !is_ours_to_take(object, target, end)))
        return;

    uintptr_t page_bytes = (uintptr_t)sysconf(_SC_PAGESIZE);
    char *page = (char *)slot - (uintptr_t)slot % page_bytes;
    /* The loader protects the whole pages of this segment. */
    bool protected = loaded_segment(object, PT_GNU_RELRO, page + page_bytes - 1);
    if (!(loaded_segment(object, PT_LOAD, slot)->p_flags & PF_W) ||
        (protected && mprotect(page, page_bytes, PROT_READ | PROT_WRITE) != 0))
        return;

    SHARED_STORE(*slot, (void *)entry);
    if (protected)
        mprotect(page, page_bytes, PROT_READ);
}

/* The bindings call PMPI_X for the program's MPI_X, having converted the arguments to C's. Pointing
 * those imports at our entries counts each call once, with no Fortran wrappers. */
static bool redirect_binding(const struct dl_phdr_info *object, const char *name, void **slot,
                             const void *context) {
    (void)context;
    int function = *name == 'P' ? function_named(name + 1) : FUNCTION_COUNT;
    if (function == FUNCTION_COUNT)
        return false;

    bool has_switch = library_next[function] == entry_switches[function];
    redirect(object, slot, has_switch ? entry_binding_detours[function] : entry_points[function],
             route_ends[ROUTE_BINDING][function]);
    return false;
}

/* A tool ahead of us calls PMPI_X, so its callers are pointed at us, and we call the tool. */
static bool overtake_tool(const struct dl_phdr_info *object, const char *name, void **slot,
                          const void *context) {
    (void)context;
    int function = function_named(name);
    if (function < FUNCTION_COUNT && route_ends[ROUTE_AHEAD][function] &&
        library_next[function] == entry_switches[function] && !loaded_symbol(object, name))
        redirect(object, slot, entry_ahead_detours[function], route_ends[ROUTE_AHEAD][function]);
    return false;
}

static int redirect_object(struct dl_phdr_info *object, size_t size, void *overtakes) {
    (void)size;
    if (modules_names_fortran_binding(object->dlpi_name))
        loaded_visit_imports(object, redirect_binding, NULL);
    if (*(const bool *)overtakes)
        loaded_visit_imports(object, overtake_tool, NULL);
    return 0;
}

void redirect_fortran_imports(void) {
    if (library_find(false) == LIBRARY_ABSENT)
        return;

    bool overtakes = false;
    for (int i = 0; i < FUNCTION_COUNT; i++)
        overtakes |= route_ends[ROUTE_AHEAD][i] != NULL;
    dl_iterate_phdr(redirect_object, &overtakes);
}

struct replacing {
    const char *function;
    any_function replacement;
    bool done;
};

static bool replace_import(const struct dl_phdr_info *object, const char *name, void **slot,
                           const void *context) {
    const struct replacing *replacing = context;
    if (strcmp(name, replacing->function) == 0)
        redirect(object, slot, replacing->replacement, NULL);
    return false;
}

static int replace_in_object(struct dl_phdr_info *object, size_t size, void *context) {
    struct replacing *replacing = context;
    (void)size;
    if (!loaded_symbol(object, replacing->function) &&
        loaded_imports(object, replacing->function)) {
        loaded_visit_imports(object, replace_import, replacing);
        replacing->done = true;
    }

    return 0;
}

bool imports_replace(const char *function, void (*replacement)(void)) {
    struct replacing replacing = {function, replacement, false};
    dl_iterate_phdr(replace_in_object, &replacing);
    return replacing.done;
}

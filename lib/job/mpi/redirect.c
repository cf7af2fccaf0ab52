#include "job/mpi/redirect.h"

#include "job/core/modules.h"
#include "job/mpi/imports.h"
#include "job/mpi/library.h"
#include "job/mpi/objects.h"
#include "job/mpi/routes.h"
#include "job/mpi/tool_calls.h"
#include "os/loaded.h"

/* The bindings call PMPI_X for the program's MPI_X, having converted the arguments to C's. Pointing
 * those imports at our entries counts each call once, with no Fortran wrappers. */
static bool redirect_binding_import(const struct dl_phdr_info *object, const char *name,
                                    void **slot, const void *context) {
    (void)context;
    enum mpi_function function = *name == 'P' ? function_named(name + 1) : FUNCTION_COUNT;

    if (function != FUNCTION_COUNT)
        imports_redirect(object, slot, route_binding_entry(function),
                         route_ends[ROUTE_BINDING][function]);
    return false;
}

static int redirect_profiling_imports(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size, (void)context;
    if (modules_names_fortran_binding(object->dlpi_name))
        loaded_visit_imports(object, redirect_binding_import, NULL);
    else
        tool_calls_redirect(object);
    return 0;
}

/* What the loader gives to the function's callers in place of our MPI_X, or NULL. */
static any_function definition_ahead(enum mpi_function function) {
    any_function tool = route_ends[ROUTE_AHEAD][function];
    return tool ? tool : route_mpi_ahead[function];
}

/* Where those callers are sent. Our plain entry goes on to MPI, so only a tool needs a detour. */
static any_function entry_instead(enum mpi_function function) {
    return route_ends[ROUTE_AHEAD][function] ? entry_ahead_detours[function]
                                             : entry_points[function];
}

/* Neither MPI nor a tool ahead of us passes calls to us. So their callers are pointed at us, and we
 * call them. */
static bool overtake_import(const struct dl_phdr_info *object, const char *name, void **slot,
                            const void *context) {
    (void)context;
    enum mpi_function function = function_named(name);
    any_function wrapper = function == FUNCTION_COUNT ? NULL : definition_ahead(function);
    if (!wrapper)
        return false;

    /* A tool's calls to its own wrappers stay as they are. Binding them now keeps a lazy look-up
     * from finding the detour. */
    bool is_a_tool = loaded_symbol(object, name);
    imports_redirect(object, slot, is_a_tool ? wrapper : entry_instead(function), wrapper);
    return false;
}

static int overtake_imports(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size, (void)context;
    loaded_visit_imports(object, overtake_import, NULL);
    return 0;
}

/* Libraries that are loaded later, as Python's modules are, must find our detour too. */
static void overtake_exports(void) {
    for (int i = 0; i < FUNCTION_COUNT; i++) {
        struct dl_phdr_info first;
        void *wrapper = (void *)definition_ahead(i);

        if (wrapper && loaded_find_definer(function_names[i], &first) &&
            loaded_symbol(&first, function_names[i]) == wrapper)
            imports_redirect_export(&first, function_names[i], entry_instead(i));
    }
}

static bool has_any_ahead(void) {
    for (int i = 0; i < FUNCTION_COUNT; i++) {
        if (definition_ahead(i))
            return true;
    }

    return false;
}

void redirect_fortran_imports(void) {
    if (library_find(false) == LIBRARY_ABSENT)
        routes_find_ahead_early();
    else
        dl_iterate_phdr(redirect_profiling_imports, NULL);

    if (has_any_ahead()) {
        dl_iterate_phdr(overtake_imports, NULL);
        overtake_exports();
    }
}

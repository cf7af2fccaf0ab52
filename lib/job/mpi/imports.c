#include "job/mpi/imports.h"

#include "base/text.h"
#include "job/mpi/library.h"
#include "job/mpi/objects.h"
#include "os/divert.h"
#include "os/loaded.h"

#include <link.h>
#include <string.h>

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
    bool is_mpi_plugin = has_prefix(name, "mca_") || has_prefix(name, "libmca_");

    if (holds_mpi && objects_is_this_copy(object))
        search->origin = ORIGIN_EITHER;
    else if ((holds_mpi || is_tool || is_mpi_plugin) && loaded_imports(object, search->function))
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
    return !objects_is_this_copy(object) &&
           (loaded_imports(object, "MPI_Init") || loaded_imports(object, "MPI_Init_thread"));
}

bool mpi_init_expected(void) {
    return library_find(false) != LIBRARY_ABSENT || dl_iterate_phdr(imports_init, NULL);
}

static int holds_ranktap(struct dl_phdr_info *object, size_t size, void *address) {
    (void)size;
    return loaded_segment(object, PT_LOAD, address) && objects_is_ranktap(object);
}

/* Whether the import still leads where the loader puts it, and not to the wrapper of a tool that
 * patches imports too. Until its first use it leads into the object itself. A copy of ranktap in
 * the executable takes over from a preloaded one. */
static bool is_unpatched(const struct dl_phdr_info *object, void *target, any_function expected) {
    return target == (void *)expected || loaded_segment(object, PT_LOAD, target) ||
           dl_iterate_phdr(holds_ranktap, target);
}

void imports_redirect(const struct dl_phdr_info *object, void **slot, any_function to,
                      any_function expected) {
    void *target = SHARED_LOAD(*slot);
    if (!target || target == (void *)to || (expected && !is_unpatched(object, target, expected)))
        return;

    /* A slot among the code is part of an instruction. */
    if (loaded_segment(object, PT_LOAD, slot)->p_flags & PF_W)
        divert_word(object, (uintptr_t *)slot, (uintptr_t)to);
}

void imports_redirect_export(const struct dl_phdr_info *object, const char *name, any_function to) {
    const ElfW(Sym) *symbol = loaded_symbol_entry(object, name);
    if (symbol)
        divert_word(object, (uintptr_t *)&symbol->st_value, (uintptr_t)to - object->dlpi_addr);
}

struct replacing {
    const char *function;
    any_function replacement;
    bool found;
};

static bool replace_import(const struct dl_phdr_info *object, const char *name, void **slot,
                           const void *context) {
    const struct replacing *replacing = context;
    if (strcmp(name, replacing->function) == 0)
        imports_redirect(object, slot, replacing->replacement, NULL);
    return false;
}

static int replace_in_object(struct dl_phdr_info *object, size_t size, void *context) {
    struct replacing *replacing = context;
    (void)size;
    if (!loaded_symbol(object, replacing->function) &&
        loaded_imports(object, replacing->function)) {
        loaded_visit_imports(object, replace_import, replacing);
        replacing->found = true;
    }

    return 0;
}

bool imports_replace(const char *function, void (*replacement)(void)) {
    struct replacing replacing = {function, replacement, false};
    dl_iterate_phdr(replace_in_object, &replacing);
    return replacing.found;
}

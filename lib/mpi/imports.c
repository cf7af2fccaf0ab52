#include "mpi/imports.h"

#include "base/loaded.h"
#include "mpi/library.h"
#include "runtime/job.h"
#include "runtime/modules.h"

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
    if (holds_mpi && loaded_segment(object, PT_LOAD, entry_points))
        search->origin = ORIGIN_EITHER;
    else if ((holds_mpi || starts_with(name, "mca_") || starts_with(name, "libmca_")) &&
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

bool job_mpi_is_in_sight(void) {
    return library_find(false) != LIBRARY_ABSENT || dl_iterate_phdr(imports_init, NULL);
}

/* The bindings call PMPI_X for the program's MPI_X, having converted the arguments to C's. Pointing
 * those imports at our entries counts each call once, with no Fortran wrappers. */
static bool redirect(const struct dl_phdr_info *object, const char *name, void **slot,
                     const void *context) {
    (void)context;
    int function = starts_with(name, "PMPI_") ? 0 : FUNCTION_COUNT;
    while (function < FUNCTION_COUNT && strcmp(name + 1, function_names[function]) != 0)
        function++;
    if (function == FUNCTION_COUNT || *slot == (void *)entry_points[function])
        return false;
    uintptr_t page_bytes = (uintptr_t)sysconf(_SC_PAGESIZE);
    char *page = (char *)slot - (uintptr_t)slot % page_bytes;
    /* The loader protects the whole pages of this segment. */
    bool protected = loaded_segment(object, PT_GNU_RELRO, page + page_bytes - 1);
    if (!(loaded_segment(object, PT_LOAD, slot)->p_flags & PF_W) ||
        (protected && mprotect(page, page_bytes, PROT_READ | PROT_WRITE) != 0))
        return false;
    SHARED_STORE(*slot, (void *)entry_points[function]);
    if (protected)
        mprotect(page, page_bytes, PROT_READ);
    return false;
}

static int redirect_binding(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size;
    if (modules_names_fortran_binding(object->dlpi_name))
        loaded_visit_imports(object, redirect, context);
    return 0;
}

void job_catch_fortran(void) { dl_iterate_phdr(redirect_binding, NULL); }

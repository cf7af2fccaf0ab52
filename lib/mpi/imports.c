#include "mpi/imports.h"

#include "mpi/library.h"
#include "runtime/job.h"
#include "runtime/modules.h"

#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Returns true to stop. `slot` is where the loader stores the symbol's address. */
typedef bool import_visit(const struct dl_phdr_info *object, const char *name, any_function *slot,
                          const void *context);

static char *address_in(const struct dl_phdr_info *object, uintptr_t offset) {
    return (char *)(object->dlpi_addr + offset);
}

static const ElfW(Phdr) *
    find_segment(const struct dl_phdr_info *object, uint32_t type, const void *address) {
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == type &&
            (!address || (uintptr_t)address - (uintptr_t)address_in(object, segment->p_vaddr) <
                             segment->p_memsz))
            return segment;
    }
    return NULL;
}

/* The loader has made most objects' addresses absolute, but not the vDSO's. */
static const void *table_at(const struct dl_phdr_info *object, uintptr_t value) {
    return address_in(object, value >= object->dlpi_addr ? value - object->dlpi_addr : value);
}

static bool for_imports(const struct dl_phdr_info *object, import_visit *visit,
                        const void *context) {
    const ElfW(Phdr) *segment = find_segment(object, PT_DYNAMIC, NULL);
    uintptr_t tags[DT_NUM] = {0};
    for (const ElfW(Dyn) *tag = segment ? (const void *)address_in(object, segment->p_vaddr) : NULL;
         tag && tag->d_tag != DT_NULL; tag++) {
        if (tag->d_tag > 0 && tag->d_tag < DT_NUM)
            tags[tag->d_tag] = tag->d_un.d_val;
    }
    const ElfW(Sym) *symbols = table_at(object, tags[DT_SYMTAB]);
    const char *names = table_at(object, tags[DT_STRTAB]);
    const uintptr_t tables[][2] = {
        {tags[DT_JMPREL], tags[DT_PLTREL] == DT_RELA ? tags[DT_PLTRELSZ] : 0},
        {tags[DT_RELA], tags[DT_RELASZ]}};
    for (size_t table = 0; table < COUNT_OF(tables); table++) {
        const ElfW(Rela) *relocations = table_at(object, tables[table][0]);
        for (size_t i = 0; i < tables[table][1] / sizeof *relocations; i++) {
            size_t symbol = ELF64_R_SYM(relocations[i].r_info);
            if (symbol && !relocations[i].r_addend &&
                visit(object, names + symbols[symbol].st_name,
                      (any_function *)address_in(object, relocations[i].r_offset), context))
                return true;
        }
    }
    return false;
}

static bool is_named(const struct dl_phdr_info *object, const char *name, any_function *slot,
                     const void *wanted) {
    (void)object, (void)slot;
    return strcmp(name, wanted) == 0;
}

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
    if (!find_segment(object, PT_LOAD, search->address))
        return 0;
    bool holds_mpi = find_segment(object, PT_LOAD, (const void *)library_own[FUNCTION_Init]);
    if (holds_mpi && find_segment(object, PT_LOAD, entry_points))
        search->origin = ORIGIN_EITHER;
    else if ((holds_mpi || starts_with(name, "mca_") || starts_with(name, "libmca_")) &&
             for_imports(object, is_named, search->function))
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
    return !find_segment(object, PT_LOAD, entry_points) &&
           (for_imports(object, is_named, "MPI_Init") ||
            for_imports(object, is_named, "MPI_Init_thread"));
}

bool job_mpi_is_in_sight(void) {
    return library_find(false) != LIBRARY_ABSENT || dl_iterate_phdr(imports_init, NULL);
}

/* The bindings call PMPI_X for the program's MPI_X, having converted the arguments to C's. Pointing
 * those imports at our entries counts each call once, with no Fortran wrappers. */
static bool redirect(const struct dl_phdr_info *object, const char *name, any_function *slot,
                     const void *context) {
    (void)context;
    int function = starts_with(name, "PMPI_") ? 0 : FUNCTION_COUNT;
    while (function < FUNCTION_COUNT && strcmp(name + 1, function_names[function]) != 0)
        function++;
    if (function == FUNCTION_COUNT || *slot == entry_points[function])
        return false;
    uintptr_t page_bytes = (uintptr_t)sysconf(_SC_PAGESIZE);
    char *page = (char *)slot - (uintptr_t)slot % page_bytes;
    /* The loader protects the whole pages of this segment. */
    bool protected = find_segment(object, PT_GNU_RELRO, page + page_bytes - 1);
    if (!(find_segment(object, PT_LOAD, slot)->p_flags & PF_W) ||
        (protected && mprotect(page, page_bytes, PROT_READ | PROT_WRITE) != 0))
        return false;
    SHARED_STORE(*slot, entry_points[function]);
    if (protected)
        mprotect(page, page_bytes, PROT_READ);
    return false;
}

static int redirect_binding(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size;
    if (modules_names_fortran_binding(object->dlpi_name))
        for_imports(object, redirect, context);
    return 0;
}

void job_catch_fortran(void) { dl_iterate_phdr(redirect_binding, NULL); }

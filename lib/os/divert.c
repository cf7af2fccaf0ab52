#include "os/divert.h"

#include "base/compiler.h"
#include "base/text.h"
#include "os/loaded.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct search {
    const struct diversion *diversions;
    size_t count, found;
    bool is_found[DIVERSION_LIMIT];
};

void divert_word(const struct dl_phdr_info *object, uintptr_t *place, uintptr_t value) {
    uintptr_t page_bytes = (uintptr_t)sysconf(_SC_PAGESIZE);
    char *page = (char *)place - (uintptr_t)place % page_bytes;
    uint32_t flags = loaded_segment(object, PT_LOAD, place)->p_flags;
    int protection = PROT_READ | (flags & PF_X ? PROT_EXEC : 0);

    /* Of PT_GNU_RELRO, the loader protects only the whole pages. */
    bool is_protected =
        !(flags & PF_W) || loaded_segment(object, PT_GNU_RELRO, page + page_bytes - 1);
    if (is_protected && mprotect(page, page_bytes, protection | PROT_WRITE) != 0)
        return;

    SHARED_STORE(*place, value);
    if (is_protected)
        mprotect(page, page_bytes, protection);
}

/* libc itself, or a sanitizer or tool that stands in front of it. Any other library may have a
 * `truncate` or an `access` of its own, with other parameters. */
static bool serves_as_libc(const struct dl_phdr_info *object) {
    if (!loaded_symbol(object, "write") || !loaded_symbol(object, "read"))
        return false;
    return loaded_symbol(object, "__errno_location") || loaded_imports(object, "dlsym") ||
           loaded_imports(object, "dlvsym");
}

/* Changes the first definitions, so that the loader's later look-ups find the wrappers. */
static int divert_exports(struct dl_phdr_info *object, size_t size, void *context) {
    struct search *search = context;
    (void)size;
    if (!serves_as_libc(object))
        return 0;

    for (size_t i = 0; i < search->count; i++) {
        const struct diversion *diversion = &search->diversions[i];
        const ElfW(Sym) *symbol = loaded_symbol_entry(object, diversion->name);
        if (search->is_found[i] || !symbol || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC)
            continue;

        PUBLISH(*diversion->next, (void *)(object->dlpi_addr + symbol->st_value));
        divert_word(object, (uintptr_t *)&symbol->st_value,
                    (uintptr_t)diversion->wrapper - object->dlpi_addr);
        search->is_found[i] = true;
        search->found++;
    }

    return 0;
}

static const struct diversion *find_diversion(const struct search *search, const char *name) {
    if (name[0] == '_' && name[1] == 'Z') /* Most imports of a large program are C++'s. */
        return NULL;

    for (size_t i = 0; i < search->count; i++) {
        const struct diversion *diversion = &search->diversions[i];
        if (*name == *diversion->name && search->is_found[i] && strcmp(name, diversion->name) == 0)
            return diversion;
    }

    return NULL;
}

/* A slot among the code is part of an instruction. */
static bool is_data(const struct dl_phdr_info *object, void **slot) {
    return loaded_segment(object, PT_LOAD, slot)->p_flags & PF_W;
}

/* An import that is not bound yet will find the wrapper. One that leads elsewhere is a tool's. */
static bool divert_import(const struct dl_phdr_info *object, const char *name, void **slot,
                          const void *search) {
    const struct diversion *diversion = find_diversion(search, name);
    if (diversion && SHARED_LOAD(*slot) == *diversion->next && is_data(object, slot))
        divert_word(object, (uintptr_t *)slot, (uintptr_t)diversion->wrapper);
    return false;
}

/* A tool may serve one function through another, and that call must not be seen twice. Until its
 * first use, an import leads into the object itself. */
static bool bind_past_wrapper(const struct dl_phdr_info *object, const char *name, void **slot,
                              const void *search) {
    const struct diversion *diversion = find_diversion(search, name);
    if (diversion && loaded_segment(object, PT_LOAD, SHARED_LOAD(*slot)) && is_data(object, slot))
        divert_word(object, (uintptr_t *)slot, (uintptr_t)*diversion->next);
    return false;
}

static bool is_ranktap(const struct dl_phdr_info *object) {
    return has_prefix(basename(object->dlpi_name), "libranktap.so");
}

/* The loader may have bound a library's calls of its own copy of a function to libc's. */
static bool defines_any(const struct dl_phdr_info *object, const struct search *search) {
    for (size_t i = 0; i < search->count; i++) {
        if (loaded_symbol(object, search->diversions[i].name))
            return true;
    }

    return false;
}

static int divert_imports(struct dl_phdr_info *object, size_t size, void *search) {
    bool is_library = *object->dlpi_name != '\0';
    (void)size;

    if (is_library && serves_as_libc(object))
        loaded_visit_imports(object, bind_past_wrapper, search);
    else if (is_library && is_ranktap(object))
        return 0;
    else if (defines_any(object, search))
        loaded_visit_imports(object, divert_import, search);
    else
        loaded_visit_undefined(object, divert_import, search);
    return 0;
}

size_t divert_libc(const struct diversion *diversions, size_t count) {
    struct search search = {.diversions = diversions, .count = count};
    dl_iterate_phdr(divert_exports, &search);
    dl_iterate_phdr(divert_imports, &search);
    return search.found;
}

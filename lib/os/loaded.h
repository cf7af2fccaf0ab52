/* What the program and its libraries define and import, read from their ELF tables in memory.
 *
 * Unlike dlopen and dlsym, nothing here waits for a library's constructor, runs one, or sets
 * dlerror. It also sees libraries that were opened with RTLD_LOCAL. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

/* The object's first segment of this type; with an `address`, the one that holds it. Or NULL. */
const ElfW(Phdr) *
    loaded_segment(const struct dl_phdr_info *object, uint32_t type, const void *address);

/* The address of a function or variable that the object itself exports, or NULL. */
void *loaded_symbol(const struct dl_phdr_info *object, const char *name);
/* Its entry in the object's symbol table, or NULL. */
const ElfW(Sym) * loaded_symbol_entry(const struct dl_phdr_info *object, const char *name);
/* Finds the first object, in the order of loading, that exports `name`. */
bool loaded_find_definer(const char *name, struct dl_phdr_info *found);
/* Finds the object that holds an address. */
bool loaded_find_holder(const void *address, struct dl_phdr_info *found);
/* The first definition in an object that was loaded after the one that holds `after`, or NULL. */
void *loaded_next_symbol(const char *name, const void *after);

/* Returns true to stop. `slot` is where the loader stores the symbol's address. */
typedef bool loaded_import_visit(const struct dl_phdr_info *object, const char *name, void **slot,
                                 const void *context);
/* Returns whether `visit` stopped it. */
bool loaded_visit_imports(const struct dl_phdr_info *object, loaded_import_visit *visit,
                          const void *context);
/* The same for only the names that the object does not define itself. In a large C++ library that
 * is many times quicker. */
bool loaded_visit_undefined(const struct dl_phdr_info *object, loaded_import_visit *visit,
                            const void *context);
/* Whether only calls use the slot, and read it each time. Any other may be a variable. */
bool loaded_is_call_slot(const struct dl_phdr_info *object, void **slot);
bool loaded_has_undefined(const struct dl_phdr_info *object, const char *name);
bool loaded_imports(const struct dl_phdr_info *object, const char *name);
/* Whether any object imports a name that begins so. */
bool loaded_any_imports(const char *prefix);

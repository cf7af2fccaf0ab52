#include "os/loaded.h"

#include "base/text.h"

#include <string.h>

/* The entries of an object's dynamic section. */
struct tables {
    uintptr_t tags[DT_NUM];
    uintptr_t gnu_hash;
    const ElfW(Sym) * symbols;
    const char *names;
};

static char *address_in(const struct dl_phdr_info *object, uintptr_t offset) {
    return (char *)(object->dlpi_addr + offset);
}

const ElfW(Phdr) *
    loaded_segment(const struct dl_phdr_info *object, uint32_t type, const void *address) {
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        uintptr_t distance = (uintptr_t)address - (uintptr_t)address_in(object, segment->p_vaddr);
        if (segment->p_type == type && (!address || distance < segment->p_memsz))
            return segment;
    }

    return NULL;
}

/* The loader has made most objects' addresses absolute, but not the vDSO's. */
static const void *table_at(const struct dl_phdr_info *object, uintptr_t value) {
    return address_in(object, value >= object->dlpi_addr ? value - object->dlpi_addr : value);
}

static struct tables read_tables(const struct dl_phdr_info *object) {
    const ElfW(Phdr) *segment = loaded_segment(object, PT_DYNAMIC, NULL);
    struct tables tables = {0};

    for (const ElfW(Dyn) *tag = segment ? (const void *)address_in(object, segment->p_vaddr) : NULL;
         tag && tag->d_tag != DT_NULL; tag++) {
        if (tag->d_tag > 0 && tag->d_tag < DT_NUM)
            tables.tags[tag->d_tag] = tag->d_un.d_val;
        if (tag->d_tag == DT_GNU_HASH)
            tables.gnu_hash = tag->d_un.d_val;
    }

    tables.symbols = table_at(object, tables.tags[DT_SYMTAB]);
    tables.names = table_at(object, tables.tags[DT_STRTAB]);
    return tables;
}

static bool defines(const struct tables *tables, uint32_t symbol, const char *name) {
    return tables->symbols && tables->symbols[symbol].st_shndx != SHN_UNDEF &&
           strcmp(tables->names + tables->symbols[symbol].st_name, name) == 0;
}

/* The table has four counts, a Bloom filter, buckets, and a hash for each symbol from the first
 * that is listed. A hash's lowest bit ends its bucket. */
static uint32_t search_gnu_hash(const struct tables *tables, const uint32_t *table,
                                const char *name) {
    uint32_t bucket_count = table[0], first_listed = table[1], filter_words = table[2];
    const uint32_t *buckets = (const uint32_t *)((const uintptr_t *)&table[4] + filter_words);
    uint32_t hash = 5381;

    for (const char *at = name; *at; at++)
        hash = hash * 33 + (unsigned char)*at;

    for (uint32_t symbol = bucket_count ? buckets[hash % bucket_count] : 0; symbol; symbol++) {
        if (defines(tables, symbol, name))
            return symbol;
        if (buckets[bucket_count + symbol - first_listed] & 1)
            break;
    }
    return 0;
}

/* The older kind of table is rare, so it only serves to count the symbols. */
static uint32_t search_all(const struct tables *tables, const uint32_t *table, const char *name) {
    for (uint32_t symbol = 1; symbol < table[1]; symbol++) {
        if (defines(tables, symbol, name))
            return symbol;
    }
    return 0;
}

const ElfW(Sym) * loaded_symbol_entry(const struct dl_phdr_info *object, const char *name) {
    struct tables tables = read_tables(object);
    uint32_t symbol = 0;

    if (tables.gnu_hash)
        symbol = search_gnu_hash(&tables, table_at(object, tables.gnu_hash), name);
    else if (tables.tags[DT_HASH])
        symbol = search_all(&tables, table_at(object, tables.tags[DT_HASH]), name);

    return symbol ? &tables.symbols[symbol] : NULL;
}

void *loaded_symbol(const struct dl_phdr_info *object, const char *name) {
    const ElfW(Sym) *symbol = loaded_symbol_entry(object, name);
    return symbol ? address_in(object, symbol->st_value) : NULL;
}

struct search {
    const char *name;    /* That the object must export, */
    const void *address; /* or else what it must hold. */
    const void *after;   /* Objects up to the one that holds this are passed over. */
    struct dl_phdr_info *found;
};

static int check_object(struct dl_phdr_info *object, size_t size, void *context) {
    struct search *search = context;
    (void)size;
    if (search->after) {
        if (loaded_segment(object, PT_LOAD, search->after))
            search->after = NULL;
        return 0;
    }
    if (search->name ? !loaded_symbol(object, search->name)
                     : !loaded_segment(object, PT_LOAD, search->address))
        return 0;

    *search->found = (struct dl_phdr_info){.dlpi_addr = object->dlpi_addr,
                                           .dlpi_name = object->dlpi_name,
                                           .dlpi_phdr = object->dlpi_phdr,
                                           .dlpi_phnum = object->dlpi_phnum};
    return 1;
}

bool loaded_find_definer(const char *name, struct dl_phdr_info *found) {
    return dl_iterate_phdr(check_object, &(struct search){.name = name, .found = found});
}

bool loaded_find_holder(const void *address, struct dl_phdr_info *found) {
    return dl_iterate_phdr(check_object, &(struct search){.address = address, .found = found});
}

void *loaded_next_symbol(const char *name, const void *after) {
    struct dl_phdr_info found;
    struct search search = {.name = name, .after = after, .found = &found};
    return dl_iterate_phdr(check_object, &search) ? loaded_symbol(&found, name) : NULL;
}

/* A library's undefined symbols all come before the first that its hash table lists. An executable
 * also lists those whose addresses it takes. */
static size_t end_of_undefined(const struct dl_phdr_info *object, const struct tables *tables) {
    if (!tables->gnu_hash || !*object->dlpi_name)
        return SIZE_MAX;

    /* GNU ld gives an empty table the first symbol 1. */
    const uint32_t *table = table_at(object, tables->gnu_hash);
    return table[1] > 1 ? table[1] : SIZE_MAX;
}

static bool visit_relocations(const struct dl_phdr_info *object, bool undefined_only,
                              loaded_import_visit *visit, const void *context) {
    struct tables tables = read_tables(object);
    size_t symbol_end = undefined_only ? end_of_undefined(object, &tables) : SIZE_MAX;
    const uintptr_t *tags = tables.tags;
    const uintptr_t lists[][2] = {
        {tags[DT_JMPREL], tags[DT_PLTREL] == DT_RELA ? tags[DT_PLTRELSZ] : 0},
        {tags[DT_RELA], tags[DT_RELASZ]}};

    for (size_t list = 0; list < COUNT_OF(lists); list++) {
        const ElfW(Rela) *relocations = table_at(object, lists[list][0]);
        for (size_t i = 0; i < lists[list][1] / sizeof *relocations; i++) {
            size_t symbol = ELF64_R_SYM(relocations[i].r_info);
            if (symbol && symbol < symbol_end && !relocations[i].r_addend &&
                (!undefined_only || tables.symbols[symbol].st_shndx == SHN_UNDEF) &&
                visit(object, tables.names + tables.symbols[symbol].st_name,
                      (void **)address_in(object, relocations[i].r_offset), context))
                return true;
        }
    }
    return false;
}

bool loaded_visit_imports(const struct dl_phdr_info *object, loaded_import_visit *visit,
                          const void *context) {
    return visit_relocations(object, false, visit, context);
}

bool loaded_visit_undefined(const struct dl_phdr_info *object, loaded_import_visit *visit,
                            const void *context) {
    return visit_relocations(object, true, visit, context);
}

bool loaded_is_call_slot(const struct dl_phdr_info *object, void **slot) {
    struct tables tables = read_tables(object);
    const ElfW(Rela) *relocations = table_at(object, tables.tags[DT_JMPREL]);
    size_t bytes = tables.tags[DT_PLTREL] == DT_RELA ? tables.tags[DT_PLTRELSZ] : 0;

    for (size_t i = 0; i < bytes / sizeof *relocations; i++) {
        if (address_in(object, relocations[i].r_offset) == (char *)slot)
            return true;
    }
    return false;
}

static bool is_named(const struct dl_phdr_info *object, const char *name, void **slot,
                     const void *wanted) {
    (void)object, (void)slot;
    return strcmp(name, wanted) == 0;
}

bool loaded_imports(const struct dl_phdr_info *object, const char *name) {
    return loaded_visit_imports(object, is_named, name);
}

bool loaded_has_undefined(const struct dl_phdr_info *object, const char *name) {
    return loaded_visit_undefined(object, is_named, name);
}

static bool import_has_prefix(const struct dl_phdr_info *object, const char *name, void **slot,
                              const void *prefix) {
    (void)object, (void)slot;
    return has_prefix(name, prefix);
}

static int check_imports(struct dl_phdr_info *object, size_t size, void *prefix) {
    (void)size;

    /* A library that has ranktap linked into it imports our functions from itself. */
    if (loaded_symbol(object, "ranktap_version"))
        return loaded_visit_imports(object, import_has_prefix, prefix);
    return loaded_visit_undefined(object, import_has_prefix, prefix);
}

bool loaded_any_imports(const char *prefix) {
    return dl_iterate_phdr(check_imports, (void *)prefix);
}

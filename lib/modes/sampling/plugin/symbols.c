#include "modes/sampling/symbols.h"

#include "base/array.h"
#include "base/hash.h"
#include "journal/code.h"
#include "modes/sampling/atomics.h"
#include "modes/sampling/symbol_name.h"
#include "os/unwind_tables.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NESTING_LIMIT = 64 };

struct code_range {
    Dwarf_Addr start, end;
    Dwarf_Die owner;
};

struct symbol {
    GElf_Addr start, end;
    const char *name;
};

struct file {
    uint64_t key;
    Dwfl *session;
    Dwfl_Module *module;   /* NULL if it is not the file that ran. */
    Elf_Data *frame_index; /* .eh_frame_hdr */
    GElf_Addr frame_index_address;
    ARRAY(struct symbol) symbols;    /* Sorted: libdw would search them all for each address. */
    ARRAY(struct code_range) ranges; /* Of functions, by unit. An empty one ends a unit. */
    struct map first_range;          /* Where a unit's ranges begin, by the unit and the reach. */
    ARRAY(struct code_range) units;
    Dwarf_Addr bias;
};

static ARRAY(struct file) files;

/* Debug files are found by build id alone: the standard search would contact debuginfod servers
 * from inside the job. */
static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_build_id_find_debuginfo,
                                         .section_address = dwfl_offline_section_address};

static bool has_build_id(Dwfl_Module *module, const char *wanted) {
    const unsigned char *bytes;
    GElf_Addr unused;
    struct text id = {0};
    for (int i = 0, length = dwfl_module_build_id(module, &bytes, &unused); i < length; i++)
        text_printf(&id, "%02x", bytes[i]);

    bool same = strcmp(text_string(&id), wanted) == 0;
    text_free(&id);
    return same;
}

static void find_frame_index(struct file *file) {
    enum { HEAD_BYTES = 12, ENTRY_BYTES = 8 };
    GElf_Addr bias;
    GElf_Phdr segment;
    Elf *elf = dwfl_module_getelf(file->module, &bias);

    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type != PT_GNU_EH_FRAME || segment.p_filesz < HEAD_BYTES)
            continue;

        Elf_Data *data =
            elf_getdata_rawchunk(elf, (int64_t)segment.p_offset, segment.p_filesz, ELF_T_WORD);
        if (data && ((uint32_t *)data->d_buf)[2] <= (data->d_size - HEAD_BYTES) / ENTRY_BYTES)
            file->frame_index = data;
        file->frame_index_address = segment.p_vaddr;
    }
}

/* Stripping leaves the unwinding tables, which tell where each function starts. */
static void add_stripped_name(struct text *name, const struct file *file, const char *path,
                              uint64_t offset) {
    const int32_t *found = file->frame_index
                               ? unwind_search_index(file->frame_index->d_buf,
                                                     (int64_t)(offset - file->frame_index_address))
                               : NULL;
    text_printf(name, "%s+0x%" PRIx64, basename(path),
                found ? file->frame_index_address + (uint64_t)found[0] : offset);
}

/* Of several names for one function, the shortest sorts last, and find_symbol takes that. */
static int compare_symbols(const void *left_item, const void *right_item) {
    const struct symbol *left = left_item, *right = right_item;
    if (left->start != right->start)
        return COMPARE(left->start, right->start);
    return COMPARE(strcspn(right->name, "@"), strcspn(left->name, "@"));
}

static void list_symbols(struct file *file) {
    for (int i = 0, count = dwfl_module_getsymtab(file->module); i < count; i++) {
        GElf_Sym entry;
        GElf_Addr start;
        const char *name =
            dwfl_module_getsym_info(file->module, i, &entry, &start, NULL, NULL, NULL);
        if (!name || !entry.st_size || GELF_ST_TYPE(entry.st_info) == STT_TLS ||
            entry.st_shndx == SHN_UNDEF)
            continue;

        struct symbol *symbol = ARRAY_ADD(file->symbols);
        if (symbol)
            *symbol = (struct symbol){start, start + entry.st_size, name};
    }

    ARRAY_SORT(file->symbols, compare_symbols);
}

static const char *find_symbol(const struct file *file, uint64_t offset) {
    uint32_t low = 0, high = file->symbols.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (file->symbols.items[middle].start <= offset)
            low = middle + 1;
        else
            high = middle;
    }

    return low && offset < file->symbols.items[low - 1].end ? file->symbols.items[low - 1].name
                                                            : NULL;
}

/* libdw finds a unit only through .debug_aranges, which clang does not write. */
static void list_units(struct file *file) {
    for (Dwarf_Die *unit = NULL; (unit = dwfl_module_nextcu(file->module, unit, &file->bias));) {
        struct code_range range = {.owner = *unit}, *slot;
        Dwarf_Addr base;
        for (ptrdiff_t at = 0;
             (at = dwarf_ranges(unit, at, &base, &range.start, &range.end)) > 0;) {
            if (range.start && (slot = ARRAY_ADD(file->units)))
                *slot = range;
        }
    }
}

static Dwarf_Die *find_unit(const struct file *file, Dwarf_Addr address) {
    for (uint32_t i = 0; i < file->units.count; i++) {
        if (file->units.items[i].start <= address && address < file->units.items[i].end)
            return &file->units.items[i].owner;
    }
    return NULL;
}

static struct file *open_file(const char *path, const char *build_id) {
    uint64_t key = hash_string(hash_string(0, build_id), path);
    for (uint32_t i = 0; i < files.count; i++) {
        if (files.items[i].key == key)
            return &files.items[i];
    }

    struct file *file = ARRAY_ADD(files);
    if (!file)
        return NULL;

    *file = (struct file){.key = key, .session = dwfl_begin(&callbacks)};
    struct stat status;
    if (!file->session || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return file;

    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return file;

    Dwfl_Module *module = dwfl_report_elf(file->session, path, path, descriptor, 0, true);
    if (!module)
        close(descriptor);
    dwfl_report_end(file->session, NULL, NULL);

    file->module = module && has_build_id(module, build_id) ? module : NULL;
    if (!file->module)
        return file;

    find_frame_index(file);
    list_symbols(file);

    /* Every stack has libc in it, and unpacking its lines would add 0.3 s to every run. */
    if (!has_prefix(basename(path), "libc.so") && !has_prefix(basename(path), "ld-linux"))
        list_units(file);

    return file;
}

/* Most functions are in a unit itself, or in its namespaces or Fortran modules. Others, such as
 * OpenMP's, are inside functions, whose entries are most of a unit and slow to read. */
enum reach { OUTER_FUNCTIONS, ALL_FUNCTIONS, REACHES };

static void list_functions(struct file *file, Dwarf_Die *parent, enum reach reach, int nesting) {
    Dwarf_Die child;
    if (nesting == NESTING_LIMIT || dwarf_child(parent, &child) != 0)
        return;

    do {
        struct code_range range = {.owner = child}, *slot;
        Dwarf_Addr base;
        int tag = dwarf_tag(&child);
        for (ptrdiff_t at = 0;
             tag == DW_TAG_subprogram &&
             (at = dwarf_ranges(&child, at, &base, &range.start, &range.end)) > 0;) {
            if (range.start && (slot = ARRAY_ADD(file->ranges))) /* 0: the linker dropped it. */
                *slot = range;
        }

        if (reach == ALL_FUNCTIONS || tag == DW_TAG_namespace || tag == DW_TAG_module)
            list_functions(file, &child, reach, nesting + 1);
    } while (dwarf_siblingof(&child, &child) == 0);
}

static bool find_function(struct file *file, Dwarf_Die *unit, enum reach reach, Dwarf_Addr address,
                          Dwarf_Die *function) {
    uint64_t key = dwarf_dieoffset(unit) * REACHES + reach;
    uint32_t first = map_find(&file->first_range, key);
    if (first == MAP_NONE) {
        first = file->ranges.count;
        list_functions(file, unit, reach, 0);
        if (!ARRAY_ADD(file->ranges) || !map_add(&file->first_range, key, first))
            return false;
    }

    for (const struct code_range *range = &file->ranges.items[first]; range->start; range++) {
        if (range->start <= address && address < range->end) {
            *function = range->owner;
            return true;
        }
    }
    return false;
}

/* The function at the address, and then those inlined in it there. */
static size_t find_scopes(struct file *file, Dwarf_Die *unit, Dwarf_Addr address,
                          Dwarf_Die *scopes) {
    if (!find_function(file, unit, OUTER_FUNCTIONS, address, scopes) &&
        !find_function(file, unit, ALL_FUNCTIONS, address, scopes))
        return 0;

    size_t count = 1;
    Dwarf_Die at;
    for (bool more = dwarf_child(scopes, &at) == 0; more && count < NESTING_LIMIT;) {
        bool inside = dwarf_haspc(&at, address) > 0;
        if (inside && dwarf_tag(&at) == DW_TAG_inlined_subroutine)
            scopes[count++] = at;
        more = (inside ? dwarf_child(&at, &at) : dwarf_siblingof(&at, &at)) == 0;
    }

    return count;
}

static cxx_demangler *demangle;

/* Done at load, because names are looked up under a lock, and must not wait for the loader. */
__attribute__((constructor)) static void find_demangler(void) {
    void *library = dlopen("libstdc++.so.6", RTLD_LAZY);
    if (library)
        demangle = (cxx_demangler *)dlsym(library, "__cxa_demangle");
}

/* `symbol` is the linker's name for it, if it is not inlined. */
static const char *name_of(Dwarf_Die *function, const char *symbol) {
    Dwarf_Attribute found;
    const char *linked =
        dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &found));
    if (!linked)
        linked = symbol;

    const char *plain = dwarf_diename(function);
    return !plain || has_prefix(linked, "_Z") ? linked : plain;
}

static const char *caller_of(Dwarf_Die *inlined, int *line) {
    Dwarf_Attribute found;
    Dwarf_Word file, number;
    Dwarf_Files *names;
    Dwarf_Die unit;
    if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &found), &file) != 0 ||
        dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &found), &number) != 0 ||
        dwarf_getsrcfiles(dwarf_diecu(inlined, &unit, NULL, NULL), &names, NULL) != 0)
        return NULL;

    *line = (int)number;
    return dwarf_filesrc(names, file, NULL, NULL);
}

static void add_frame(struct text *frames, const char *function, const char *source, int line) {
    symbol_add_name(frames, function, demangle);
    text_add_char(frames, '\t');
    if (source && line > 0) {
        text_add_printable(frames, source);
        text_printf(frames, ":%d", line);
    }

    text_add_char(frames, '\n');
}

/* If the address begins a body that gcc has made a function of, the pragma's row; else NULL. The
 * rows of the body's first statements may have the same address, and libdw would give the last. */
static Dwarf_Line *find_pragma(Dwarf_Die *unit, Dwarf_Die *function, Dwarf_Addr address) {
    const char *name = dwarf_diename(function);
    Dwarf_Addr base, start, end;
    Dwarf_Lines *rows;
    size_t count;
    if (!name || !strstr(name, "._omp_fn.") ||
        dwarf_ranges(function, 0, &base, &start, &end) <= 0 || start != address ||
        dwarf_getsrclines(unit, &rows, &count) != 0)
        return NULL;

    for (size_t i = 0; i < count; i++) {
        Dwarf_Line *row = dwarf_onesrcline(rows, i);
        bool is_statement = false, is_end = true;
        if (dwarf_lineaddr(row, &start) == 0 && start == address &&
            dwarf_linebeginstatement(row, &is_statement) == 0 && is_statement &&
            dwarf_lineendsequence(row, &is_end) == 0 && !is_end)
            return row;
    }

    return NULL;
}

static bool follows_atomic(const struct file *file, uint64_t offset) {
    GElf_Addr bias, start = offset;
    GElf_Ehdr header;
    Elf *elf = dwfl_module_getelf(file->module, &bias);
    if (!gelf_getehdr(elf, &header) || header.e_machine != EM_X86_64)
        return false;

    Elf_Scn *section = dwfl_module_address_section(file->module, &start, &bias);
    const Elf_Data *code = section ? elf_rawdata(section, NULL) : NULL;
    return code && code->d_buf && start >= ATOMIC_LONGEST_BYTES && start <= code->d_size &&
           atomic_ends_with((const uint8_t *)code->d_buf + start - ATOMIC_LONGEST_BYTES);
}

static bool describe(const char *path, const char *build_id, uint64_t offset, struct text *frames) {
    struct file *file = open_file(path, build_id);
    if (!file || !file->module)
        return false;

    struct text stripped = {0};
    add_stripped_name(&stripped, file, path, offset);

    const char *symbol = find_symbol(file, offset), *source = NULL;
    if (!symbol)
        symbol = text_string(&stripped);

    Dwarf_Die *unit = find_unit(file, offset - file->bias), scopes[NESTING_LIMIT];
    size_t count = unit ? find_scopes(file, unit, offset - file->bias, scopes) : 0;
    Dwarf_Line *row = unit ? dwarf_getsrc_die(unit, offset - file->bias) : NULL;
    Dwarf_Line *pragma = count ? find_pragma(unit, scopes, offset - file->bias) : NULL;
    if (pragma) {
        row = pragma;
        count = 1;
    }

    int line = 0;
    if (row && dwarf_lineno(row, &line) == 0)
        source = dwarf_linesrc(row, NULL, NULL);

    if (follows_atomic(file, offset))
        text_add(frames, CODE_AFTER_ATOMIC);
    if (!count)
        add_frame(frames, symbol, source, line);

    while (count-- > 0) {
        add_frame(frames, name_of(&scopes[count], count ? "" : symbol), source, line);
        source = caller_of(&scopes[count], &line);
    }

    text_free(&stripped);
    return true;
}

static void close_files(void) {
    while (files.count) {
        struct file *file = &files.items[--files.count];
        dwfl_end(file->session);
        free(file->ranges.items);
        free(file->symbols.items);
        free(file->units.items);
        map_free(&file->first_range);
    }
}

EXPORT const struct symbols_plugin ranktap_symbols = {RANKTAP_VERSION, describe, close_files};

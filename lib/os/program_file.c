#include "os/program_file.h"

#include "base/text.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define EXECUTABLE "/proc/self/exe"
#define CONSTANTS_SECTION ".rodata"

struct mapped_file {
    const char *bytes;
    size_t length;
};

/* NULL unless the file has all of them. */
/* The first is gone once the main thread has ended, but emulators know only that one. */
const char *program_file_link(void) {
    return access(EXECUTABLE, F_OK) == 0 ? EXECUTABLE : "/proc/thread-self/exe";
}

static const void *bytes_at(struct mapped_file file, size_t offset, size_t count) {
    return offset <= file.length && count <= file.length - offset ? file.bytes + offset : NULL;
}

/* Only that section is read: others, such as GPU code, can take gigabytes. */
static bool search_constants(struct mapped_file file, const char *text) {
    const ElfW(Ehdr) *header = bytes_at(file, 0, sizeof *header);
    if (!header || header->e_shstrndx >= header->e_shnum)
        return false;

    const ElfW(Shdr) *sections =
        bytes_at(file, header->e_shoff, header->e_shnum * sizeof *sections);
    for (size_t i = 0; sections && i < header->e_shnum; i++) {
        size_t name_offset = sections[header->e_shstrndx].sh_offset + sections[i].sh_name;
        const char *name = bytes_at(file, name_offset, sizeof CONSTANTS_SECTION);
        const char *content = bytes_at(file, sections[i].sh_offset, sections[i].sh_size);

        if (name && content && memcmp(name, CONSTANTS_SECTION, sizeof CONSTANTS_SECTION) == 0)
            return memmem(content, sections[i].sh_size, text, strlen(text)) != NULL;
    }
    return false;
}

static bool map_file(const char *path, struct mapped_file *file) {
    struct stat status;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;

    size_t length = fstat(descriptor, &status) == 0 ? (size_t)status.st_size : 0;
    void *bytes = mmap(NULL, length, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);

    *file = (struct mapped_file){bytes, length};
    return bytes != MAP_FAILED;
}

bool program_file_has_constant(const char *text) {
    struct mapped_file file;
    if (!map_file(EXECUTABLE, &file))
        return false;

    bool found = search_constants(file, text);
    munmap((void *)file.bytes, file.length);
    return found;
}

/* The file may have been rebuilt since it was loaded. The notes hold its build id. */
static bool is_file_of(struct mapped_file file, const struct dl_phdr_info *object) {
    const ElfW(Ehdr) *header = bytes_at(file, 0, sizeof *header);
    size_t bytes = object->dlpi_phnum * sizeof *object->dlpi_phdr;
    const void *segments = header ? bytes_at(file, header->e_phoff, bytes) : NULL;
    if (!segments || memcmp(segments, object->dlpi_phdr, bytes) != 0)
        return false;

    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        const void *stored = bytes_at(file, segment->p_offset, segment->p_filesz);
        const void *loaded = (const void *)(object->dlpi_addr + segment->p_vaddr);
        if (segment->p_type == PT_NOTE &&
            (!stored || memcmp(stored, loaded, segment->p_filesz) != 0))
            return false;
    }
    return true;
}

static bool visit_table(struct mapped_file file, const ElfW(Shdr) * table, const ElfW(Shdr) * names,
                        uintptr_t bias, const struct symbol_search *search) {
    const ElfW(Sym) *symbols = bytes_at(file, table->sh_offset, table->sh_size);
    const char *text = bytes_at(file, names->sh_offset, names->sh_size);
    if (!symbols || !text || !names->sh_size || text[names->sh_size - 1])
        return false;

    for (size_t i = 0; i < table->sh_size / sizeof *symbols; i++) {
        const ElfW(Sym) *symbol = &symbols[i];
        if (ELF64_ST_TYPE(symbol->st_info) == search->type &&
            ELF64_ST_BIND(symbol->st_info) != STB_WEAK && symbol->st_shndx != SHN_UNDEF &&
            symbol->st_name < names->sh_size && has_prefix(text + symbol->st_name, search->prefix))
            search->visit(text + symbol->st_name, (void *)(bias + symbol->st_value),
                          search->context);
    }
    return true;
}

static bool visit_symbols(struct mapped_file file, uintptr_t bias,
                          const struct symbol_search *search) {
    const ElfW(Ehdr) *header = bytes_at(file, 0, sizeof *header);
    const ElfW(Shdr) *sections =
        bytes_at(file, header->e_shoff, header->e_shnum * sizeof *sections);

    for (size_t i = 0; sections && i < header->e_shnum; i++) {
        if (sections[i].sh_type == SHT_SYMTAB && sections[i].sh_link < header->e_shnum)
            return visit_table(file, &sections[i], &sections[sections[i].sh_link], bias, search);
    }
    return false;
}

bool program_file_visit_symbols(const struct dl_phdr_info *object,
                                const struct symbol_search *search) {
    struct mapped_file file;
    if (!map_file(*object->dlpi_name ? object->dlpi_name : EXECUTABLE, &file))
        return false;

    bool has_symbols = is_file_of(file, object) && visit_symbols(file, object->dlpi_addr, search);
    munmap((void *)file.bytes, file.length);
    return has_symbols;
}

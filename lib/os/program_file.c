#include "os/program_file.h"

#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define CONSTANTS_SECTION ".rodata"

struct mapped_file {
    const char *bytes;
    size_t length;
};

/* NULL unless the file has all of them. */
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

bool program_file_has_constant(const char *text) {
    struct stat status;
    int descriptor = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;

    size_t length = fstat(descriptor, &status) == 0 ? (size_t)status.st_size : 0;
    void *bytes = mmap(NULL, length, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (bytes == MAP_FAILED)
        return false;

    bool found = search_constants((struct mapped_file){bytes, length}, text);
    munmap(bytes, length);
    return found;
}

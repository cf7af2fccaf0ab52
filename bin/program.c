#include "program.h"

#include "base/text.h"

#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int open_on_path(const char *name) {
    struct text folders = {0}, path = {0};
    struct stat status;
    int descriptor = -1;

    /* An empty folder stands for the name as it is given. */
    text_add(&folders, strchr(name, '/') || !getenv("PATH") ? "" : getenv("PATH"));
    for (char *rest = folders.bytes, *folder; descriptor < 0 && (folder = strsep(&rest, ":"));) {
        text_truncate(&path, 0);
        text_printf(&path, "%s%s%s", folder, *folder ? "/" : "", name);

        if (stat(text_string(&path), &status) == 0 && S_ISREG(status.st_mode) &&
            access(text_string(&path), X_OK) == 0)
            descriptor = open(text_string(&path), O_RDONLY | O_CLOEXEC);
    }

    text_free(&folders);
    text_free(&path);
    return descriptor;
}

static bool read_at(int descriptor, uint64_t offset, void *into, size_t bytes) {
    return pread(descriptor, into, bytes, (off_t)offset) == (ssize_t)bytes;
}

/* A program is linked dynamically if it names a loader. */
static bool has_interpreter(int descriptor, const Elf64_Ehdr *header) {
    for (size_t i = 0; i < header->e_phnum; i++) {
        Elf64_Phdr segment;
        if (!read_at(descriptor, header->e_phoff + i * sizeof segment, &segment, sizeof segment))
            return false;
        if (segment.p_type == PT_INTERP)
            return true;
    }

    return false;
}

bool program_is_static(const char *name) {
    int descriptor = open_on_path(name);
    if (descriptor < 0)
        return false;

    Elf64_Ehdr header;
    bool is_static = read_at(descriptor, 0, &header, sizeof header) &&
                     memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
                     header.e_ident[EI_CLASS] == ELFCLASS64 &&
                     !has_interpreter(descriptor, &header);

    close(descriptor);
    return is_static;
}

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

static const char *mpi_of(const char *library) {
    static const char *const families[][2] = {
        {"libmpich", "MPICH"},        {"libmpi.so.12", "MPICH"},    {"libmpifort", "MPICH"},
        {"libmpicxx", "MPICH"},       {"libmpi.so.20", "Open MPI"}, {"libmpi.so.40", "Open MPI"},
        {"libmpi.so.80", "Open MPI"}, {"libmpi_mpifh", "Open MPI"}, {"libmpi_usempi", "Open MPI"},
        {"libmpi_cxx", "Open MPI"}};

    for (size_t i = 0; i < COUNT_OF(families); i++) {
        if (has_prefix(library, families[i][0]))
            return families[i][1];
    }

    return NULL;
}

static bool read_at(int descriptor, uint64_t offset, void *into, size_t bytes) {
    return pread(descriptor, into, bytes, (off_t)offset) == (ssize_t)bytes;
}

static void read_needed(struct program *program, int descriptor, const Elf64_Shdr *dynamic,
                        const Elf64_Shdr *names) {
    for (uint64_t at = 0; !program->mpi && at < dynamic->sh_size; at += sizeof(Elf64_Dyn)) {
        Elf64_Dyn tag;
        if (!read_at(descriptor, dynamic->sh_offset + at, &tag, sizeof tag))
            return;

        if (tag.d_tag == DT_NEEDED &&
            read_at(descriptor, names->sh_offset + tag.d_un.d_val, program->mpi_library,
                    sizeof program->mpi_library - 1))
            program->mpi = mpi_of(program->mpi_library);
    }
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

static bool read_section(int descriptor, const Elf64_Ehdr *header, size_t index,
                         Elf64_Shdr *section) {
    return read_at(descriptor, header->e_shoff + index * sizeof *section, section, sizeof *section);
}

static void find_mpi_library(struct program *program, int descriptor, const Elf64_Ehdr *header) {
    Elf64_Shdr section, names;
    for (size_t i = 0; i < header->e_shnum && read_section(descriptor, header, i, &section); i++) {
        if (section.sh_type == SHT_DYNAMIC &&
            read_section(descriptor, header, section.sh_link, &names))
            read_needed(program, descriptor, &section, &names);
    }
}

struct program program_inspect(const char *name) {
    struct program program = {PROGRAM_OTHER, NULL, ""};
    int descriptor = open_on_path(name);
    if (descriptor < 0)
        return program;

    Elf64_Ehdr header;
    if (read_at(descriptor, 0, &header, sizeof header) &&
        memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_ident[EI_CLASS] == ELFCLASS64) {
        program.linking = has_interpreter(descriptor, &header) ? PROGRAM_DYNAMIC : PROGRAM_STATIC;
        find_mpi_library(&program, descriptor, &header);
    }

    close(descriptor);
    return program;
}

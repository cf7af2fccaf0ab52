#include "modes/files/job/stdio_calls.h"

#include "base/compiler.h"
#include "os/divert.h"
#include "os/loaded.h"
#include "os/tasks.h"

#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum { STREAM_LIMIT = 1 << 16, MAGIC_SHIFT = 16, MAGIC = 0xfbad };

static struct _IO_FILE **all_streams; /* The head of glibc's list. */

/* The tables' layout is private, so their slots are known by the addresses that they hold. */
static void replace_address(const struct dl_phdr_info *libc, const ElfW(Phdr) * data,
                            uintptr_t address, uintptr_t replacement) {
    uintptr_t start = libc->dlpi_addr + data->p_vaddr, end = start + data->p_filesz;
    start += -start % sizeof start;

    for (uintptr_t *word = (uintptr_t *)start; (uintptr_t)(word + 1) <= end; word++) {
        if (SHARED_LOAD(*word) == address)
            divert_word(libc, word, replacement);
    }
}

void stdio_divert(const struct stdio_calls *wrappers, struct stdio_calls *next) {
    struct dl_phdr_info libc;
    if (!loaded_find_definer("_IO_file_write", &libc))
        return;

    *next = (struct stdio_calls){.read = loaded_symbol(&libc, "_IO_file_read"),
                                 .write = loaded_symbol(&libc, "_IO_file_write"),
                                 .close = loaded_symbol(&libc, "_IO_file_close")};
    const void *table = loaded_symbol(&libc, "_IO_file_jumps");
    if (!next->read || !next->close || !table)
        return;

    all_streams = loaded_symbol(&libc, "_IO_list_all");
    const ElfW(Phdr) *data = loaded_segment(&libc, PT_LOAD, table);
    replace_address(&libc, data, (uintptr_t)next->close, (uintptr_t)wrappers->close);
    replace_address(&libc, data, (uintptr_t)next->read, (uintptr_t)wrappers->read);
    replace_address(&libc, data, (uintptr_t)next->write, (uintptr_t)wrappers->write);
}

/* The kernel makes the copy, so a stream that has been freed is an error and never a fault. */
static bool copy_stream(const struct _IO_FILE *stream, struct _IO_FILE *copy) {
    struct iovec to = {copy, sizeof *copy}, from = {(void *)stream, sizeof *copy};
    return syscall(SYS_process_vm_readv, thread_id(), &to, 1, &from, 1, 0) == sizeof *copy &&
           (unsigned)copy->_flags >> MAGIC_SHIFT == MAGIC;
}

void stdio_visit_unwritten(void (*visit)(int descriptor, uint64_t bytes)) {
    const struct _IO_FILE *stream = all_streams ? SHARED_LOAD(*all_streams) : NULL;
    struct _IO_FILE copy = {0}; /* NOLINT(cert-fio38-c,misc-non-copyable-objects): only read. */

    for (int i = 0; stream && i < STREAM_LIMIT && copy_stream(stream, &copy); i++) {
        if (copy._fileno >= 0 && copy._IO_write_ptr > copy._IO_write_base)
            visit(copy._fileno, (uint64_t)(copy._IO_write_ptr - copy._IO_write_base));
        stream = copy._chain;
    }
}

#include "os/unwind_state.h"

#include "os/readable.h"
#include "os/tasks.h"

#include <sys/uio.h>

static bool copy_page(const struct unwind *walk, uintptr_t address) {
    struct iovec to = {walk->page_copy, SMALL_PAGE_BYTES},
                 from = {(void *)(address - address % SMALL_PAGE_BYTES), SMALL_PAGE_BYTES};
    return syscall(SYS_process_vm_readv, thread_id(), &to, 1, &from, 1, 0) == SMALL_PAGE_BYTES;
}

static bool can_read(struct unwind *walk, uintptr_t address) {
    if (address % 8 || address < SMALL_PAGE_BYTES)
        return false;

    if (address / SMALL_PAGE_BYTES != walk->readable_page &&
        !(walk->page_copy ? copy_page(walk, address) : is_readable(address)))
        return false;

    walk->readable_page = address / SMALL_PAGE_BYTES;
    return true;
}

__attribute__((no_sanitize("address", "thread"))) bool
unwind_read_stack(struct unwind *walk, uintptr_t address, uintptr_t *value) {
    if (!can_read(walk, address))
        return false;
    *value = walk->page_copy ? walk->page_copy[address % SMALL_PAGE_BYTES / 8]
                             : *(const uintptr_t *)address;
    return true;
}

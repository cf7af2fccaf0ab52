/* Preloaded: takes the distant addresses where a journal could grow in place, so that it reserves
 * all of journal.limit at once. Under `ulimit -v` it can then be made to fail. */
#define _GNU_SOURCE 1
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>

__attribute__((constructor)) static void take_addresses(void) {
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS;
    const uintptr_t gib = 1 << 30;
    char *near = mmap(NULL, 1, PROT_NONE, flags, -1, 0);
    uintptr_t distant = (uintptr_t)near / 8 * 7 / gib * gib;

    for (uintptr_t at = distant - 32 * gib; at < distant + 32 * gib; at += gib)
        (void)mmap(near - ((uintptr_t)near - at), 1, PROT_NONE, flags, -1, 0);
}

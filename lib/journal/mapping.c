#include "journal/mapping.h"

#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* In a smaller address space, the program's own mappings could soon reach ours. */
#define LARGE_ADDRESS_SPACE (UINT64_C(1) << 44)
/* More than any journal, so a second one asks for the same address, and never for one just above
 * the first. */
#define ALIGNMENT_BYTES (UINT64_C(1) << 31)

/* Returns NULL on failure. Without MAP_FIXED in `flags`, `at` is only a hint. */
static char *map(void *at, size_t bytes, int descriptor, int flags) {
    bool is_file = descriptor != MAPPING_NO_FILE;
    flags |= is_file ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    char *mapped = mmap(at, bytes, PROT_READ | PROT_WRITE, flags, descriptor, 0);
    if (mapped == MAP_FAILED)
        return NULL;

    if (!is_file)
        madvise(mapped, bytes, MADV_NOHUGEPAGE); /* One huge page is more than most ranks need. */
    return mapped;
}

/* Maps one step exactly there, if that place is free. */
static bool map_step_at(char *at, int descriptor) {
    char *mapped = map(at, MAPPING_STEP_BYTES, descriptor, 0);
    if (mapped && mapped != at)
        munmap(mapped, MAPPING_STEP_BYTES);
    return mapped == at;
}

/* Terabytes below where the kernel now puts mappings, or NULL if there is no such place. */
static char *distant_address(void) {
    char *probe = map(NULL, MAPPING_STEP_BYTES, MAPPING_NO_FILE, 0);
    if (!probe)
        return NULL;
    munmap(probe, MAPPING_STEP_BYTES);

    uint64_t near = (uintptr_t)probe;
    if (near < LARGE_ADDRESS_SPACE)
        return NULL;
    uint64_t distant = (near - near / 8) / ALIGNMENT_BYTES * ALIGNMENT_BYTES;
    return probe - (near - distant);
}

bool mapping_open(struct mapping *mapping, int descriptor, size_t limit_bytes) {
    char *distant = distant_address();
    if (distant && map_step_at(distant, descriptor))
        *mapping = (struct mapping){distant, MAPPING_STEP_BYTES};
    else
        *mapping = (struct mapping){map(NULL, limit_bytes, descriptor, 0), limit_bytes};
    return mapping->base != NULL;
}

bool mapping_grow(struct mapping *mapping, size_t bytes) {
    if (bytes <= mapping->bytes)
        return true;

    /* Not libc's mremap: MPI libraries hook that and take locks, and this may be a signal handler.
     * Only the last step is named, because the steps before it may map something else. */
    char *last = mapping->base + mapping->bytes - MAPPING_STEP_BYTES;
    size_t grown_bytes = MAPPING_STEP_BYTES + bytes - mapping->bytes;
    if (syscall(SYS_mremap, last, (size_t)MAPPING_STEP_BYTES, grown_bytes, 0L) == -1)
        return false;
    mapping->bytes = bytes;
    return true;
}

bool mapping_leave_file(struct mapping *mapping, size_t offset) {
    return map(mapping->base + offset, mapping->bytes - offset, MAPPING_NO_FILE, MAP_FIXED) != NULL;
}

void mapping_close(struct mapping *mapping) { munmap(mapping->base, mapping->bytes); }

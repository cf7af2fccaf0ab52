/* Memory straight from the kernel, for code that may not call malloc. */
#pragma once

#include <errno.h>
#include <stddef.h>
#include <sys/mman.h>

/* Zeroed memory, or NULL. Preserves errno. munmap frees it. */
static inline void *pages_allocate(size_t bytes) {
    int saved_errno = errno;
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    errno = saved_errno;
    return memory == MAP_FAILED ? NULL : memory;
}

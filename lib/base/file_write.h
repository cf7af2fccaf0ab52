/* Writing to a descriptor without raising a signal in the program. */
#pragma once

#include "base/compiler.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The bytes that ranktap itself has read and written on this thread, which io.bytes leaves out. */
struct file_traffic {
    uint64_t read_bytes, written_bytes;
};

extern INTERNAL THREAD_LOCAL struct file_traffic file_own_traffic;
/* The same for all threads together. Atomic. */
extern INTERNAL struct file_traffic file_process_traffic;

static inline void file_count_own(uint64_t read_bytes, uint64_t written_bytes) {
    file_own_traffic.read_bytes += read_bytes;
    file_own_traffic.written_bytes += written_bytes;
    __atomic_fetch_add(&file_process_traffic.read_bytes, read_bytes, __ATOMIC_RELAXED);
    __atomic_fetch_add(&file_process_traffic.written_bytes, written_bytes, __ATOMIC_RELAXED);
}

/* Safe in a signal handler. Sets errno on failure. */
bool file_write_all(int descriptor, const void *bytes, size_t length) MUST_CHECK;
/* Whether `ulimit -f` allows that size; passing the limit would raise SIGXFSZ. */
bool file_size_allowed(uint64_t bytes);

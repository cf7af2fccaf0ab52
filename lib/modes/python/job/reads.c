#include "modes/python/job/reads.h"

#include <sys/syscall.h>
#include <unistd.h>

void reads_forget(struct reads *reads) {
    reads->count = 0;
    reads->fetched = 0;
    reads->used_bytes = 0;
}

void reads_begin(struct reads *reads, pid_t own_thread) {
    reads->own_thread = own_thread;
    reads_forget(reads);
}

/* The place of the bytes among the first `count` ranges' copies, or NULL. */
static const uint8_t *find_copy(const struct reads *reads, uint32_t count, uintptr_t address,
                                size_t bytes) {
    const uint8_t *copy = reads->copies;
    for (const struct iovec *range = reads->ranges; range < reads->ranges + count; range++) {
        uintptr_t distance = address - (uintptr_t)range->iov_base;
        if (distance < range->iov_len && bytes <= range->iov_len - distance)
            return copy + distance;
        copy += range->iov_len;
    }

    return NULL;
}

void reads_expect(struct reads *reads, uintptr_t address, size_t bytes) {
    if (!reads->own_thread || reads->count == READS_RANGE_LIMIT ||
        reads->used_bytes + bytes > READS_ROOM_BYTES ||
        find_copy(reads, reads->count, address, bytes))
        return;

    reads->ranges[reads->count++] = (struct iovec){(void *)address, bytes};
    reads->used_bytes += bytes;
}

/* Returns how many bytes were copied. The kernel stops at the first that it cannot read. */
static size_t copy_ranges(pid_t own_thread, const struct iovec *ranges, uint32_t count, void *to,
                          size_t bytes) {
    struct iovec room = {to, bytes};
    long copied = syscall(SYS_process_vm_readv, own_thread, &room, 1UL, ranges, (size_t)count, 0UL);
    return copied > 0 ? (size_t)copied : 0;
}

void reads_fetch(struct reads *reads) {
    size_t start = 0;
    if (reads->fetched == reads->count)
        return;

    for (uint32_t i = 0; i < reads->fetched; i++)
        start += reads->ranges[i].iov_len;
    size_t end = start + copy_ranges(reads->own_thread, &reads->ranges[reads->fetched],
                                     reads->count - reads->fetched, &reads->copies[start],
                                     reads->used_bytes - start);

    /* Only whole ranges are kept. */
    while (reads->fetched < reads->count && start + reads->ranges[reads->fetched].iov_len <= end)
        start += reads->ranges[reads->fetched++].iov_len;
    reads->count = reads->fetched;
    reads->used_bytes = start;
}

bool reads_has(const struct reads *reads, uintptr_t address, size_t bytes) {
    return !reads->own_thread || find_copy(reads, reads->fetched, address, bytes);
}

bool reads_copy(struct reads *reads, uintptr_t address, void *to, size_t bytes) {
    const void *from = (const void *)address;
    if (!address)
        return false;

    if (reads->own_thread)
        from = find_copy(reads, reads->fetched, address, bytes);
    if (from) {
        memcpy(to, from, bytes);
        return true;
    }

    struct iovec range = {(void *)address, bytes};
    return copy_ranges(reads->own_thread, &range, 1, to, bytes) == bytes;
}

uintptr_t reads_word(struct reads *reads, uintptr_t address) {
    uintptr_t word;
    return reads_copy(reads, address, &word, sizeof word) ? word : 0;
}

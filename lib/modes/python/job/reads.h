/* Reads memory that may be unmapped, or be unmapped meanwhile. The kernel makes the copy, so a bad
 * address is an error and never a fault. Safe in a signal handler; may change errno.
 *
 * A system call costs more than a further range in it, so a caller that knows what it is about to
 * read has all of that fetched at once. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/types.h>
#include <sys/uio.h>

enum { READS_RANGE_LIMIT = 32, READS_ROOM_BYTES = 6 << 10 };

struct reads {
    pid_t own_thread; /* 0 for plain loads, where the caller knows that the memory stays. */
    uint32_t count, fetched;
    size_t used_bytes;
    struct iovec ranges[READS_RANGE_LIMIT];
    uint8_t copies[READS_ROOM_BYTES]; /* Of the ranges, back to back. */
};

void reads_begin(struct reads *reads, pid_t own_thread);
/* Drops the copies, to make room for others. */
void reads_forget(struct reads *reads);

/* Has the next reads_fetch copy a range, if there is room. It is only a hint. */
void reads_expect(struct reads *reads, uintptr_t address, size_t bytes);
void reads_fetch(struct reads *reads);
bool reads_has(const struct reads *reads, uintptr_t address, size_t bytes);

bool reads_copy(struct reads *reads, uintptr_t address, void *to, size_t bytes);
/* 0 if it cannot be read. */
uintptr_t reads_word(struct reads *reads, uintptr_t address);

/* The fields of a copy. */
static inline uintptr_t word_in(const uint8_t *copy, size_t offset) {
    uintptr_t word;
    memcpy(&word, copy + offset, sizeof word);
    return word;
}

static inline int32_t int_in(const uint8_t *copy, size_t offset) {
    int32_t number;
    memcpy(&number, copy + offset, sizeof number);
    return number;
}

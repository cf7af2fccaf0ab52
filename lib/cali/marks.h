/* Finds every place of a character at once, where they are too many to call memchr for each. */
#pragma once

#include <endian.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum { MARKS_AT_ONCE = 64 };

/* A bit for each of 8 bytes. The XOR turns marks into zero bytes, and the multiplication gathers
 * one bit from each byte into the top one. */
static inline uint64_t marks_among_8(const char *bytes, char mark) {
    const uint64_t ones = UINT64_MAX / 0xff, low_bits = 0x7f * ones, gather = 0x2040810204081;
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    word = le64toh(word) ^ (unsigned char)mark * ones;
    uint64_t top_bits = ~(((word & low_bits) + low_bits) | word | low_bits); /* Of zero bytes. */
    return top_bits * gather >> 56;
}

/* A bit for each of the first MARKS_AT_ONCE bytes that is `mark`, the first byte lowest. */
static inline uint64_t marks_find(const char *bytes, size_t length, char mark) {
    uint64_t found = 0;
    size_t at = 0;
    length = length < MARKS_AT_ONCE ? length : MARKS_AT_ONCE;

    for (; at + 8 <= length; at += 8)
        found |= marks_among_8(bytes + at, mark) << at;
    for (; at < length; at++)
        found |= (uint64_t)(bytes[at] == mark) << at;
    return found;
}

/* Decimal numbers. Profiles are mostly these, and printf, strtoull and strtold would be most of the
 * time spent writing or reading one. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { DIGITS_LIMIT = 20 }; /* Of a 64-bit number. */

/* Writes backwards from `end`, and returns the first digit. */
static inline char *digits_write(char *end, uint64_t value) {
    do {
        *--end = (char)('0' + value % 10);
        value /= 10;
    } while (value);
    return end;
}

static inline bool is_digit(char character) { return character >= '0' && character <= '9'; }

/* Returns the length of the run of digits at `text`, or 0 if there is none or it passes 64 bits. */
static inline size_t digits_read(const char *text, uint64_t *value) {
    uint64_t sum = 0;
    size_t length = 0;
    for (; is_digit(text[length]); length++) {
        unsigned digit = (unsigned)(text[length] - '0');
        if (length >= DIGITS_LIMIT - 1 && sum > (UINT64_MAX - digit) / 10)
            return 0;
        sum = sum * 10 + digit;
    }
    *value = sum;
    return length;
}

/* A number that is `digits` times 10 to the power `exponent`. */
struct decimal {
    uint64_t digits;
    int exponent;
};

/* Takes the short forms that %g prints, with no sign, if one is the whole of `text`.
 * Returns its length, or 0. */
size_t decimal_read(const char *text, struct decimal *number);
/* The nearest whole number, halves up. False past 64 bits, or with an exponent past 18 either way.
 */
bool decimal_round(struct decimal number, uint64_t *whole);
/* strtold, with the same result. */
long double digits_read_real(const char *text, char **end);

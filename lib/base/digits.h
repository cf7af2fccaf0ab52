/* Decimal numbers. Profiles are mostly these, and printf, strtoull and strtold would be most of the
 * time spent writing or reading one. */
#pragma once

#include "base/compiler.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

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

/* For each digit at `text`, multiplies `*sum` by 10 and adds the digit. The sum may wrap around.
 * Returns the first character that is not a digit. */
static inline const char *digits_accumulate(const char *text, uint64_t *sum) {
    uint64_t value = *sum;
    for (uint64_t digit; (digit = (uint64_t)(unsigned char)*text - '0') <= 9; text++)
        value = value * 10 + digit;
    *sum = value;
    return text;
}

/* Whether these digits stay within 64 bits. */
bool digits_fit(const char *text, size_t length);

/* Returns the length of the run of digits at `text`, or 0 if there is none or it passes 64 bits. */
static inline size_t digits_read(const char *text, uint64_t *value) {
    uint64_t sum = 0;
    size_t length = (size_t)(digits_accumulate(text, &sum) - text);
    if (length >= DIGITS_LIMIT && !digits_fit(text, length))
        return 0;
    *value = sum;
    return length;
}

/* A number that is `digits` times 10 to the power `exponent`. */
struct decimal {
    uint64_t digits;
    int exponent;
};

/* Within these limits the digits and the power of ten are both exact even as doubles, so one
 * multiplication or division rounds correctly. */
enum { DECIMAL_EXACT_DIGITS = 15, DECIMAL_EXACT_POWER = 18 };

extern const int64_t decimal_powers[DECIMAL_EXACT_POWER + 1];

/* Reads an unsigned number in a form that %g prints, such as 12, 0.25 or 1.5e-06. Returns its
 * length, or 0 if `text` holds anything else or has too many digits to be exact. */
HOT_INLINE size_t decimal_read(const char *text, struct decimal *number) {
    uint64_t digits = 0;
    const char *at = digits_accumulate(text, &digits);
    ptrdiff_t count = at - text;
    ptrdiff_t exponent = 0;

    if (*at == '.') {
        const char *fraction = at + 1;
        at = digits_accumulate(fraction, &digits);
        count += at - fraction;
        exponent -= at - fraction;
    }

    if (at[0] == 'e' && (at[1] == '-' || at[1] == '+') && is_digit(at[2]) && is_digit(at[3])) {
        int power = 10 * (at[2] - '0') + (at[3] - '0');
        exponent += at[1] == '-' ? -power : power;
        at += 4;
    }

    *number = (struct decimal){digits, (int)exponent};
    if (*at || count == 0 || count > DECIMAL_EXACT_DIGITS)
        return 0;
    return (size_t)(at - text);
}

/* Rounds to the nearest whole number, halves up. Returns false if the result needs more than
 * 64 bits, or the exponent is outside -18..18. */
static inline bool decimal_round(struct decimal number, uint64_t *whole) {
    if (abs(number.exponent) > DECIMAL_EXACT_POWER)
        return false;

    uint64_t power = (uint64_t)decimal_powers[abs(number.exponent)];
    if (number.exponent >= 0)
        return !__builtin_mul_overflow(number.digits, power, whole);

    *whole = (number.digits + power / 2) / power;
    return true;
}

/* A faster strtold, with the same result. */
long double digits_read_real(const char *text, char **end);

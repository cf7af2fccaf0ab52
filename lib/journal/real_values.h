/* Values of a metric that has JOURNAL_KEEP_REAL. Each is a double, stored as an integer that sorts
 * as the double does. So the least and greatest are found as for any metric, and only sums differ.
 */
#pragma once

#include <stdint.h>
#include <string.h>

#define REAL_SIGN_BIT (UINT64_C(1) << 63)

/* Never 0 for a number. */
static inline uint64_t real_value_store(double number) {
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits & REAL_SIGN_BIT ? ~bits : bits | REAL_SIGN_BIT;
}

/* 0 is the sum of nothing. */
static inline double real_value_read(uint64_t stored) {
    uint64_t bits = stored & REAL_SIGN_BIT ? stored & ~REAL_SIGN_BIT : ~stored;
    double number;
    memcpy(&number, &bits, sizeof number);
    return stored ? number : 0;
}

/* This may raise floating-point flags. */
static inline uint64_t real_value_add(uint64_t left, uint64_t right) {
    return real_value_store(real_value_read(left) + real_value_read(right));
}

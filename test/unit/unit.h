/* cmocka, and what the tests of several folders need. */
#pragma once

#include "base/compiler.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* It needs the four headers above it. */
#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)

/* assert_true, in a form that tells the analyzer that a failure does not return. */
#define assert_that(condition)          \
    do {                                \
        if (!(condition)) {             \
            fail_msg("%s", #condition); \
            abort();                    \
        }                               \
    } while (0)

static inline void assert_holds(const char *text, const char *part) {
    if (!strstr(text, part))
        fail_msg("'%s' lacks '%s'", text, part);
}

/* splitmix64: the same sequence on every machine. */
static inline uint64_t random_next(uint64_t *seed) {
    uint64_t value = *seed += UINT64_C(0x9e3779b97f4a7c15);
    value = (value ^ value >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    value = (value ^ value >> 27) * UINT64_C(0x94d049bb133111eb);
    return value ^ value >> 31;
}

static inline uint32_t random_below(uint64_t *seed, size_t limit) {
    return (uint32_t)(random_next(seed) % limit);
}

#define RANDOM_OF(seed, array) ((array)[random_below(seed, COUNT_OF(array))])

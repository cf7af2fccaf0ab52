#include "base/digits.h"

#include <stdlib.h>

/* Within these limits the digits and the power of ten are both exact even as doubles, so one
 * multiplication or division rounds correctly. */
enum { EXACT_DIGITS = 15, EXACT_POWER = 18 };

static const int64_t powers[EXACT_POWER + 1] = {1,
                                                10,
                                                100,
                                                1000,
                                                10000,
                                                100000,
                                                1000000,
                                                10000000,
                                                100000000,
                                                1000000000,
                                                10000000000,
                                                100000000000,
                                                1000000000000,
                                                10000000000000,
                                                100000000000000,
                                                1000000000000000,
                                                10000000000000000,
                                                100000000000000000,
                                                1000000000000000000};

size_t decimal_read(const char *text, struct decimal *number) {
    const char *at = text;
    uint64_t digits = 0;
    ptrdiff_t exponent = 0;
    for (; is_digit(*at); at++)
        digits = digits * 10 + (unsigned)(*at - '0');
    ptrdiff_t count = at - text;
    if (*at == '.') {
        for (at++; is_digit(*at); at++, exponent--)
            digits = digits * 10 + (unsigned)(*at - '0');
        count -= exponent;
    }
    if (at[0] == 'e' && (at[1] == '-' || at[1] == '+') && is_digit(at[2]) && is_digit(at[3])) {
        exponent += (at[1] == '-' ? -1 : 1) * (10 * (at[2] - '0') + at[3] - '0');
        at += 4;
    }
    *number = (struct decimal){digits, (int)exponent};
    return *at || !count || count > EXACT_DIGITS ? 0 : (size_t)(at - text);
}

bool decimal_round(struct decimal number, uint64_t *whole) {
    if (abs(number.exponent) > EXACT_POWER)
        return false;
    uint64_t power = (uint64_t)powers[abs(number.exponent)];
    if (number.exponent >= 0)
        return !__builtin_mul_overflow(number.digits, power, whole);
    *whole = (number.digits + power / 2) / power;
    return true;
}

long double digits_read_real(const char *text, char **end) {
    struct decimal number;
    size_t length = decimal_read(text, &number);
    if (!length || abs(number.exponent) > EXACT_POWER)
        return strtold(text, end);
    *end = (char *)text + length;
    long double digits = (int64_t)number.digits, power = powers[abs(number.exponent)];
    return number.exponent < 0 ? digits / power : digits * power;
}

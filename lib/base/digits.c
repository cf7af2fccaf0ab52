#include "base/digits.h"

#include <stdlib.h>

enum { EXACT_DIGITS = 15, EXACT_POWER = 22 };

/* Within those limits the digits and the power of ten are both exact even as doubles, so one
 * multiplication or division rounds correctly. */
static const double powers[EXACT_POWER + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                               1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                               1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

long double digits_read_real(const char *text, char **end) {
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
    if (*at || !count || count > EXACT_DIGITS || labs(exponent) > EXACT_POWER)
        return strtold(text, end);
    *end = (char *)at;
    long double whole = (int64_t)digits;
    return exponent < 0 ? whole / powers[-exponent] : whole * powers[exponent];
}

#include "base/digits.h"

const int64_t decimal_powers[DECIMAL_EXACT_POWER + 1] = {1,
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

bool digits_fit(const char *text, size_t length) {
    uint64_t sum = 0;
    for (size_t i = 0; i < length; i++) {
        if (__builtin_mul_overflow(sum, 10, &sum) ||
            __builtin_add_overflow(sum, text[i] - '0', &sum))
            return false;
    }

    return true;
}

long double digits_read_real(const char *text, char **end) {
    struct decimal number;
    size_t length = decimal_read(text, &number);
    if (!length || abs(number.exponent) > DECIMAL_EXACT_POWER)
        return strtold(text, end);

    *end = (char *)text + length;
    long double digits = (int64_t)number.digits, power = decimal_powers[abs(number.exponent)];
    return number.exponent < 0 ? digits / power : digits * power;
}

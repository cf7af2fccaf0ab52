#include "modes/hangs/timeout_option.h"

#include "base/clock.h"
#include "base/digits.h"
#include "base/text.h"

enum { MOST_WHOLE_DIGITS = 7, MOST_DECIMALS = 3, NS_PER_MS = 1000000, LEAST_MS = 100 };
enum { MOST_SECONDS = 365 * 24 * 3600 };

static uint64_t seconds_in(const char *unit) {
    static const struct {
        const char *name;
        uint64_t seconds;
    } units[] = {{"", 1}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}};

    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (strcasecmp(unit, units[i].name) == 0)
            return units[i].seconds;
    }
    return 0;
}

uint64_t timeout_option_ns(const char *value) {
    uint64_t thousandths = 0;
    const char *end = digits_accumulate(value, &thousandths);
    ptrdiff_t whole_digits = end - value, decimals = 0;

    if (*end == '.') {
        const char *fraction = end + 1;
        end = digits_accumulate(fraction, &thousandths);
        decimals = end - fraction;
    }

    if (whole_digits > MOST_WHOLE_DIGITS || decimals > MOST_DECIMALS)
        return 0;
    for (; decimals < MOST_DECIMALS; decimals++)
        thousandths *= 10;

    uint64_t ms = thousandths * seconds_in(end);
    return ms >= LEAST_MS && ms / 1000 <= MOST_SECONDS ? ms * NS_PER_MS : 0;
}

bool timeout_option_check(const char **value, struct error *error) {
    return timeout_option_ns(*value) ||
           error_set(error, "'%s' is not a time such as 90s, 10m or 2h, from 0.1s to a year",
                     *value);
}

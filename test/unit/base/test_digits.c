#include "unit.h"

#include "base/digits.h"

#include <math.h>
#include <stdio.h>

TEST(whole_numbers_stop_at_64_bits) {
    uint64_t value = 0;
    assert_int_equal(digits_read("18446744073709551615 ", &value), 20);
    assert_true(value == UINT64_MAX);
    assert_int_equal(digits_read("000000000000000000000042x", &value), 24);
    assert_int_equal(value, 42);
    assert_int_equal(digits_read("18446744073709551616", &value), 0);
    assert_int_equal(digits_read("184467440737095516150", &value), 0);
    assert_int_equal(digits_read("-1", &value), 0);
}

static void assert_like_strtold(const char *text) {
    char *end, *expected_end;
    long double value = digits_read_real(text, &end), expected = strtold(text, &expected_end);
    if (end != expected_end || (value != expected && !(isnan(value) && isnan(expected))))
        fail_msg("'%s' was read as %.21Lg", text, value);
}

TEST(real_numbers_are_those_of_strtold) {
    static const char *const pieces[] = {"0",   "1",    "25", "999999", "123456789", ".", ".",  "e",
                                         "e-0", "e+22", "-",  " ",      "e-15",      "x", "nan"};
    uint64_t seed = 1;
    for (int round = 0; round < 100000; round++) {
        char text[64], *end = text;
        *end = '\0';
        for (uint32_t count = random_below(&seed, 6); count; count--)
            end = stpcpy(end, RANDOM_OF(&seed, pieces));
        assert_like_strtold(text);
        snprintf(text, sizeof text, "%.*g", 1 + (int)random_below(&seed, 17),
                 ldexp((double)random_next(&seed), (int)random_below(&seed, 200) - 160));
        assert_like_strtold(text);
    }
}

TEST(decimals_round_to_the_nearest_whole_number) {
    struct decimal number = {0};
    uint64_t whole = 0;
    assert_int_equal(decimal_read("1.48455e+04", &number), 11);
    assert_true(decimal_round(number, &whole) && whole == 14846);
    assert_true(decimal_round((struct decimal){148454, -1}, &whole) && whole == 14845);
    assert_true(decimal_round((struct decimal){18, 18}, &whole) && whole == 18000000000000000000u);
    assert_false(decimal_round((struct decimal){19, 18}, &whole));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whole_numbers_stop_at_64_bits),
        cmocka_unit_test(real_numbers_are_those_of_strtold),
        cmocka_unit_test(decimals_round_to_the_nearest_whole_number),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "unit.h"

#include "base/error.h"
#include "base/nearest.h"
#include "base/text.h"

TEST(only_text_stays_as_it_is) {
    static const struct {
        const char *raw, *clean, *printable;
    } cases[] = {
        {"größe 網 🙂", "größe 網 🙂", "größe 網 🙂"},
        {"a\tb\nc", "a\tb\nc", "a\\tb\\nc"},
        {"\xe2\x80\xac", "\xe2\x80\xac", "\\xe2\\x80\\xac"},
        {"\x1b[2J\r\x7f", "\\x1b[2J\\x0d\\x7f", NULL},
        {"\xc2\x9b", "\\xc2\\x9b", NULL},                   /* A terminal's CSI. */
        {"gr\xf6\xdf", "gr\\xf6\\xdf", NULL},               /* Latin-1. */
        {"\xe7\xb6", "\\xe7\\xb6", NULL},                   /* Cut short. */
        {"\xc0\xaf", "\\xc0\\xaf", NULL},                   /* Overlong. */
        {"\xed\xa0\x80", "\\xed\\xa0\\x80", NULL},          /* A surrogate. */
        {"\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80", NULL}, /* Past Unicode. */
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct text clean = {0}, printable = {0};
        text_add_clean(&clean, cases[i].raw);
        text_add_printable(&printable, cases[i].raw);
        assert_string_equal(text_string(&clean), cases[i].clean);
        assert_string_equal(text_string(&printable),
                            cases[i].printable ? cases[i].printable : cases[i].clean);
        text_free(&clean);
        text_free(&printable);
    }
}

/* Names are cleaned again on every rank that they pass through. */
TEST(cleaning_twice_changes_nothing) {
    uint64_t seed = 3;
    for (int round = 0; round < 2000; round++) {
        char raw[12] = "";
        struct text once = {0}, twice = {0};
        for (size_t i = 0; i + 1 < sizeof raw; i++)
            raw[i] = (char)(1 + random_below(&seed, 255));
        text_add_clean(&once, raw);
        text_add_clean(&twice, text_string(&once));
        assert_string_equal(text_string(&twice), text_string(&once));
        text_free(&once);
        text_free(&twice);
    }
}

TEST(widths_are_terminal_columns) {
    assert_int_equal(text_width("größe"), 5);
    assert_int_equal(text_width("網格"), 4);
    assert_int_equal(text_width("e\xcc\x81"), 1);
}

TEST(integers_keep_every_digit) {
    struct text text = {0};
    text_add_u64(&text, 0);
    text_add_char(&text, ' ');
    text_add_u64(&text, UINT64_MAX);
    assert_string_equal(text_string(&text), "0 18446744073709551615");
    text_free(&text);
}

TEST(an_error_may_quote_itself) {
    struct error error = {"the cause"};
    error_format(&error, "a.cali: %s", error.text);
    assert_string_equal(error.text, "a.cali: the cause");
}

TEST(the_nearest_name_is_found) {
    static const char *const names[] = {"output", "outdir", "comm.stats", "mem.highwatermark"};
    static const char *const cases[][2] = {{"ouptut", "output"},
                                           {"OUTDR", "outdir"},
                                           {"comm_stat", "comm.stats"},
                                           {"water", "mem.highwatermark"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct nearest nearest = {.typed = cases[i][0]};
        for (size_t j = 0; j < COUNT_OF(names); j++)
            nearest_offer(&nearest, names[j]);
        assert_string_equal(nearest.best, cases[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_text_stays_as_it_is),
        cmocka_unit_test(cleaning_twice_changes_nothing),
        cmocka_unit_test(widths_are_terminal_columns),
        cmocka_unit_test(integers_keep_every_digit),
        cmocka_unit_test(an_error_may_quote_itself),
        cmocka_unit_test(the_nearest_name_is_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

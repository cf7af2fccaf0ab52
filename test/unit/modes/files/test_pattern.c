/* Patterns of files, and which files are left out. */
#include "unit.h"

#include "modes/files/pattern.h"

#include <stdio.h>

static void assert_pattern(const char *path, const char *expected) {
    char pattern[128];
    struct pattern_numbers numbers;
    snprintf(pattern, sizeof pattern, "%s", path);
    pattern_make(pattern, &numbers);
    assert_string_equal(pattern, expected);
}

TEST(numbers_become_asterisks) {
    assert_pattern("out.17", "out.*");
    assert_pattern("run3/step0042.h5", "run*/step*.h*");
    assert_pattern("a*b", "a?b");
    assert_pattern("1234567890123456", "**");
    assert_pattern("1.2.3.4.5.6.7.8.9", "1.*.*.*.*.*.*.*.*");
}

TEST(only_the_numbers_that_vary_stay_asterisks) {
    char pattern[] = "run03/step0042.h5";
    struct pattern_numbers numbers;
    struct text name = {0};
    pattern_make(pattern, &numbers);
    numbers.each[1] = 0;

    pattern_restore(&name, pattern, &numbers);
    assert_string_equal(text_string(&name), "run03/step*.h5");
    text_free(&name);
}

TEST(any_path_comes_back_from_its_pattern_and_numbers) {
    static const char characters[] = "00001279a./";
    uint64_t seed = 19;

    for (int round = 0; round < 20000; round++) {
        char path[64] = "", pattern[sizeof path];
        for (uint32_t i = random_below(&seed, sizeof path); i-- > 0;)
            path[i] = characters[random_below(&seed, round % 2 ? 8 : strlen(characters))];

        struct pattern_numbers numbers;
        struct text name = {0};
        memcpy(pattern, path, sizeof path);
        pattern_make(pattern, &numbers);
        for (uint32_t i = 0; i < numbers.count; i++)
            assert_true(numbers.each[i] < UINT64_C(1) << 53);

        pattern_restore(&name, pattern, &numbers);
        assert_string_equal(text_string(&name), path);
        text_free(&name);
    }
}

TEST(paths_are_tidied) {
    static const char *const cases[][2] = {{"//a/./b//c", "/a/b/c"},
                                           {"/a/b/../c", "/a/c"},
                                           {"/../a/..", "/"},
                                           {"/a/..b/.c/", "/a/..b/.c"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char path[32];
        snprintf(path, sizeof path, "%s", cases[i][0]);
        pattern_tidy_path(path);
        assert_string_equal(path, cases[i][1]);
    }
}

TEST(system_folders_are_left_out_but_not_the_users_data) {
    assert_true(pattern_is_left_out("/etc/passwd", "/home/me"));
    assert_true(pattern_is_left_out("/usr/lib64/libc.so.6", ""));
    assert_true(pattern_is_left_out("/home/me/env/lib/python3.12/os.py", "/home/me"));
    assert_true(pattern_is_left_out("/usr/local/app2/table", "/usr/local/app"));

    assert_false(pattern_is_left_out("/usr/local/app/table", "/usr/local/app"));
    assert_false(pattern_is_left_out("/usr/workspace/me/out", ""));
    assert_false(pattern_is_left_out("/dev/shm/checkpoint", ""));
    assert_false(pattern_is_left_out("/library/out", ""));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_become_asterisks),
        cmocka_unit_test(only_the_numbers_that_vary_stay_asterisks),
        cmocka_unit_test(any_path_comes_back_from_its_pattern_and_numbers),
        cmocka_unit_test(paths_are_tidied),
        cmocka_unit_test(system_folders_are_left_out_but_not_the_users_data),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "unit.h"

#include "base/filter.h"
#include "base/text.h"

static bool matches(const char *list, const char *name, bool any_case) {
    struct filter filter = {.any_case = any_case};
    struct error error = {""};
    if (!filter_parse(&filter, list, &error))
        fail_msg("%s: %s", list, error.text);
    bool matched = filter_matches(&filter, name);
    filter_free(&filter);
    return matched;
}

TEST(each_kind_of_rule_matches_its_names_alone) {
    static const char *const cases[][3] = {
        /* A list, a name in it, and one that is not. */
        {"setup,halo", "halo", "hal"},
        {"setup,halo", "setup", "setup2"},
        {" a , b ,, ", "b", ""},
        {"time step,x", "time step", "time"},
        {"n=3", "n=3", "n"},
        {"\"f(x), g\"", "f(x), g", "g"},
        {"a\\,b", "a,b", "a"},
        {"match(a,b),c", "b", "match"},
        {"startswith(ha,MPI_),c", "MPI_Send", "cd"},
        {"StartsWith (ha)", "halo", "Halo"},
        {"regex(s.*e)", "solve", "solver"},
        {"regex(olve)", "olve", "solve"},
        {"regex(\"a|ab\")", "ab", "abb"},
        {"regex(\"^MPI_(Send|Recv)$\")", "MPI_Recv", "MPI_Irecv"},
        {"regex(\"(^a|^b)[xy]+[^_]*\")", "bxyz", "bz"},
        {"regex(\"^a$|^b$|^.{900}$\")", "b", "ab"},
        {"regex(\"level[0-9]{1,3}\")", "level120", "level1200"},
        {"regex(\"a\\\\.b\")", "a.b", "axb"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        if (!matches(cases[i][0], cases[i][1], false) || matches(cases[i][0], cases[i][2], false))
            fail_msg("%s", cases[i][0]);
    }
    assert_false(matches("", "", false));
}

TEST(letter_case_is_ignored_on_request) {
    static const char *const lists[] = {"mpi_send", "startswith(mpi_s)", "regex(mpi_s.*)"};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        assert_true(matches(lists[i], "MPI_Send", true));
        assert_false(matches(lists[i], "MPI_Send", false));
    }
}

TEST(a_bad_list_is_refused_with_the_cause) {
    static const char *const cases[][2] = {
        {"\"a", "quote is never closed"},
        {"match(a", "'(' is never closed"},
        {"a)", "closes nothing"},
        {"endswith(a)", "'endswith(' is not"},
        {"regex(a(b))", "quote a name"},
        {"regex([a)", "is not a regular expression"},
        /* These would take the C library minutes or gigabytes. */
        {"regex(\"(a*)\\\\1\")", "too long or complex"},
        {"regex(\"((a{99}){99}){99}\")", "too long or complex"},
        {"regex(\"(^|$){1,100}\")", "too long or complex"},
        {"regex(\"(\\\\b|\\\\B){30}\")", "too long or complex"},
        {"regex(\"((a?|b?){30})*\")", "too long or complex"},
        {"regex(\"(b*|(a?|b?)\\\\b(^|$))+$\")", "too long or complex"},
        {"regex(a++++++++++++++++++++++++++++++)", "too long or complex"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct filter filter = {0};
        struct error error;
        assert_false(filter_parse(&filter, cases[i][0], &error));
        assert_holds(error.text, cases[i][1]);
        assert_int_equal(filter.rules.count, 0);
    }
}

TEST(any_name_can_be_spelled) {
    uint64_t seed = 4;
    for (int round = 0; round < 500; round++) {
        struct text name = {0}, list = {0};
        for (uint32_t length = 1 + random_below(&seed, 8); length--;) {
            char character = "ab ,=()\"\\\t"[random_below(&seed, 10)];
            text_add_char(&name, character);
            text_printf(&list, "\\%c", character);
        }
        assert_true(matches(text_string(&list), text_string(&name), false));
        assert_false(matches(text_string(&list), text_string(&name) + 1, false));
        text_free(&name);
        text_free(&list);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_of_rule_matches_its_names_alone),
        cmocka_unit_test(letter_case_is_ignored_on_request),
        cmocka_unit_test(a_bad_list_is_refused_with_the_cause),
        cmocka_unit_test(any_name_can_be_spelled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

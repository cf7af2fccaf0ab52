#include "unit.h"

#include "profile/names.h"

TEST(patterns_are_filled_from_the_globals) {
    static const struct {
        const char *pattern, *filled, *kept;
    } cases[] = {
        {"run-%size%.cali", "run-64.cali", NULL},
        {"%size%%size%", "6464", NULL},
        {"%[4]size%|%[1]size%", "64  |64", NULL},
        {"%mpi.rank%/100%%", "7/100%", NULL},
        {"50% done", "50% done", NULL},
        {"%again%", "%size%", NULL},
        {"a%nothing%b%size%", "anothingb64", "a%nothing%b64"},
    };
    struct profile *profile = profile_new();
    profile_set_integer(profile, "size", PROFILE_INT, 64);
    profile_set_text(profile, "again", "%size%");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct text filled = {0}, kept = {0};
        assert_int_equal(name_expand(&filled, cases[i].pattern, profile, 7, false), !cases[i].kept);
        name_expand(&kept, cases[i].pattern, profile, 7, true);
        assert_string_equal(text_string(&filled), cases[i].filled);
        assert_string_equal(text_string(&kept), cases[i].kept ? cases[i].kept : cases[i].filled);
        text_free(&filled);
        text_free(&kept);
    }
    struct text name = {0};
    assert_true(name_expand(&name, "%mpi.rank%%[999999999]size%", profile, PROFILE_NONE, false));
    assert_int_equal(name.length, 80);
    text_free(&name);
    profile_free(profile);
}

TEST(a_ranks_file_leads_back_to_the_output) {
    static const char *const cases[][2] = {{"run.cali", "run.rank-12.cali"},
                                           {"v1.2/run", "v1.2/run.rank-12"},
                                           {"a.b.cali", "a.b.rank-12.cali"},
                                           {".cali", ".rank-12.cali"},
                                           {"x.rank-3.cali", "x.rank-3.rank-12.cali"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct text part = {0}, whole = {0};
        name_add_part(&part, cases[i][0], "12");
        assert_string_equal(text_string(&part), cases[i][1]);
        assert_true(name_add_whole(&whole, cases[i][1]));
        assert_string_equal(text_string(&whole), cases[i][0]);
        text_free(&part);
        text_free(&whole);
    }
    struct text none = {0};
    assert_false(name_add_whole(&none, "run.rank-.cali"));
    assert_false(name_add_whole(&none, "run.rank-1x.cali"));
    assert_false(name_add_whole(&none, "a.rank-1/run.cali"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(patterns_are_filled_from_the_globals),
        cmocka_unit_test(a_ranks_file_leads_back_to_the_output),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "base/file.h"
#include "profile/recipe.h"
#include "unit.h"

#include <glob.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define SMALL                                                                                      \
    "title Small one\ncpu Maker-6-5[0-4]-*\nevent a A 0x3c\nevent b B\nevent c C\nslots = 4 * a\n" \
    "retiring = b / slots\nbad_spec = 0 * a\nfe_bound = 0 * a\nbe_bound = 1 - retiring\n"          \
    "mem_bound = c / slots\n"

static struct recipe *parse(const char *text, struct error *error) {
    return recipe_parse(text, strlen(text), error);
}

static uint32_t find_x(void *context, const char *name, size_t length) {
    (void)context;
    return length == 1 && *name == 'x' ? 0 : FORMULA_NO_NAME;
}

static double value_of(const char *text) {
    struct formula formula = {0};
    struct error error;
    assert_true(formula_parse(&formula, text, find_x, NULL, &error));
    double value = formula_value(&formula, (double[]){6});
    free(formula.steps.items);
    return value;
}

TEST(formulas_follow_arithmetic) {
    assert_true(value_of("1 + 2 * x - 8 / 4 / 2 - 1") == 11);
    assert_true(value_of("-(1+2)*-x") == 18);
    assert_true(value_of("MIN(x, 2) + max(x, 1e1) + .5") == 12.5);
    assert_true(value_of("if(x / 2 > 2, 7, 8) + if(x < 2, 10, 20)") == 27);
    assert_true(value_of("0 / 0") == 0);
    assert_true(isnan(value_of("max(0, x / 0)")));
}

TEST(shares_are_absent_without_their_events) {
    struct error error;
    struct recipe *recipe = parse(SMALL, &error);
    double shares[TOPDOWN_PARTS];
    assert_true(recipe_apply(recipe, (double[]){100, 100, 200}, shares) == 400);
    assert_true(shares[TOPDOWN_MEM_BOUND] == 0.5 && shares[TOPDOWN_CORE_BOUND] == 0.25);
    assert_true(isnan(shares[TOPDOWN_FETCH_LAT]) && isnan(shares[TOPDOWN_SMT_CONTENTION]));
    recipe_apply(recipe, (double[]){100, 100, 900}, shares); /* A child is held to its parent. */
    assert_true(shares[TOPDOWN_MEM_BOUND] == 0.75 && shares[TOPDOWN_CORE_BOUND] == 0);
    recipe_apply(recipe, (double[]){100, 100, NAN}, shares);
    assert_true(shares[TOPDOWN_BE_BOUND] == 0.75 && isnan(shares[TOPDOWN_CORE_BOUND]));
    assert_true(recipe_apply(recipe, (double[]){0, 0, 0}, shares) == 0);
    assert_true(isnan(shares[TOPDOWN_BE_BOUND]));
    assert_int_equal(recipe_needs(recipe, TOPDOWN_BE_BOUND), 3);
    assert_int_equal(recipe_needs(recipe, TOPDOWN_CORE_BOUND), 7);
    recipe_free(recipe);
}

TEST(shares_that_sum_far_from_one_are_refused) {
    static const struct {
        double backend, sibling;
        bool accepted;
    } cases[] = {{90, 0, true}, {50, 40, true}, {70, 0, true},   {110, 0, true},
                 {0, 0, false}, {60, 0, false}, {90, 30, false}, {0, NAN, true}};
    struct error error;
    struct recipe *recipe =
        parse("event c C\nevent b B\nevent s S\nslots = c\nretiring = 0.1 * c / c\n"
              "bad_spec = 0 * c\nfe_bound = 0 * c\nbe_bound = b / c\n"
              "smt_contention = s / c",
              &error);

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        double shares[TOPDOWN_PARTS];
        double slots =
            recipe_apply(recipe, (double[]){100, cases[i].backend, cases[i].sibling}, shares);
        assert_true(slots == (cases[i].accepted ? 100 : RECIPE_REFUSED));
        assert_true(isnan(shares[TOPDOWN_RETIRING]) ? !cases[i].accepted : cases[i].accepted);
    }
    recipe_free(recipe);
}

TEST(a_recipe_reads_alike_however_it_was_saved) {
    struct error error;
    struct recipe *recipe =
        parse("\xef\xbb\xbf  TITLE Small one \r\n\r\nCpu\tmaker-6-5[0-4]-*, other\r\n"
              "Event A A 0X3C # cycles\revent b\tB\nSLOTS=4*a\r\nretiring= B/slots\r\n"
              "bad_spec =0*a\r\nfe_bound = 0 * a\r\nBE_Bound = 1 - Retiring",
              &error);
    double shares[TOPDOWN_PARTS];
    assert_that(recipe);
    assert_string_equal(recipe->title, "Small one");
    assert_true(recipe_suits(recipe, "Maker-6-54-1") && !recipe_suits(recipe, "Maker-6-55-1"));
    assert_true(recipe->events.items[0].config == 0x3c && !recipe->events.items[1].raw);
    recipe_apply(recipe, (double[]){100, 100}, shares);
    assert_true(shares[TOPDOWN_BE_BOUND] == 0.75);
    recipe_free(recipe);
}

TEST(mistakes_name_their_line) {
    static const char *const cases[][2] = {
        {SMALL "x = x + 1", "line 12: 'x' is not defined"},
        {SMALL "\r\nA = 1", "line 13: 'A' is defined twice"},
        {SMALL "x = 1,8", "line 12: expected an operator at ',8'"},
        {SMALL "x = min(1)", "line 12: expected ','"},
        {SMALL "x = (1", "line 12: expected ')' at the end"},
        {SMALL "x = ((((((((((((((((((((((((((((((((((1", "line 12: a formula nests at most"},
        {SMALL "event d D 60", "line 12: '60' is no raw code"},
        {SMALL "event d b", "line 12: the event b is listed twice"},
        {SMALL "evnt d D", "line 12: a line begins with"},
        {SMALL "mem_bund = a", "line 12: 'mem_bund' is never used"},
        {"", "it does not work out 'retiring'"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error error;
        assert_null(parse(cases[i][0], &error));
        error.text[strlen(cases[i][1])] = '\0';
        assert_string_equal(error.text, cases[i][1]);
    }
}

#define RAPIDS "Sapphire, Emerald and Granite Rapids"
#define ZEN_2 "Zen 2 (estimated)"
#define ZEN_3 "Zen 3 (estimated)"

TEST(each_cpu_has_its_one_recipe) {
    /* clang-format off */
    static const char *const cpus[][2] = {
        {"GenuineIntel-6-3F-2", "Haswell"}, {"GenuineIntel-6-4F-1", "Broadwell"},
        {"GenuineIntel-6-55-7", "Skylake and Cascade Lake"}, {"GenuineIntel-6-6A-6", "Ice Lake"},
        {"GenuineIntel-6-8F-8", RAPIDS}, {"GenuineIntel-6-CF-2", RAPIDS},
        {"GenuineIntel-6-AD-1", RAPIDS}, {"GenuineIntel-6-AE-1", RAPIDS}, {"GenuineIntel-6-AF-3", ""},
        {"AuthenticAMD-23-31-0", ZEN_2}, {"AuthenticAMD-23-71-0", ZEN_2},
        {"AuthenticAMD-23-1-2", ""}, {"AuthenticAMD-23-8-2", ""}, {"AuthenticAMD-23-18-1", ""},
        {"arm-41-D8E-r0p0", "Neoverse N3"}, {"arm-41-D84-r0p1", "Neoverse V3"},
        {"AuthenticAMD-25-11-1", "Zen 4"}, {"AuthenticAMD-25-A0-2", "Zen 4"},
        {"AuthenticAMD-25-1-1", ZEN_3}, {"AuthenticAMD-25-50-0", ZEN_3},
        {"AuthenticAMD-25-30-1", ZEN_3}, {"AuthenticAMD-25-21-0", ZEN_3},
        {"AuthenticAMD-25-61-2", "Zen 4"}, {"AuthenticAMD-25-90-1", "Zen 4"},
        {"AuthenticAMD-26-2-1", "Zen 5"}, {"AuthenticAMD-26-50-0", ""},
        {"arm-41-D40-r1p1", "Neoverse V1"}, {"arm-41-D4F-r0p0", "Neoverse V2"},
        {"arm-41-D49-r0p3", "Neoverse N2"}, {"arm-41-D49-r0p0", "Neoverse N2 before r0p3"}};
    /* clang-format on */
    struct text titles[COUNT_OF(cpus)] = {0};
    glob_t files;
    assert_int_equal(glob("lib/modes/papi/recipes/*.recipe", 0, NULL, &files), 0);
    for (size_t file = 0; file < files.gl_pathc; file++) {
        struct text content = {0};
        struct error error;
        assert_true(file_read(files.gl_pathv[file], RECIPE_LIMIT_BYTES, &content, &error));
        struct recipe *recipe = parse(text_string(&content), &error);
        assert_that(recipe);
        for (size_t i = 0; i < COUNT_OF(cpus); i++)
            text_add(&titles[i], recipe_suits(recipe, cpus[i][0]) ? recipe->title : "");
        recipe_free(recipe);
        text_free(&content);
    }
    for (size_t i = 0; i < COUNT_OF(cpus); i++) {
        assert_string_equal(text_string(&titles[i]), cpus[i][1]);
        text_free(&titles[i]);
    }
    globfree(&files);
}

/* What a profile carries of a recipe must give the reporter the same recipe. */
TEST(damaged_recipes_are_refused_or_survive_the_profile) {
    static const char marks[] = " \t\r\n#=()+-*/,<.0a\x01\xff";
    uint64_t seed = 5;
    unsigned accepted = 0;
    for (int round = 0; round < 5000; round++) {
        char text[] = SMALL;
        struct error error;
        double shares[TOPDOWN_PARTS];
        for (uint32_t edits = 1 + random_below(&seed, 3); edits; edits--)
            text[random_below(&seed, sizeof text - 1)] =
                marks[random_below(&seed, sizeof marks - 1)];
        struct recipe *recipe = parse(text, &error);
        if (!recipe)
            continue;
        accepted++;
        struct recipe *again = parse(text_string(&recipe->text), &error);
        assert_that(again);
        assert_string_equal(text_string(&again->text), text_string(&recipe->text));
        recipe_apply(again, (double[]){random_below(&seed, 9), random_below(&seed, 9), 5}, shares);
        for (int part = 0; part < TOPDOWN_PARTS; part++)
            assert_false(shares[part] < 0 || shares[part] > 1);
        recipe_free(recipe);
        recipe_free(again);
    }
    assert_in_range(accepted, 100, 4000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(formulas_follow_arithmetic),
        cmocka_unit_test(shares_are_absent_without_their_events),
        cmocka_unit_test(shares_that_sum_far_from_one_are_refused),
        cmocka_unit_test(a_recipe_reads_alike_however_it_was_saved),
        cmocka_unit_test(mistakes_name_their_line),
        cmocka_unit_test(each_cpu_has_its_one_recipe),
        cmocka_unit_test(damaged_recipes_are_refused_or_survive_the_profile)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

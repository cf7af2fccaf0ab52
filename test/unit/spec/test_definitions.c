/* Queries, and the options and configs that a program defines. */
#include "unit.h"

#include "spec/parse.h"

static const struct ranktap_mode *const *no_plugins(const char *unknown_option) {
    static const struct ranktap_mode *const list[] = {NULL};
    (void)unknown_option;
    return list;
}

/* Each column is written as NAME|ALIAS|UNIT=ACROSS(ON_RANK(ATTRIBUTE)). */
static void assert_query(const char *local, const char *cross, const char *expected,
                         const char *expected_unserved) {
    static const char *const statistics[] = {"min", "max", "avg", "sum", "variance", "", "each"};
    struct arena arena = {0};
    struct text found = {0}, unserved = {0};

    const struct query_column *column = query_read(local, cross, &arena, &unserved);
    for (; column; column = column->next) {
        if (column->is_shown)
            text_printf(&found, "%s|%s|%s=%s(%s(%s)) ", column->name, column->alias, column->unit,
                        statistics[column->across_ranks], statistics[column->on_rank],
                        column->attribute);
    }

    assert_string_equal(text_string(&found), expected);
    assert_string_equal(text_string(&unserved), expected_unserved);
    text_free(&found);
    text_free(&unserved);
    arena_free(&arena);
}

TEST(statistics_of_attributes_are_columns) {
    assert_query("select any(max#B/Rep) as \"B (rep)\" unit B", "SELECT avg(any#max#B/Rep) AS B",
                 "any#max#B/Rep|B (rep)|B=each(max(B/Rep)) avg#any#max#B/Rep|B|=avg(max(B/Rep)) ",
                 "");
    assert_query("let c = first(sum#cells, cells) aggregate sum(c) group by path",
                 "select min(sum#c), variance(sum#c)",
                 "min#sum#c||=min(sum(cells)) variance#sum#c||=variance(sum(cells)) ", "");
}

TEST(the_rest_is_declined_in_words) {
    assert_query("select ratio(a,b,100) as r, min(a) group by Kind",
                 "select max(ratio#a/b) group by Kind", "min#a||=each(min(a)) ",
                 "'select ratio(a,b,100)', 'group by Kind', 'select max(ratio#a/b)'");
    assert_query("let c=first(sum#x) if loop,d=scale(x,2) select sum(c),sum(d)", "", "",
                 "'select sum(c)', 'select sum(d)'");
    assert_query("select sum(sum#x) where not loop", "", "",
                 "'where loop', and so all its columns");
    assert_query("select sum(sum#x) format tree", "", "",
                 "the query from 'format tree' on, and so all its columns");
}

TEST(no_query_is_dropped_without_a_word) {
    static const char *const pieces[] = {"select ", "let ", "group by ", "where ", "sum(", "max#x",
                                         "first(",  ")",    ",",         " as ",   "\"",   "=",
                                         " ",       "\\",   " if ",      "a"};
    uint64_t seed = 21;

    for (int round = 0; round < 20000; round++) {
        struct arena arena = {0};
        struct text query = {0}, unserved = {0};
        text_add(&query, "select ");
        for (uint32_t left = random_below(&seed, 10); left; left--)
            text_add(&query, RANDOM_OF(&seed, pieces));

        if (!query_read(text_string(&query), "", &arena, &unserved) && !unserved.length)
            fail_msg("%s", text_string(&query));

        text_free(&query);
        text_free(&unserved);
        arena_free(&arena);
    }
}

static struct spec parse_with(definitions_adder *adder, const char *json, const char *config) {
    struct spec spec = {.modes = no_plugins};
    struct error error;
    assert_true(adder(&spec.definitions, json_tree_read(json, &spec.strings, &error), &spec.strings,
                      &error));
    spec_parse(&spec, config);
    return spec;
}

TEST(an_option_switches_on_what_it_inherits) {
    struct spec spec = parse_with(
        definitions_add_options,
        "[{name: a, inherit: [b, profile.mpi]}, {name: b, inherit: [a, main_thread_only]},"
        " {name: c, services: [libpfm]}, {name: d, config: {CALI_X: 1}}]",
        "spot(a,profile.mpi=false),spot(a=false,c,d)");

    assert_true(spec_enabled(&spec.channels.items[0], "main_thread_only"));
    assert_false(spec_enabled(&spec.channels.items[0], "profile.mpi"));
    assert_false(spec_enabled(&spec.channels.items[1], "main_thread_only"));

    assert_int_equal(spec.problems.count, 2);
    assert_int_equal(spec.problems.items[0].fault, SPEC_NOT_SERVED);
    assert_holds(spec.problems.items[0].text, "'c', ranktap leaves out the service 'libpfm'");
    assert_holds(spec.problems.items[1].text, "'d', ranktap leaves out CALI_X");
    spec_free(&spec);
}

TEST(a_config_becomes_the_nearest_of_ours) {
    struct spec spec = parse_with(definitions_add_configs,
                                  "{name: mine, services: [event, mpi, report],"
                                  " config: {CALI_REPORT_FILENAME: \"a,\\\"b\"},"
                                  " defaults: {level: 2, order_by_time: true}}",
                                  "mine,mine(output=x),level=3");
    const struct spec_channel *channels = spec.channels.items;

    assert_int_equal(spec.problems.count, 0);
    assert_int_equal(spec.channels.count, 2);
    assert_string_equal(channels[0].config->name, "runtime-report");
    assert_string_equal(spec_value(&channels[0], "output"), "a,\"b");
    assert_string_equal(spec_value(&channels[1], "output"), "x");
    assert_string_equal(spec_value(&channels[1], "level"), "3");
    assert_true(spec_enabled(&channels[1], "profile.mpi") &&
                spec_enabled(&channels[1], "order_by_time"));
    spec_free(&spec);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(statistics_of_attributes_are_columns),
        cmocka_unit_test(the_rest_is_declined_in_words),
        cmocka_unit_test(no_query_is_dropped_without_a_word),
        cmocka_unit_test(an_option_switches_on_what_it_inherits),
        cmocka_unit_test(a_config_becomes_the_nearest_of_ours),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

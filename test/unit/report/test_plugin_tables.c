/* Tables, facts and findings that only their plug-in knows of. */
#include "planted.h"

#include "table/declaration.h"
#include "tools/report/documents/render_csv.h"
#include "unit.h"

static const struct ranktap_table_column columns[] = {
    {.metric = "x.time", .key = "time", .heading = "Time"},
    {.metric = "x.opens", .key = "opens", .heading = "Opens", .across = RANKTAP_ACROSS_MAX},
    {.metric = "x.size", .key = "name", .across = RANKTAP_ACROSS_AVG},
    {0}};

static void declare(struct profile *profile, const struct ranktap_table *table) {
    struct text value = {0};
    struct error error;
    assert_true(declaration_check(table, &error));
    declaration_write(&value, table);
    profile_set_rank_fact(profile, 0, DECLARATION_FACT_PREFIX "x.files", text_string(&value));
    text_free(&value);
}

static uint32_t add_file(struct profile *profile, uint32_t parent, const char *name, double ms,
                         double opens) {
    uint32_t row = profile_node(profile, parent, "", name);
    for (uint32_t rank = 0; rank < 2; rank++) {
        profile_add_value(profile, row, profile_metric(profile, "x.time", "ns"), rank, ms * MS);
        profile_add_value(profile, row, profile_metric(profile, "x.opens", "count"), rank,
                          opens + rank);
    }

    return row;
}

/* Two ranks that run for 1 s. `finding` may be NULL. */
static struct profile *with_files(const struct ranktap_table_finding *finding) {
    struct profile *profile = PLANTED(2, 0, 0, STEP("work", 1000));
    uint32_t table = profile_table(profile, "x.files");
    add_file(profile, table, "small", 100, 50);
    add_file(profile, add_file(profile, table, "large", 300, 9), "part", 300, 9);

    struct ranktap_table_finding findings[2] = {0};
    if (finding)
        findings[0] = *finding;
    declare(profile, &(struct ranktap_table){"x.files", "Files", "File", columns, findings});
    return profile;
}

#define RULE(...) \
    with_files(&(struct ranktap_table_finding){"slow", "Slow files", "Cache", __VA_ARGS__})

TEST(a_finding_needs_every_test_that_is_set) {
    assert_finds(RULE(.time_column = "time", .above_share = 0.29, .saves = 0.5), "slow  [] 150");
    assert_finds(RULE(.time_column = "time", .above_share = 0.31, .saves = 0.5), "");
    assert_finds(RULE(.time_column = "time", .saves = 0.5), "slow  [] 200");
    assert_finds(RULE(.column = "opens", .above = 50, .time_column = "time", .saves = 0.1),
                 "slow  [] 10");
    assert_finds(RULE(.column = "opens", .above = 51), "");
    assert_finds(RULE(.column = "opens", .above = 50, .time_column = "time", .above_share = 0.2),
                 "");
    assert_finds(RULE(.time_column = "opens", .saves = 1), "");
}

TEST(a_finding_without_a_saving_states_none) {
    char *text =
        render(&render_text, RULE(.column = "opens", .above = 5), (struct render_options){0});
    assert_contains(
        text,
        "1. Slow files\n   Files: 'small' has 51 in the column 'Opens', which is more than 5.");
    assert_contains(text, "rows.\n   Try: Cache.\n");
    free(text);

    text = render(&render_json, RULE(.column = "opens", .above = 5), (struct render_options){0});
    assert_contains(text, "{\"kind\": \"slow\", \"path\": [], \"ranks\": [], \"title\": ");
    free(text);
}

TEST(rows_are_sorted_and_nested) {
    char *text = render(&render_text, with_files(NULL), (struct render_options){0});
    assert_contains(text, "\nFile      Time  Opens\n"
                          "large   600 ms     10\n"
                          "  part  600 ms     10\n"
                          "small   200 ms     51\n");
    assert_null(strstr(text, "--metric"));
    free(text);
}

TEST(a_short_report_keeps_the_largest_rows) {
    struct profile *profile = with_files(NULL);
    for (char name[] = "a"; *name <= 'z'; ++*name)
        add_file(profile, profile_table(profile, "x.files"), name, *name - 'a', 1);

    char *text = render(&render_text, profile, (struct render_options){0});
    assert_contains(text, "\nv       42.0 ms      2\n\nNot shown: 21 table rows.");
    free(text);
}

TEST(a_damaged_description_still_shows_the_rows) {
    struct profile *profile = with_files(NULL);
    profile_set_rank_fact(profile, 0, DECLARATION_FACT_PREFIX "x.files", "table a;column b");

    char *text = render(&render_json, profile, (struct render_options){0});
    assert_contains(text, "{\"name\": \"small\", \"path\": [\"small\"], \"x.time_sum\": 0.2, ");
    assert_null(strstr(text, "\"facts\""));
    free(text);
}

static void add_run(struct named_csv *table, const char *name, struct profile *profile) {
    struct summary summary = summary_of(profile, PROFILE_NONE);
    struct render_run run = {.name = name, .summary = &summary};
    assert_true(named_csv_add_run(table, &run, &(struct render_options){0}));
    summary_free(&summary);
    profile_free(profile);
}

TEST(csv_has_the_columns_of_every_run) {
    static const struct ranktap_table_column later[] = {
        {.metric = "x.opens", .key = "=least", .across = RANKTAP_ACROSS_MIN},
        {.metric = "x.time", .key = "time"},
        {0}};
    struct profile *second = PLANTED(2, 0, 0, STEP("work", 1000));
    add_file(second, profile_table(second, "x.files"), "a/b", 1, 7);
    declare(second, &(struct ranktap_table){.name = "x.files", .columns = later});

    struct named_csv table = {.name = "x.files"};
    add_run(&table, "none", PLANTED(1, 0, 0, STEP("work", 1)));
    add_run(&table, "one", with_files(NULL));
    add_run(&table, "two", second);

    char *text;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    assert_true(named_csv_finish(&table, out));
    assert_int_equal(fclose(out), 0);
    assert_string_equal(
        text, "file,ranks,complete,name,path,\"time\",\"opens\",\"column.name\",\"'=least\"\n"
              "\"one\",2,true,\"large\",\"large\",0.6,10,,\n"
              "\"one\",2,true,\"part\",\"large/part\",0.6,10,,\n"
              "\"one\",2,true,\"small\",\"small\",0.2,51,,\n"
              "\"two\",2,true,\"a/b\",\"a\\/b\",0.002,,,7\n");
    free(text);
}

static void assert_refused(struct ranktap_table table, const char *reason) {
    struct error error;
    assert_false(declaration_check(&table, &error));
    assert_contains(error.text, reason);
}

TEST(faulty_descriptions_are_refused) {
    const struct ranktap_table_column twice[] = {{.metric = "a"}, {.metric = "b", .key = "a"}, {0}};
    const struct ranktap_table_finding findings[][2] = {
        {{"k", "T", "A", .column = "absent"}},
        {{"k", "T", "A", .above = 1}},
        {{"k", "T", NULL, .column = "time"}},
        {{"k", "T", "A", .time_column = "time", .above_share = 10}},
    };
    const char *const reasons[] = {"key of no column", "tests no column", "lacks",
                                   "outside 0 to 1"};

    assert_refused((struct ranktap_table){.columns = columns}, "its name");
    assert_refused((struct ranktap_table){.name = "mpi", .columns = columns}, "itself");
    assert_refused((struct ranktap_table){.name = "x"}, "no columns");
    assert_refused((struct ranktap_table){.name = "x", .columns = twice}, "two columns");
    for (size_t i = 0; i < COUNT_OF(findings); i++)
        assert_refused((struct ranktap_table){"x", .columns = columns, .findings = findings[i]},
                       reasons[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_finding_needs_every_test_that_is_set),
        cmocka_unit_test(a_finding_without_a_saving_states_none),
        cmocka_unit_test(rows_are_sorted_and_nested),
        cmocka_unit_test(a_short_report_keeps_the_largest_rows),
        cmocka_unit_test(a_damaged_description_still_shows_the_rows),
        cmocka_unit_test(csv_has_the_columns_of_every_run),
        cmocka_unit_test(faulty_descriptions_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

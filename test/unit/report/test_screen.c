/* The account, and the text report's limit of 50 lines. */
#include "planted.h"

#include "profile/stacks.h"
#include "table/declaration.h"
#include "table/table.h"
#include "tools/report/account.h"
#include "unit.h"

static const struct render_options defaults;

static size_t count_lines(const char *text) {
    size_t lines = 0;
    for (; *text; text++)
        lines += *text == '\n';
    return lines;
}

TEST(a_part_that_a_mode_adds_comes_out_of_the_others) {
    static const struct account_kind files = {"files", "file I/O", false, false};
    struct profile *profile =
        PLANTED(2, 0, 0, STEP("work", 600), STEP("MPI_Allreduce", 400, .fastest_ms = 0.03));
    struct summary summary = summary_of(profile, PROFILE_NONE);
    struct account account = account_of(&summary);

    account_add(&account, &files, 100 * MS, 0);
    account_add(&account, &account_queueing, 200 * MS, 400.0L * MS / 3);
    account_add(&account, &account_queueing, 100 * MS, 0);

    uint32_t permille[ACCOUNT_PART_LIMIT];
    account_round(&account, permille);
    assert_int_equal(account.count, 5);
    assert_memory_equal(permille, ((uint32_t[]){333, 267, 0, 67, 333}), 5 * sizeof *permille);

    summary_free(&summary);
    profile_free(profile);
}

TEST(the_account_claims_no_more_than_was_measured) {
    char *text = render(&render_text, imbalanced(4, 1, 400), defaults);
    assert_contains(text, "  computing   70.0%   700 ms");
    assert_contains(text, "  in MPI      30.0%   300 ms");
    assert_null(strstr(text, "MPI waiting"));
    free(text);

    text = render(&render_text, bare_profile(2, 2), defaults);
    assert_null(strstr(text, "computing"));
    free(text);
}

TEST(polls_are_no_transfer) {
    struct profile *profile =
        PLANTED(2, 0, 0, STEP("work", 600), STEP("MPI_Iprobe", 300),
                STEP("MPI_Sendrecv", 100, .fastest_ms = 10, .size_class = 25, .sends = true));
    char *text = render(&render_text, profile, defaults);
    assert_contains(text, "  MPI transfer   10.0%");
    assert_contains(text, "  MPI polling    30.0%");
    free(text);
}

TEST(what_was_left_out_takes_one_line) {
    struct profile *profile = sample_profile();
    for (uint32_t rank = 0; rank < 4; rank++) {
        profile_set_rank_fact(profile, rank, FACT_LEFT_OUT_PREFIX "sampling", "no timer");
        profile_set_rank_fact(profile, rank, FACT_LEFT_OUT_PREFIX "placement", "no hwloc");
    }

    char *text = render(&render_text, profile, defaults);
    assert_contains(text,
                    "\nNot recorded: sampling, placement. What needs that was not looked for; "
                    "--all says why.\n");
    assert_null(strstr(text, "no timer"));
    free(text);
}

static struct profile *with_specks(void) {
    return PLANTED(2, 0, 0, STEP("work", 900), STEP("speck", 0.1), STEP("MPI_Barrier", 99),
                   STEP("MPI_Comm_rank", 0.1));
}

TEST(rows_that_round_to_nothing_fold_away) {
    char *text = render(&render_text, with_specks(), defaults);
    assert_null(strstr(text, "speck"));
    assert_null(strstr(text, "MPI_Comm_rank"));
    assert_contains(text, "Not shown: 2 tree rows, 1 MPI function.");
    free(text);

    text = render(&render_text, with_specks(), (struct render_options){.all = true});
    assert_contains(text, "speck");
    free(text);
}

TEST(a_phrase_loses_its_end) {
    struct table table = {.width = 48};
    table_column(&table, TABLE_PHRASES, "Call site");
    text_add(table_cell(&table), "MPI_Send in CommBrick::forward_comm (liblammps.so.0+0x2b0caa)");

    struct text text = {0};
    table_finish(&table, &text);
    assert_string_equal(text_string(&text), "Call site\nMPI_Send in CommBrick::forward_comm ...\n");
    text_free(&text);
}

static uint32_t add_row(struct profile *profile, uint32_t parent, const char *attribute,
                        const char *stem, int number, const char *metric, double ms) {
    char name[200];
    snprintf(name, sizeof name, "%s%d", stem, number);
    if (number < 0)
        name[strlen(stem)] = '\0';

    uint32_t row = profile_node(profile, parent, attribute, name);
    for (uint32_t rank = 0; rank < profile->size; rank++) {
        put(profile, row, metric, rank, ms * MS);
        if (strcmp(metric, METRIC_SAMPLED) == 0)
            put(profile, row, METRIC_SAMPLED_SELF, rank, ms * MS);
    }

    return row;
}

static void add_code(struct profile *profile) {
    static const char function[] = "solver::Grid<double, 3>::sweep_";
    uint32_t functions =
        add_row(profile, PROFILE_TABLES, "", TABLE_SAMPLED, -1, METRIC_SAMPLED, 900);
    uint32_t stacks = profile_table(profile, TABLE_STACKS);
    uint32_t call =
        profile_node(profile, profile_table(profile, TABLE_CALLSITES), ATTRIBUTE_MPI, "MPI_Recv");

    for (int i = 0; i < 40; i++) {
        uint32_t row = add_row(profile, functions, "app", function, i, METRIC_SAMPLED, 22);
        add_row(profile, row, ATTRIBUTE_LINE, "/home/u/grid.cpp:", i, METRIC_SAMPLED, 22);
        add_row(profile, stacks, ATTRIBUTE_FUNCTION, function, i, METRIC_SAMPLED, 22);
        row = add_row(profile, profile_table(profile, TABLE_USER_STACKS), ATTRIBUTE_FUNCTION,
                      function, i, METRIC_SAMPLED_WORK, 22);
        add_row(profile, row, ATTRIBUTE_LINE, "/home/u/grid.cpp:", i, METRIC_SAMPLED_WORK, 22);
        add_row(profile, call, ATTRIBUTE_FUNCTION, "exchange\thalo.cpp:", i, METRIC_TIME, 5);
    }
}

static uint32_t add_work(struct profile *profile, uint32_t parent, const char *attribute,
                         const char *name, double ms) {
    return add_row(profile, parent, attribute, name, -1, METRIC_SAMPLED_WORK, ms);
}

TEST(a_user_function_has_its_libraries_time_but_not_its_callees_or_ranktaps) {
    struct profile *profile = PLANTED(2, 0, 0, STEP("work", 1000));
    uint32_t functions =
        add_row(profile, PROFILE_TABLES, "", TABLE_SAMPLED, -1, METRIC_SAMPLED, 1000);
    add_row(profile, functions, "libblas.so", "kernel", -1, METRIC_SAMPLED, 100);
    add_row(profile, profile_table(profile, TABLE_STACKS), ATTRIBUTE_FUNCTION, "kernel", -1,
            METRIC_SAMPLED, 100);

    uint32_t outer = add_work(profile, profile_table(profile, TABLE_USER_STACKS),
                              ATTRIBUTE_FUNCTION, "outer", 900);
    add_work(profile, outer, ATTRIBUTE_LINE, "a.c:1", 500);
    uint32_t line = add_work(profile, outer, ATTRIBUTE_LINE, "a.c:2", 400);
    add_work(profile, line, ATTRIBUTE_LIBRARY_CALL, ROW_RANKTAP, 250);
    add_work(profile, line, ATTRIBUTE_LIBRARY_CALL, "qsort", 50);

    uint32_t inner = add_work(profile, outer, ATTRIBUTE_FUNCTION, "inner", 500);
    line = add_work(profile, inner, ATTRIBUTE_LINE, "a.c:9", 500);
    add_work(profile, line, ATTRIBUTE_LIBRARY_CALL, "dgemm", 400);

    char *text = render(&render_text, profile, defaults);
    assert_contains(text, "\ninner (a.c:9), mostly in dgemm  50.0%");
    assert_contains(text, "\nouter (a.c:2)                   15.0%");

    char *table = strstr(text, "Hot user function");
    *strstr(table, "\n\n") = '\0';
    assert_null(strstr(table, "kernel"));
    free(text);
}

/* Each table makes a finding, whose advice has that many words. */
static void add_plugin_tables(struct profile *profile, int words) {
    static const struct ranktap_table_column columns[] = {
        {.metric = "x.time", .key = "time", .heading = "Time"}, {0}};
    profile_metric(profile, "x.time", "ns");

    for (int i = 0; i < 8; i++) {
        struct text name = {0}, advice = {0}, value = {0};
        text_printf(&name, DECLARATION_FACT_PREFIX "files%d", i);
        for (int word = 0; word < words; word++)
            text_printf(&advice, "advice%d ", i);

        const char *table = skip_prefix(name.bytes, DECLARATION_FACT_PREFIX);
        struct ranktap_table_finding findings[2] = {
            {"slow", "Slow files", advice.bytes, .time_column = "time", .saves = 0.5}};
        declaration_write(&value,
                          &(struct ranktap_table){table, "Files", "File", columns, findings});
        profile_set_rank_fact(profile, 0, name.bytes, value.bytes);
        for (int row = 0; row < 30; row++)
            add_row(profile, profile_table(profile, table), "", "file ", row, "x.time", 10);

        text_free(&name);
        text_free(&advice);
        text_free(&value);
    }
}

static struct profile *crowded(int advice_words, int warnings) {
    struct profile *profile = PLANTED(16, 2, 1, STEP("main/solve/work", 600, 1000),
                                      STEP("main/solve/MPI_Allreduce", 400, 0));
    for (int i = 0; i < 100; i++)
        add_row(profile, node_at(profile, "main"), "region", "phase ", i, METRIC_TIME, 5);
    for (uint32_t rank = 0; rank < 16; rank++)
        profile_add_pair(profile, &(struct profile_pair){rank, (rank + 1) % 16, 10, 1000});

    for (int i = 0; i < warnings; i++) {
        char text[400];
        snprintf(text, sizeof text, "%099d %099d %099d", i, i, i);
        profile_add_warning(profile, &(struct profile_warning){.text = text});
    }

    add_code(profile);
    add_plugin_tables(profile, advice_words);
    return profile;
}

TEST(any_report_fits_50_lines) {
    for (size_t width = 60; width <= 140; width += 20) {
        for (int words = 1; words < 60; words *= 7) {
            struct render_options options = {.width = width};
            char *text = render(&render_text, crowded(words, words / 5), options);

            assert_in_range(count_lines(text), 44, 50);
            assert_contains(text, "\n5. Slow files");
            assert_contains(text, "  computing");
            assert_contains(text, "Not shown: ");
            free(text);
        }
    }
}

TEST(the_programs_own_code_keeps_its_place_on_a_full_screen) {
    char *text = render(&render_text, crowded(1, 0), defaults);
    assert_contains(text, "\n    work ");
    assert_contains(text, "::sweep_0 (grid.cpp:0)");
    assert_contains(text, "MPI_Recv in exchange (halo.cpp:0)");
    free(text);

    text = render(&render_text, crowded(1, 0), (struct render_options){.all = true});
    assert_contains(text, "phase 99");
    assert_contains(text, "file 29");
    assert_null(strstr(text, "Not shown"));
    free(text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_part_that_a_mode_adds_comes_out_of_the_others),
        cmocka_unit_test(the_account_claims_no_more_than_was_measured),
        cmocka_unit_test(polls_are_no_transfer),
        cmocka_unit_test(what_was_left_out_takes_one_line),
        cmocka_unit_test(rows_that_round_to_nothing_fold_away),
        cmocka_unit_test(a_phrase_loses_its_end),
        cmocka_unit_test(a_user_function_has_its_libraries_time_but_not_its_callees_or_ranktaps),
        cmocka_unit_test(any_report_fits_50_lines),
        cmocka_unit_test(the_programs_own_code_keeps_its_place_on_a_full_screen),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

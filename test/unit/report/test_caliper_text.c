#include "sample.h"

#include "summary/caliper_text.h"

typedef void caliper_report(const struct profile *, const struct caliper_text_options *,
                            struct text *);

/* Frees the profile. */
static void assert_prints(caliper_report *report, struct profile *profile,
                          struct caliper_text_options options, const char *expected) {
    struct text text = {0};
    profile_settle(profile);
    report(profile, &options, &text);
    assert_false(text.failed);
    assert_string_equal(text_string(&text), expected);
    text_free(&text);
    profile_free(profile);
}

static struct profile *small_profile(uint32_t ranks) {
    struct profile *profile = bare_profile(ranks, ranks);
    for (uint32_t rank = 0; rank < ranks; rank++) {
        visit(profile, node_at(profile, "main"), rank, 1, 100 * MS, rank ? 100 * MS : 70 * MS);
    }
    visit(profile, node_at(profile, "main/a"), 0, 1, 10 * MS, 10 * MS);
    visit(profile, node_at(profile, "main/the_longer_one"), 0, 3, 20 * MS, 20 * MS);
    return profile;
}

static void the_tree_averages_over_ranks_that_entered(void **state) {
    (void)state;
    struct profile *profile = small_profile(2);
    profile_add_column(profile,
                       &(struct profile_column){"sum#calls", "Calls (total)", "count", METRIC_CALLS,
                                                PROFILE_SUM, PROFILE_UINT, 0});
    assert_prints(
        caliper_text_tree, profile, (struct caliper_text_options){.inclusive = true},
        "Path             Min time/rank Avg time/rank Max time/rank Time %     Calls (total) \n"
        "main                  0.100000      0.100000      0.100000 100.000000             2 \n"
        "  a                   0.010000      0.010000      0.010000   5.000000             1 \n"
        "  the_longer_one      0.020000      0.020000      0.020000  10.000000             3 \n");
}

static void the_tree_takes_its_options(void **state) {
    (void)state;
    struct profile *profile = small_profile(2);
    profile_set_text(profile, "problem", "ring");
    profile_set_text(profile, "n", "10");
    assert_prints(
        caliper_text_tree, profile,
        (struct caliper_text_options){
            .exclusive = true, .order_by_time = true, .metadata = true, .max_column_width = 12},
        "problem : ring\n"
        "n       : 10\n"
        "Path         Min time/rank (E) Avg time/rank (E) Max time/rank (E) Time % (E) \n"
        "main                  0.070000          0.085000          0.100000  85.000000 \n"
        "  the_~~_one          0.020000          0.020000          0.020000  10.000000 \n"
        "  a                   0.010000          0.010000          0.010000   5.000000 \n");
}

static void one_rank_has_its_own_headings(void **state) {
    (void)state;
    assert_prints(caliper_text_tree, small_profile(1),
                  (struct caliper_text_options){.one_rank = true},
                  "Path             Time (E) Time (I) Time % (E) Time % (I) \n"
                  "main             0.070000 0.100000  70.000000 100.000000 \n"
                  "  a              0.010000 0.010000  10.000000  10.000000 \n"
                  "  the_longer_one 0.020000 0.020000  20.000000  20.000000 \n");
}

static void mpi_functions_come_by_time(void **state) {
    (void)state;
    assert_prints(caliper_text_mpi, sample_profile(), (struct caliper_text_options){0},
                  "Function Count (min) Count (max) Time (min) Time (max) Time (avg) Time %    \n"
                  "MPI_Init           1           1   0.500000   0.500000   0.500000 83.333333 \n"
                  "MPI_Recv          10          10   0.020000   0.080000   0.050000  8.333333 \n"
                  "MPI_Send          10          11   0.000000   0.000000   0.000000  0.000000 \n");
}

static void add_progress(struct profile *profile, uint32_t node, uint64_t iterations, uint64_t ns) {
    put(profile, node, "loop.iterations", 0, iterations);
    put(profile, node, "loop.time", 0, ns);
}

static void loops_have_a_summary_and_blocks(void **state) {
    (void)state;
    struct profile *profile = bare_profile(1, 1);
    uint32_t loop =
        profile_node(profile, profile_table(profile, TABLE_TIMESERIES), "loop", "steps");
    uint32_t late = profile_node(profile, loop, "", "10"),
             early = profile_node(profile, loop, "", "2");
    add_progress(profile, loop, 12, 3000 * MS);
    add_progress(profile, late, 4, 2000 * MS);
    add_progress(profile, early, 8, 1000 * MS);
    put(profile, late, "loop.rate", 0, 2);
    put(profile, early, "loop.rate", 0, 8);
    assert_prints(caliper_text_loops, profile,
                  (struct caliper_text_options){.summary = true, .timeseries = true},
                  "\nLoop summary:\n------------\n\n"
                  "Loop  Iterations Time (s) Iter/s (min) Iter/s (max) Iter/s (avg) \n"
                  "steps         12 3.000000     2.000000     8.000000     4.000000 \n"
                  "\nIteration summary (steps):\n-----------------\n\n"
                  "Block Iterations Time (s) Iter/s   \n"
                  "    2          8 1.000000 8.000000 \n"
                  "   10          4 2.000000 2.000000 \n");
}

static void an_empty_profile_prints_nothing(void **state) {
    (void)state;
    caliper_report *reports[] = {caliper_text_tree, caliper_text_mpi, caliper_text_loops};
    for (size_t i = 0; i < COUNT_OF(reports); i++)
        assert_prints(reports[i], bare_profile(1, 1),
                      (struct caliper_text_options){.summary = true}, "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tree_averages_over_ranks_that_entered),
        cmocka_unit_test(the_tree_takes_its_options),
        cmocka_unit_test(one_rank_has_its_own_headings),
        cmocka_unit_test(mpi_functions_come_by_time),
        cmocka_unit_test(loops_have_a_summary_and_blocks),
        cmocka_unit_test(an_empty_profile_prints_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

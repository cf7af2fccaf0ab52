#include "caliper_report.h"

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
        "runtime-report", profile,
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
    assert_prints("runtime-report(time.exclusive,order_by_time,print.metadata,max_column_width=12)",
                  profile,
                  "problem : ring\n"
                  "n       : 10\n"
                  "Path         Min time/rank Avg time/rank Max time/rank Time %     "
                  "Min time/rank (E) Avg time/rank (E) Max time/rank (E) Time % (E) \n"
                  "main              0.100000      0.100000      0.100000 100.000000 "
                  "         0.070000          0.085000          0.100000  85.000000 \n"
                  "  the_~~_one      0.020000      0.020000      0.020000  10.000000 "
                  "         0.020000          0.020000          0.020000  10.000000 \n"
                  "  a               0.010000      0.010000      0.010000   5.000000 "
                  "         0.010000          0.010000          0.010000   5.000000 \n");
}

static void one_rank_has_its_own_headings(void **state) {
    (void)state;
    assert_prints("runtime-report(aggregate_across_ranks=false)", small_profile(1),
                  "Path             Time (E) Time (I) Time % (E) Time % (I) \n"
                  "main             0.070000 0.100000  70.000000 100.000000 \n"
                  "  a              0.010000 0.010000  10.000000  10.000000 \n"
                  "  the_longer_one 0.020000 0.020000  20.000000  20.000000 \n");
}

static void mpi_functions_come_by_time(void **state) {
    (void)state;
    assert_prints("mpi-report", sample_profile(),
                  "Function Count (min) Count (max) Time (min) Time (max) Time (avg) Time %    \n"
                  "MPI_Init           1           1   0.500000   0.500000   0.500000 83.333333 \n"
                  "MPI_Recv          10          10   0.020000   0.080000   0.050000  8.333333 \n"
                  "MPI_Send          10          11   0.000000   0.000000   0.000000  0.000000 \n");
}

static void an_empty_profile_prints_nothing(void **state) {
    (void)state;
    assert_prints("runtime-report", bare_profile(1, 1), "");
    assert_prints("mpi-report", bare_profile(1, 1), "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tree_averages_over_ranks_that_entered),
        cmocka_unit_test(the_tree_takes_its_options),
        cmocka_unit_test(one_rank_has_its_own_headings),
        cmocka_unit_test(mpi_functions_come_by_time),
        cmocka_unit_test(an_empty_profile_prints_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "report/caliper_report.h"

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
    assert_prints("loop-report", profile,
                  "\nLoop summary:\n------------\n\n"
                  "Loop  Iterations Time (s) Iter/s (min) Iter/s (max) Iter/s (avg) \n"
                  "steps         12 3.000000     2.000000     8.000000     4.000000 \n"
                  "\nIteration summary (steps):\n-----------------\n\n"
                  "Block Iterations Time (s) Iter/s   \n"
                  "    2          8 1.000000 8.000000 \n"
                  "   10          4 2.000000 2.000000 \n");
}

static void a_profile_without_loops_prints_nothing(void **state) {
    (void)state;
    assert_prints("loop-report", bare_profile(1, 1), "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loops_have_a_summary_and_blocks),
        cmocka_unit_test(a_profile_without_loops_prints_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "modes/loops/series.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#include <cmocka.h>

enum { TRIALS = 500, NUMBERS = 200 };

/* Each block holds exactly the iterations whose numbers lie in it, in whatever order they came. */
static void blocks_hold_their_own_iterations(void **state) {
    unsigned seed = 1;
    (void)state;
    for (int trial = 0; trial < TRIALS; trial++) {
        struct series series;
        int64_t numbers[NUMBERS], spread = INT64_C(1) << rand_r(&seed) % 30;
        uint32_t limit = 2 + rand_r(&seed) % 30;
        uint64_t total = 0;
        assert_true(series_init(&series, 1 + rand_r(&seed) % 7, limit));
        for (int i = 0; i < NUMBERS; i++) {
            numbers[i] = trial % 3 ? rand_r(&seed) % spread - spread / 2 : NUMBERS - i;
            series_add(&series, numbers[i], (uint64_t)i);
        }
        assert_in_range(series.count, 1, limit);
        for (uint32_t block = 0; block < series.count; block++) {
            int64_t first = series_first_iteration(&series, block);
            uint64_t iterations = 0, ns = 0;
            for (int i = 0; i < NUMBERS; i++) {
                bool inside = numbers[i] >= first && numbers[i] < first + series.width;
                iterations += inside;
                ns += inside ? (uint64_t)i : 0;
            }
            assert_int_equal(series.blocks[block].iterations, iterations);
            assert_int_equal(series.blocks[block].ns, ns);
            total += iterations;
        }
        assert_int_equal(total, NUMBERS);
        series_free(&series);
    }
}

static void extreme_numbers_are_all_counted(void **state) {
    static const int64_t numbers[] = {INT64_MAX, 0, INT64_MIN, -1, 1};
    (void)state;
    for (uint32_t limit = 1; limit <= 3; limit++) {
        struct series series;
        uint64_t total = 0;
        assert_true(series_init(&series, 3, limit));
        for (size_t i = 0; i < 5; i++)
            series_add(&series, numbers[i], 1);
        for (uint32_t block = 0; block < series.count; block++)
            total += series.blocks[block].iterations;
        assert_int_equal(total, 5);
        series_free(&series);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_hold_their_own_iterations),
        cmocka_unit_test(extreme_numbers_are_all_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

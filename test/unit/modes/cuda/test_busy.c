#include "unit.h"

#include "modes/cuda/plugin/busy.h"

#include <stdbool.h>

TEST(overlapping_work_counts_once_in_any_order) {
    enum { SPAN = 3000 };
    static struct busy busy;
    for (uint64_t trial = 0, seed = 1; trial < 200; trial++) {
        bool covered[SPAN + 40] = {0};
        busy.count = 0;
        for (int piece = 0; piece < 300; piece++) {
            uint64_t start = random_below(&seed, SPAN), end = start + random_below(&seed, 40);
            uint64_t fresh = 0;
            for (uint64_t at = start; at < end; covered[at++] = true)
                fresh += !covered[at];
            assert_int_equal(busy_add(&busy, start, end), fresh);
        }
    }
}

TEST(recent_work_is_remembered_however_much_came_before) {
    static struct busy busy;
    for (uint64_t at = 0; at < UINT64_C(50) * BUSY_STRETCHES; at += 10) {
        assert_int_equal(busy_add(&busy, at, at + 4), 4);
        assert_int_equal(busy_add(&busy, at + 2, at + 5), 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(overlapping_work_counts_once_in_any_order),
        cmocka_unit_test(recent_work_is_remembered_however_much_came_before),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

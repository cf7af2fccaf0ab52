#include "unit.h"

#include "modes/cuda/plugin/launches.h"

static uint32_t place_of(uint32_t id) { return id * 2654435761U % 1000 * 8; }

static void assert_found(uint32_t id) {
    uint32_t place = 1;
    assert_int_equal(launches_find(id, &place), LAUNCH_FIRST_RECORD);
    assert_int_equal(place, place_of(id));
}

TEST(a_call_that_was_not_seen_is_not_found) {
    uint32_t place;
    assert_int_equal(launches_find(0, &place), LAUNCH_NOT_SEEN);

    launches_add(5, place_of(5));
    assert_int_equal(launches_find(5 + LAUNCHES_RECENT, &place), LAUNCH_NOT_SEEN);
    assert_found(5);
    assert_int_equal(launches_find(5, &place), LAUNCH_LATER_RECORD);
    assert_int_equal(place, place_of(5));
}

/* The ids wrap around on the way. */
TEST(a_launch_is_found_however_late_its_record_is) {
    uint32_t held[1000], held_count = 0, id = UINT32_MAX - LAUNCHES_RECENT;
    uint64_t seed = 1;

    for (uint32_t i = 0; i < 4 * LAUNCHES_RECENT; i++) {
        id += 1 + (uint32_t)random_below(&seed, 3);
        launches_add(id, place_of(id));
        if (held_count < COUNT_OF(held) && random_below(&seed, 1000) == 0)
            held[held_count++] = id;
        else
            assert_found(id);
    }

    assert_in_range(held_count, 500, COUNT_OF(held));
    for (uint32_t i = 0; i < held_count; i++)
        assert_found(held[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_call_that_was_not_seen_is_not_found),
        cmocka_unit_test(a_launch_is_found_however_late_its_record_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

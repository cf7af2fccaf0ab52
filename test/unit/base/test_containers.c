#include "unit.h"

#include "base/arena.h"
#include "base/array.h"
#include "base/clock.h"
#include "base/hash.h"
#include "cali/marks.h"

#include <stdalign.h>

TEST(arena_blocks_are_zeroed_aligned_and_apart) {
    struct arena arena = {0};
    struct {
        unsigned char *bytes;
        size_t size;
    } blocks[200];
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT_OF(blocks); i++) {
        blocks[i].size = random_below(&seed, i % 20 ? 300 : 40000);
        blocks[i].bytes = arena_allocate(&arena, blocks[i].size);
        assert_int_equal((uintptr_t)blocks[i].bytes % alignof(max_align_t), 0);
        for (size_t j = 0; j < blocks[i].size; j++)
            assert_int_equal(blocks[i].bytes[j], 0);
        memset(blocks[i].bytes, (int)i + 1, blocks[i].size);
    }
    for (size_t i = 0; i < COUNT_OF(blocks); i++) {
        for (size_t j = 0; j < blocks[i].size; j++)
            assert_int_equal(blocks[i].bytes[j], i + 1);
    }
    assert_string_equal(arena_copy_bytes(&arena, "abcdef", 3), "abc");
    assert_null(arena_allocate(&arena, SIZE_MAX - 3));
    arena_free(&arena);
}

TEST(arrays_keep_their_items_as_they_grow) {
    ARRAY(uint64_t) array = {0};
    for (uint64_t i = 0; i < 1000; i++) {
        uint64_t *item = ARRAY_ADD(array);
        assert_that(item && *item == 0);
        *item = i * i;
    }
    for (uint64_t i = 0; i < array.count; i++)
        assert_int_equal(array.items[i], i * i);
    free(array.items);
}

TEST(a_map_yields_every_value_of_a_key_once) {
    enum { KEYS = 700, VALUES = 3000 };
    struct map map = {0};
    uint64_t seed = 2;
    uint32_t key_of[VALUES], seen[VALUES] = {0};
    assert_int_equal(map_find(&map, 0), MAP_NONE);
    for (uint32_t value = 0; value < VALUES; value++) {
        key_of[value] = random_below(&seed, KEYS);
        assert_true(map_add(&map, (uint64_t)key_of[value] << 40, value));
    }
    for (uint64_t key = 0; key < KEYS + 100; key++) {
        for (uint32_t cursor = 0, value;
             (value = map_next(&map, key << 40, &cursor)) != MAP_NONE;) {
            assert_int_equal(key_of[value], key);
            seen[value]++;
        }
    }
    for (uint32_t value = 0; value < VALUES; value++)
        assert_int_equal(seen[value], 1);
    map_free(&map);
}

TEST(every_byte_and_the_seed_reach_the_hash) {
    char name[] = "a name of more than two words";
    uint64_t whole = hash_string(0, name);
    assert_int_not_equal(hash_string(1, name), whole);
    for (size_t i = 0; name[i]; i++) {
        name[i] ^= 1;
        assert_int_not_equal(hash_string(0, name), whole);
        name[i] ^= 1;
    }
}

TEST(hashes_are_those_that_journals_hold) {
    assert_int_equal(hash_string(1, "main"), 0x52d1bb828ba3f702);
    assert_int_equal(hash_string(2, "8 bytes."), 0xd142c26da22b6588);
    assert_int_equal(hash_string(3, "/scratch/run/profile.cali"), 0x6c74f9d2029fd025);
}

TEST(every_mark_is_found_and_no_other_byte) {
    static const char alphabet[] = {'=', '=', '<', '>', '\0', (char)('=' + 0x80), (char)0xff};
    uint64_t seed = 1;
    for (int round = 0; round < 10000; round++) {
        char bytes[MARKS_AT_ONCE + 8];
        size_t length = random_below(&seed, sizeof bytes);
        uint64_t expected = 0;
        for (size_t i = 0; i < sizeof bytes; i++) {
            bytes[i] = RANDOM_OF(&seed, alphabet);
            if (bytes[i] == '=' && i < length && i < MARKS_AT_ONCE)
                expected |= UINT64_C(1) << i;
        }
        assert_int_equal(marks_find(bytes, length, '='), expected);
    }
}

TEST(a_month_of_ticks_converts_to_within_a_part_in_a_billion) {
    uint64_t month_ns = NS_PER_SECOND * 30 * 86400;
    uint64_t rate =
        clock_rate((struct clock_mark){7, 9}, (struct clock_mark){7 + 3 * month_ns, 9 + month_ns});
    assert_in_range(clock_ticks_to_ns(3 * month_ns, rate), month_ns - month_ns / 1000000000,
                    month_ns);
    rate = clock_rate((struct clock_mark){7, 9}, (struct clock_mark){7, 9});
    assert_int_equal(clock_ticks_to_ns(12345, rate), 12345);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arena_blocks_are_zeroed_aligned_and_apart),
        cmocka_unit_test(arrays_keep_their_items_as_they_grow),
        cmocka_unit_test(a_map_yields_every_value_of_a_key_once),
        cmocka_unit_test(every_byte_and_the_seed_reach_the_hash),
        cmocka_unit_test(hashes_are_those_that_journals_hold),
        cmocka_unit_test(every_mark_is_found_and_no_other_byte),
        cmocka_unit_test(a_month_of_ticks_converts_to_within_a_part_in_a_billion),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

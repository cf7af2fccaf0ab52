#include "cali/cali.h"
#include "modes/placement/names.h"
#include "modes/placement/report/problems.h"
#include "modes/placement/report/text.h"
#include "unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Hosts have four cores of two CPUs, in two NUMA nodes. */
static void add_rank(struct profile *profile, uint32_t host, const char *cpus,
                     const char *threads) {
    uint32_t rank = profile->ranks.count;
    char name[32];
    snprintf(name, sizeof name, "node%u", host);
    profile->size = rank + 1;
    profile_add_rank(profile, &(struct profile_rank){rank, name, 1, PROFILE_UNMEASURED});
    profile_set_rank_fact(profile, rank, FACT_CPUS, cpus);
    profile_set_rank_fact(profile, rank, FACT_THREADS, threads);
    if (rank && profile->ranks.items[rank - 1].host == profile->ranks.items[rank].host)
        return;
    profile_set_rank_fact(profile, rank, FACT_CORES, "0=0,4 1=1,5 2=2,6 3=3,7");
    profile_set_rank_fact(profile, rank, FACT_NUMA_NODES, "0=0-1,4-5 1=2-3,6-7");
}

/* Frees the profile. */
static void assert_problems(struct profile *profile, const char *expected) {
    struct placement placement;
    struct text all = {0};
    assert_true(placement_build(&placement, profile));
    for (uint32_t i = 0; i < placement.problems.count; i++)
        text_printf(&all, "%s x%g;", text_string(&placement.problems.items[i].text),
                    placement.problems.items[i].oversubscription);
    assert_string_equal(text_string(&all), expected);
    text_free(&all);
    placement_free(&placement);
    profile_free(profile);
}

TEST(bindings_with_room_are_no_problem) {
    struct profile *profile = profile_new();
    add_rank(profile, 0, "0-1,4-5", "1=0-1,4-5");
    add_rank(profile, 0, "0-1,4-5", "1=0-1,4-5");
    add_rank(profile, 0, "2-3", "1=2 1=3");
    add_rank(profile, 1, "0", "1=0");
    assert_problems(profile, "");
}

TEST(each_problem_names_its_ranks_and_its_worst_place) {
    struct profile *profile = profile_new();
    add_rank(profile, 0, "0", "1=0");
    add_rank(profile, 1, "0-7", "6=0-7");
    add_rank(profile, 0, "4", "1=4");
    add_rank(profile, 1, "0-7", "6=0-7");
    add_rank(profile, 0, "1-2", "1=1 1=2");
    assert_problems(
        profile,
        "Ranks 0,2 share cores: 2 ranks on 1 core (CPUs 0,4 of node0, by hardware threads) x2;"
        "Ranks 1,3 have more threads than cores: 12 threads on 4 cores (CPUs 0-7 of node1) x3;"
        "Ranks 1,3 are not bound to cores of their own x1;Ranks 1,3-4 span NUMA nodes x1;");
}

TEST(traffic_is_split_by_host) {
    struct profile *profile = profile_new();
    for (uint32_t rank = 0; rank < 4; rank++) {
        add_rank(profile, rank / 2, "0", "1=0");
        profile_add_pair(profile, &(struct profile_pair){rank, (rank + 1) % 4, 1, 1 << rank});
    }
    struct locality all = placement_locality(profile, PROFILE_NONE);
    assert_true(all.known && all.within.bytes == 1 + 4 && all.between.bytes == 2 + 8);
    assert_int_equal(placement_locality(profile, 3).between.bytes, 8);
    profile->pair_block = 2;
    profile_finish(profile);
    assert_int_equal(placement_locality(profile, PROFILE_NONE).between.messages, 2);
    profile->pair_block = 4;
    profile_finish(profile);
    assert_false(placement_locality(profile, PROFILE_NONE).known);
    profile_free(profile);
}

TEST(a_hundred_thousand_ranks_stay_small) {
    enum { RANKS = 100000 };
    static const char *const cpus[][2] = {{"0", "1=0"}, {"1", "1=1"}, {"2", "1=2"}, {"3", "1=3"}};
    struct profile *profile = profile_new(), *merged = profile_new();
    struct text file = {0};
    struct error error;
    for (uint32_t rank = 0; rank < RANKS; rank++)
        add_rank(profile, rank / 4, cpus[rank % 4][0], cpus[rank % 4][1]);
    merged->size = RANKS;
    profile_merge(merged, profile);
    cali_write(merged, &file);
    assert_in_range(file.length, RANKS, 50 * RANKS);
    struct profile *read = cali_read(file.bytes, file.length, &error);
    assert_that(read);
    assert_string_equal(profile_rank_fact(read, RANKS - 1, FACT_THREADS), "1=3");
    static const struct render_options options;
    struct page page = {.options = &options};
    page_add_placement(&page, &(struct summary){.profile = read, .rank = PROFILE_NONE});
    assert_non_null(
        strstr(page.text.bytes, "node0 (4 cores, 2 NUMA nodes) and 24999 more like it"));
    assert_in_range(page.text.length, 1, 200);
    assert_problems(read, "");
    text_free(&page.text);
    free(page.parts.items);
    arena_free(&page.memory);
    text_free(&file);
    profile_free(profile);
    profile_free(merged);
}

TEST(cpu_lists_read_back_as_written) {
    uint64_t seed = 11;
    for (int round = 0; round < 200; round++) {
        struct cpus cpus = {0}, read;
        struct text text = {0};
        for (int i = 0; i < round * 20; i++)
            cpus_add(&cpus, random_below(&seed, CPUS_LIMIT + 10));
        cpus_write(&cpus, &text);
        assert_string_equal(cpus_parse(&read, text_string(&text)), "");
        assert_true(cpus_equal(&cpus, &read));
        text_free(&text);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bindings_with_room_are_no_problem),
        cmocka_unit_test(each_problem_names_its_ranks_and_its_worst_place),
        cmocka_unit_test(traffic_is_split_by_host),
        cmocka_unit_test(a_hundred_thousand_ranks_stay_small),
        cmocka_unit_test(cpu_lists_read_back_as_written)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

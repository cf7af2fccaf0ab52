#include "profiles.h"

enum { RANKS = 13, PATHS = 12, METRICS = 3 };

/* The naive model: a table of every value. Path N is a child of path (N - 1) / 2; 0 is the root. */
struct job {
    uint32_t size; /* May be larger than RANKS, to pass the budget. */
    bool has[RANKS][PATHS][METRICS];
    uint64_t value[RANKS][PATHS][METRICS];
    uint64_t bytes[RANKS][RANKS];
};

static const char *const metric_names[METRICS] = {"equal", "small", "large"};

static void invent(struct job *job, uint64_t *seed) {
    for (int rank = 0; rank < RANKS; rank++) {
        for (int i = 0; i < PATHS * METRICS; i++) {
            const uint64_t kinds[METRICS] = {7, random_below(seed, 3), random_next(seed) >> 4};
            int path = i / METRICS;
            job->has[rank][path][i % METRICS] = random_below(seed, PATHS) >= (uint32_t)path;
            job->value[rank][path][i % METRICS] = kinds[i % METRICS];
        }
        for (int peer = 0; peer < RANKS; peer++)
            job->bytes[rank][peer] = random_below(seed, 3) ? 0 : random_next(seed) >> 8;
    }
}

/* Siblings differ by name and cousins do not, so only whole paths tell nodes apart. */
static uint32_t node_of(struct profile *profile, int path) {
    uint32_t node = PROFILE_ROOT;
    for (int bit = 30 - __builtin_clz((unsigned)path + 1); bit >= 0; bit--)
        node = profile_node(profile, node, "region", (path + 1) >> bit & 1 ? "right" : "left");
    return node;
}

/* Each rank meets its paths and metrics in an order of its own. */
static struct profile *rank_profile(const struct job *job, uint32_t rank) {
    struct profile *profile = profile_new();
    profile->size = job->size;
    profile->started_ns = 100 + (rank + 5) % RANKS;
    profile->ended_ns = 200 + (rank + 5) % RANKS;
    for (uint32_t step = 0; step < PATHS * METRICS; step++) {
        uint32_t i = (step + rank * 7) % (PATHS * METRICS), path = i / METRICS,
                 metric = i % METRICS;
        if (job->has[rank][path][metric])
            profile_add_value(profile, node_of(profile, (int)path),
                              profile_metric(profile, metric_names[metric], ""), rank,
                              job->value[rank][path][metric]);
    }
    for (uint32_t peer = 0; peer < RANKS; peer++) {
        if (job->bytes[rank][peer])
            profile_add_pair(profile,
                             &(struct profile_pair){rank, peer, 1, job->bytes[rank][peer]});
    }
    profile_add_rank(profile, &(struct profile_rank){rank, "host", rank + 1, rank});
    if (rank % 4 == 2)
        profile_add_warning(profile, &(struct profile_warning){"odd", rank, 1});
    return profile;
}

static void merge_as_ranks_do(struct profile *into, struct profile *from) {
    struct text text = {0};
    struct error error;
    profile_finish(from);
    cali_write_bare(from, &text);
    assert_true(cali_merge(into, text.bytes, text.length, &error));
    text_free(&text);
}

/* Joins two pieces at random until one is left, which can give any order and any shape of tree. */
static struct profile *merge_at_random(struct profile **pieces, uint32_t count, uint64_t *seed) {
    while (count > 1) {
        uint32_t taken = random_below(seed, count);
        struct profile *from = pieces[taken];
        pieces[taken] = pieces[--count];
        struct profile *into = pieces[random_below(seed, count)];
        if (random_below(seed, 2))
            merge_as_ranks_do(into, from);
        else
            profile_merge(into, from);
        profile_free(from);
    }
    profile_finish(pieces[0]);
    assert_false(pieces[0]->failed);
    return pieces[0];
}

static void check_cell(const struct job *job, int path, int metric, const struct profile_cell *cell,
                       bool has_rank_values) {
    uint32_t ranks = 0, least = 0, most = 0;
    uint64_t sum = 0;
    long double deviation = 0;
    for (uint32_t rank = 0; rank < RANKS; rank++) {
        uint64_t value = job->value[rank][path][metric];
        if (!job->has[rank][path][metric])
            continue;
        assert_that(cell && ranks < cell->ranks);
        if (has_rank_values) {
            struct rank_value sample = profile_cell_entry(cell, ranks);
            assert_true(sample.rank == rank && sample.value == value);
        }
        least = !ranks || value < job->value[least][path][metric] ? rank : least;
        most = !ranks || value > job->value[most][path][metric] ? rank : most;
        deviation += powl(value - cell->sum / cell->ranks, 2);
        sum += value;
        ranks++;
    }
    assert_int_equal(cell ? cell->ranks : 0, ranks);
    if (!cell)
        return;
    assert_true(cell->sum == sum && cell->min_rank == least && cell->max_rank == most);
    assert_true(cell->min == job->value[least][path][metric]);
    assert_true(cell->max == job->value[most][path][metric]);
    assert_close(cell->deviation, deviation);
    assert_int_equal(profile_cell_entries(cell), has_rank_values || ranks == 1 ? ranks : 0);
}

static void check_facts(const struct job *job, const struct profile *profile) {
    uint32_t pairs = 0;
    assert_that(profile->ranks.count == RANKS && profile->warnings.count == 1);
    for (uint32_t rank = 0; rank < RANKS; rank++) {
        assert_int_equal(profile->ranks.items[rank].run_ns, rank + 1);
        for (uint32_t peer = 0; peer < RANKS; peer++) {
            struct profile_pair expected = {rank, peer, 1, job->bytes[rank][peer]};
            if (expected.bytes)
                assert_memory_equal(&profile->pairs.items[pairs++], &expected, sizeof expected);
        }
    }
    assert_int_equal(profile->pairs.count, pairs);
    assert_true(profile->warnings.items[0].first_rank == 2 &&
                profile->warnings.items[0].ranks == 3);
    assert_true(profile->started_ns == 100 && profile->ended_ns == 200 + RANKS - 1);
}

TEST(any_order_gives_the_models_result) {
    for (uint64_t round = 0; round < 150; round++) {
        /* The last size passes the budget only once ranks with different paths have met. */
        const uint32_t sizes[] = {RANKS, PROFILE_RANK_VALUE_BUDGET,
                                  PROFILE_RANK_VALUE_BUDGET / PATHS};
        struct job job = {.size = sizes[round % 3]};
        struct profile *pieces[RANKS];
        uint64_t seed = round;
        invent(&job, &seed);
        for (uint32_t rank = 0; rank < RANKS; rank++)
            pieces[rank] = rank_profile(&job, rank);
        struct profile *whole = merge_at_random(pieces, RANKS, &seed);
        assert_int_equal(whole->has_rank_values,
                         (uint64_t)job.size * whole->nodes.count <= PROFILE_RANK_VALUE_BUDGET);
        for (int i = 0; i < PATHS * METRICS; i++)
            check_cell(&job, i / METRICS, i % METRICS,
                       cell_named(whole, node_of(whole, i / METRICS), metric_names[i % METRICS]),
                       whole->has_rank_values);
        check_facts(&job, whole);
        profile_free(whole);
    }
}

TEST(a_record_per_rank_has_no_budget) {
    struct job job = {.size = PROFILE_RANK_VALUE_BUDGET};
    struct profile *pieces[RANKS];
    uint64_t seed = 1;
    invent(&job, &seed);
    for (uint32_t rank = 0; rank < RANKS; rank++) {
        pieces[rank] = rank_profile(&job, rank);
        pieces[rank]->each_rank = true;
    }
    struct profile *whole = merge_at_random(pieces, RANKS, &seed);
    check_cell(&job, 0, 2, cell_named(whole, PROFILE_ROOT, "large"), true);
    profile_free(whole);
}

static uint64_t bytes_between(uint32_t from, uint32_t to) {
    return (UINT64_C(1) << 40) + from * UINT64_C(1000003) + to;
}

TEST(past_the_pair_budget_blocks_hold_exact_totals) {
    enum { SIZE = 800, PIECES = 3, BLOCKS = SIZE / 2 };
    /* The first piece passes the budget alone, so blocks meet single ranks. */
    static const uint32_t starts[PIECES + 1] = {0, 701, 750, SIZE};
    for (uint64_t round = 0; round < 2; round++) {
        struct profile *pieces[PIECES];
        uint64_t seed = round;
        for (int i = 0; i < PIECES; i++) {
            pieces[i] = profile_new();
            pieces[i]->size = SIZE;
            for (uint32_t at = starts[i] * SIZE; at < starts[i + 1] * SIZE; at++)
                profile_add_pair(pieces[i],
                                 &(struct profile_pair){at / SIZE, at % SIZE, 1,
                                                        bytes_between(at / SIZE, at % SIZE)});
            profile_finish(pieces[i]);
        }
        struct profile *whole = merge_at_random(pieces, PIECES, &seed);
        assert_that(whole->pair_block == 2 && whole->pairs.count == BLOCKS * BLOCKS);
        for (uint32_t i = 0; i < whole->pairs.count; i++) {
            uint32_t from = i / BLOCKS * 2, to = i % BLOCKS * 2;
            struct profile_pair expected = {from, to, 4,
                                            bytes_between(from, to) + bytes_between(from + 1, to) +
                                                bytes_between(from, to + 1) +
                                                bytes_between(from + 1, to + 1)};
            assert_memory_equal(&whole->pairs.items[i], &expected, sizeof expected);
        }
        profile_free(whole);
    }
}

TEST(the_first_profiles_globals_win) {
    struct profile *first = profile_new(), *second = profile_new();
    profile_set_text(first, "both", "first");
    profile_set_text(second, "both", "second");
    profile_set_text(second, "region", "only");
    profile_node(second, PROFILE_ROOT, "region", "main");
    second->complete = false;
    merge_as_ranks_do(first, second);
    assert_string_equal(profile_find_global(first, "both")->value, "first");
    assert_string_equal(profile_find_global(first, "region")->value, "only");
    assert_false(first->complete);
    profile_free(first);
    profile_free(second);
}

TEST(past_the_limit_known_warnings_still_count_ranks) {
    struct profile *profile = profile_new();
    struct text text = {0};
    for (int i = 0; i < 2 * PROFILE_WARNING_LIMIT; i++) {
        text_add_char(&text, 'w');
        profile_add_warning(profile, &(struct profile_warning){text_string(&text), 5, 1});
    }
    profile_add_warning(profile, &(struct profile_warning){"w", 3, 1});
    assert_int_equal(profile->warnings.count, PROFILE_WARNING_LIMIT + 1);
    assert_holds(profile->warnings.items[PROFILE_WARNING_LIMIT].text, "left out");
    text_truncate(&text, 0);
    profile_describe_warning(&profile->warnings.items[0], &text);
    assert_string_equal(text_string(&text), "rank 3 and 1 more: w");
    text_free(&text);
    profile_free(profile);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_order_gives_the_models_result),
        cmocka_unit_test(a_record_per_rank_has_no_budget),
        cmocka_unit_test(past_the_pair_budget_blocks_hold_exact_totals),
        cmocka_unit_test(the_first_profiles_globals_win),
        cmocka_unit_test(past_the_limit_known_warnings_still_count_ranks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* A compact profile holds what an expanded one does, in far less memory. */
#include "profiles.h"

#include <stdio.h>

enum { RANKS = 6, NODES = 1500, LARGE_JOB = 100000 };

struct job {
    uint32_t size;
    bool compacts, each_rank, own_names;
    uint64_t limit_bytes;
};

static void put(struct profile *profile, uint32_t node, const char *metric, const char *unit,
                profile_number value) {
    profile_add_value(profile, node, profile_metric(profile, metric, unit),
                      profile->ranks.items[0].rank, value);
}

static uint64_t ns_of(uint32_t rank, uint32_t step) { return 1000 + step * 7 + rank; }

static struct profile *rank_profile(const struct job *job, uint32_t rank) {
    struct profile *profile = profile_new();
    uint64_t seed = rank;
    profile->size = job->size;
    profile->each_rank = job->each_rank;
    profile->limit_bytes = job->limit_bytes;
    profile->compaction.enabled = job->compacts;
    profile_add_rank(profile, &(struct profile_rank){rank, "host", 1000, 10});

    for (uint32_t step = 0; step < NODES; step++) {
        char name[32];
        snprintf(name, sizeof name, "%u of %u", step, job->own_names ? rank : 0);
        uint32_t parent = step % 3 ? PROFILE_ROOT : profile_table(profile, "rows");
        uint32_t node = profile_node(profile, parent, "region", name);

        put(profile, node, METRIC_CALLS, "count", step);
        put(profile, node, METRIC_TIME, "ns", ns_of(rank, step));
        put(profile, node, "huge", "", UINT64_MAX - random_below(&seed, 2));
        if (random_below(&seed, 2))
            put(profile, node, "fraction", "", (random_below(&seed, 64) - 32.0) / 8);
        profile_compact(profile);
    }
    return profile;
}

static struct profile *merge_job(const struct job *job) {
    struct profile *into = rank_profile(job, 0);

    for (uint32_t rank = RANKS - 1; rank > 0; rank--) {
        struct profile *from = rank_profile(job, rank);
        struct text text = {0};
        struct error error;
        cali_write_bare(from, &text);
        assert_true(cali_merge(into, text.bytes, text.length, &error));
        text_free(&text);
        profile_free(from);
    }

    profile_finish(into);
    assert_false(into->failed);
    return into;
}

static uint64_t bytes_of_cells(const struct profile *profile) {
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < profile->nodes.count; i++)
        bytes += cells_bytes(&profile->nodes.items[i]);
    return bytes;
}

TEST(every_kind_of_value_survives_with_and_without_each_ranks) {
    const uint32_t sizes[] = {RANKS, LARGE_JOB};

    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        struct profile *expanded = merge_job(&(struct job){.size = sizes[i]});
        struct profile *compact = merge_job(&(struct job){.size = sizes[i], .compacts = true});

        assert_true(bytes_of_cells(compact) < bytes_of_cells(expanded) * 2 / 3);
        assert_same(expanded, compact);
        profile_free(expanded);
        profile_free(compact);
    }
}

TEST(a_record_per_rank_is_summed_rank_by_rank_at_the_limit) {
    struct job job = {RANKS + 1, true, true, true, .limit_bytes = 200000};
    struct profile *merged = merge_job(&job);
    struct profile *read = read_back(merged, false);
    assert_true(read->each_rank && read->nodes.count < NODES);

    for (uint32_t rank = 0; rank < RANKS; rank++) {
        profile_number expected = 0, found = 0;
        for (uint32_t step = 0; step < NODES; step++)
            expected += ns_of(rank, step);

        for (uint32_t node = 0; node < read->nodes.count; node++) {
            const struct profile_cell *cell = cell_named(read, node, METRIC_TIME);
            if (cell && !isnan(profile_cell_value(cell, rank)))
                found += profile_cell_value(cell, rank);
        }
        assert_true(found == expected);
    }

    profile_free(read);
    profile_free(merged);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_value_survives_with_and_without_each_ranks),
        cmocka_unit_test(a_record_per_rank_is_summed_rank_by_rank_at_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

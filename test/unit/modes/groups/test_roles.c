/* Roles and communicators in made-up runs, also in jobs too large to keep each rank's values. */
#include "unit.h"

#include "modes/groups/communicator_table.h"
#include "modes/groups/names.h"
#include "modes/groups/report/communicators.h"
#include "modes/groups/report/sizes.h"
#include "profile/stacks.h"
#include "report/planted.h"

enum { RUN_MS = 1000 };

/* Every `period`th rank runs mesh(), and the others pairs(). Each kind has a communicator. */
struct job {
    uint32_t size, period;
    double mesh_ms, pairs_ms;
    uint32_t slow_rank; /* If not 0, it works for the whole run. */
    bool same_code;     /* All run pairs(). */
    bool only_statistics;
};

static uint32_t row_at(struct profile *profile, uint32_t above, const char *attribute,
                       const char *name, const char *metric, uint32_t rank, double value) {
    uint32_t row = profile_node(profile, above, attribute, name);
    add_to(profile, row, metric, rank, value);
    return row;
}

static void add_communicator(struct profile *profile, const char *name, uint32_t rank, double ns) {
    uint32_t row = row_at(profile, profile_table(profile, TABLE_COMMUNICATORS), "", name,
                          METRIC_MEMBER, rank, rank);
    add_to(profile, row, METRIC_MADE, rank, 1);
    row_at(profile, row, ATTRIBUTE_MPI, "MPI_Barrier", METRIC_TIME, rank, ns);
}

static void add_samples(struct profile *profile, uint32_t rank, const char *function, double ns) {
    uint32_t row =
        row_at(profile, PROFILE_TABLES, "", TABLE_SAMPLED, METRIC_SAMPLED, rank, RUN_MS * MS);
    add_to(profile, row, METRIC_SAMPLE_WEIGHT, rank, MS);

    row = row_at(profile, PROFILE_TABLES, "", TABLE_USER_STACKS, METRIC_SAMPLED_WORK, rank, ns);
    row = row_at(profile, row, ATTRIBUTE_FUNCTION, "main", METRIC_SAMPLED_WORK, rank, ns);
    row_at(profile, row, ATTRIBUTE_FUNCTION, function, METRIC_SAMPLED_WORK, rank, ns);
}

static struct profile *one_rank(const struct job *job, uint32_t rank) {
    bool is_mesh = rank % job->period == job->period - 1;
    double ms = is_mesh ? job->mesh_ms : job->pairs_ms;
    if (rank && rank == job->slow_rank)
        ms = RUN_MS;

    struct plan plan = {job->size, 0, 0, 0, {STEP("MPI_Barrier", RUN_MS - ms)}};
    struct profile *profile = planted_rank(&plan, rank);
    profile->ranks.items[0].run_ns = RUN_MS * MS;
    profile_set_rank_fact(profile, rank, FACT_PROGRAM, "app");

    add_samples(profile, rank, is_mesh && !job->same_code ? "mesh" : "pairs", ms * MS);
    add_communicator(profile,
                     is_mesh ? "a\t2\t\tMPI_Comm_split\tf\t" : "b\t2\t\tMPI_Comm_split\tf\t", rank,
                     (RUN_MS - ms) * MS);
    return profile;
}

static struct profile *run_of(struct job job) {
    struct profile *profile = one_rank(&job, 0);
    for (uint32_t rank = 1; rank < job.size; rank++) {
        struct profile *one = one_rank(&job, rank);
        profile_merge(profile, one);
        profile_free(one);
    }
    profile_finish(profile);

    for (uint32_t node = 0; job.only_statistics && node < profile->nodes.count; node++) {
        for (uint32_t i = 0; i < profile->nodes.items[node].cells.count; i++)
            cell_drop_list(&profile->nodes.items[node].cells.items[i]);
        profile->has_rank_values = false;
    }
    return profile;
}

TEST(roles_get_the_sizes_that_even_them_out) {
    /* 2 and 6 ranks would be better as 4 and 4, which take 500 ms and 450 ms. */
    assert_finds(run_of((struct job){8, 4, 1000, 300}), "role_sizes  [3,7] 500");
    assert_finds(run_of((struct job){8, 4, 1000, 300, .only_statistics = true}),
                 "role_sizes  [3,7] 500");
    assert_finds(run_of((struct job){8, 4, 1000, 950}), "");
}

TEST(two_ranks_can_only_share_the_work) {
    assert_finds(run_of((struct job){2, 2, 1000, 400}), "role_sizes  [1] 225");
    assert_finds(run_of((struct job){2, 2, 1000, 850}), "");
}

TEST(a_split_of_ranks_that_run_the_same_code_makes_no_roles) {
    for (int only_statistics = 0; only_statistics < 2; only_statistics++)
        assert_finds(run_of((struct job){8, 4, 1000, 300, 0, true, only_statistics}),
                     "load_imbalance  [3,7] 525");
}

TEST(an_imbalance_in_a_role_saves_only_until_another_role_is_slower) {
    for (int only_statistics = 0; only_statistics < 2; only_statistics++) {
        assert_finds(run_of((struct job){8, 2, 400, 500, 3, false, only_statistics}),
                     "load_imbalance  [3] 450");
        assert_finds(run_of((struct job){8, 2, 600, 800, 3, false, only_statistics}),
                     "load_imbalance  [3] 200");
    }
}

TEST(roles_that_take_turns_are_not_evened_out) {
    /* Equal work would ask for 6 and 2 ranks, which saves nothing if the times add up. */
    struct profile *profile = run_of((struct job){8, 2, 750, 250});
    struct summary summary = summary_of(profile, PROFILE_NONE);
    struct roles roles;
    roles_find(&roles, &summary);

    struct best_sizes best = best_sizes_of(&roles, false);
    assert_true(best.take_turns);
    assert_int_equal(best.ranks[1], 5);
    assert_int_equal(spread_count(best.saving_ns / MS), 67);

    roles_free(&roles);
    summary_free(&summary);
    profile_free(profile);
}

/* Members are worked out from statistics only where that is certain. */
TEST(members_are_never_guessed_wrongly) {
    uint64_t seed = 19;
    for (int round = 0; round < 300; round++) {
        uint32_t size = 2 + random_below(&seed, 40), step = 1 + random_below(&seed, 4);
        struct profile *profile = bare_profile(size, size);
        struct rank_set members = {0};

        for (uint32_t rank = 0; rank < size; rank++) {
            if (round % 2 ? rank % step == 0 : rank == 0 || random_below(&seed, 2)) {
                rank_set_add(&members, rank, rank);
                uint32_t table = profile_table(profile, TABLE_COMMUNICATORS);
                put(profile, profile_node(profile, table, "", "1\t3\t\tMPI_Comm_split\t\t"),
                    METRIC_MEMBER, rank, rank);
            }
        }

        struct summary summary = summary_of(profile, PROFILE_NONE);
        cell_drop_list(profile->nodes.items[profile->nodes.count - 1].cells.items);

        struct communicators found;
        communicators_list(&found, &summary);
        assert_that(found.all.count == 1);
        const struct rank_set *listed = &found.all.items[0].members;
        assert_int_equal(found.all.items[0].member_count, members.count);
        assert_true(listed->count || round % 2 == 0);
        for (uint32_t rank = 0; listed->count && rank < size; rank++)
            assert_int_equal(rank_set_has(listed, rank), rank_set_has(&members, rank));

        communicators_free(&found);
        rank_set_free(&members);
        summary_free(&summary);
        profile_free(profile);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(roles_get_the_sizes_that_even_them_out),
        cmocka_unit_test(two_ranks_can_only_share_the_work),
        cmocka_unit_test(a_split_of_ranks_that_run_the_same_code_makes_no_roles),
        cmocka_unit_test(an_imbalance_in_a_role_saves_only_until_another_role_is_slower),
        cmocka_unit_test(roles_that_take_turns_are_not_evened_out),
        cmocka_unit_test(members_are_never_guessed_wrongly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

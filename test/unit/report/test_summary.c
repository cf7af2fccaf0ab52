#include "sample.h"

#include "summary/unfinished.h"
#include "table/units.h"

static void efficiencies_follow_the_formulas(void **state) {
    (void)state;
    struct profile *profile = sample_profile();
    struct summary summary = summary_of(profile, PROFILE_NONE);
    assert_near(summary.efficiency.parallel, 0.5);
    assert_near(summary.efficiency.load_balance, 0.625);
    assert_near(summary.efficiency.communication, 0.8);
    assert_near(summary.mpi_share, 0.5);
    assert_int_equal(summary.compute_time.max_rank, 3);
    summary_free(&summary);
    profile_free(profile);
}

static void unmeasured_mpi_gives_no_figures(void **state) {
    (void)state;
    struct profile *profile = bare_profile(2, 2);
    profile->ranks.items[0].mpi_ns = MS;
    struct summary summary = summary_of(profile, PROFILE_NONE);
    assert_false(summary.efficiency.known);
    assert_true(isnan(summary.mpi_share));
    assert_false(summary.traffic.measured[TRAFFIC_P2P]);
    summary_free(&summary);
    profile_free(profile);
}

static void absent_ranks_count_as_zero(void **state) {
    (void)state;
    struct profile *profile = bare_profile(4, 8);
    uint32_t node = node_at(profile, "alone");
    visit(profile, node, 2, 3, 8 * MS, 8 * MS);
    struct summary summary = summary_of(profile, PROFILE_NONE);
    struct spread time = summary_spread(&summary, node, summary.time_metric);
    assert_true(time.min == 0 && time.avg == 2 * MS && time.max == 8 * MS && time.max_rank == 2);
    assert_int_equal(summary_entered(&summary, node), 1);
    summary_free(&summary);
    profile_free(profile);
}

static void shares_leave_out_start_up(void **state) {
    (void)state;
    struct profile *profile = bare_profile(1, 1);
    visit(profile, node_at(profile, "main"), 0, 1, 600 * MS, 75 * MS);
    visit(profile, node_at(profile, "main/MPI_Init_thread"), 0, 1, 500 * MS, 500 * MS);
    visit(profile, node_at(profile, "main/MPI_Barrier"), 0, 1, 25 * MS, 25 * MS);
    struct summary summary = summary_of(profile, PROFILE_NONE);
    assert_near(summary_share(&summary, node_at(profile, "main")), 1);
    assert_near(summary_share(&summary, node_at(profile, "main/MPI_Barrier")), 0.25);
    assert_near(summary_share(&summary, function_row(profile, "MPI_Barrier")), 0.25);
    assert_true(isnan(summary_share(&summary, function_row(profile, "MPI_Init_thread"))));
    summary_free(&summary);
    profile_free(profile);
}

static void traffic_rolls_up_for_all_ranks_or_one(void **state) {
    (void)state;
    struct profile *profile = sample_profile();
    struct summary all = summary_of(profile, PROFILE_NONE), one = summary_of(profile, 1);
    const struct traffic *run = traffic_at(&all.traffic, PROFILE_ROOT);
    assert_int_equal(run->values[P2P_MESSAGES_SENT], 41);
    assert_int_equal(run->values[P2P_BYTES_RECEIVED], 10000);
    assert_int_equal(run->sizes[9], 20);
    assert_int_equal(traffic_at(&all.traffic, node_at(profile, "main/halo"))->sizes[0], 0);
    assert_false(traffic_has(traffic_at(&all.traffic, node_at(profile, "main/work")), TRAFFIC_P2P));
    assert_int_equal(traffic_at(&one.traffic, PROFILE_ROOT)->values[P2P_BYTES_SENT], 2000);
    assert_near(one.mpi_share, 0.6);
    summary_free(&all);
    summary_free(&one);
    profile_free(profile);
}

static void a_rank_without_values_is_refused(void **state) {
    (void)state;
    struct profile *profile = bare_profile(2, 4);
    struct summary summary;
    struct error error;
    assert_false(summary_build(&summary, profile, 4, &error));
    assert_contains(error.text, "there is no rank 4");
    assert_false(summary_build(&summary, profile, 3, &error));
    assert_contains(error.text, "rank 3 is missing");
    profile->has_rank_values = false;
    assert_false(summary_build(&summary, profile, 1, &error));
    assert_contains(error.text, "were not kept");
    profile_free(profile);
}

static void summed_functions_have_extremes_only_from_samples(void **state) {
    (void)state;
    for (int has_rank_values = 0; has_rank_values < 2; has_rank_values++) {
        struct profile *profile = bare_profile(2, 2);
        profile->has_rank_values = has_rank_values;
        for (uint32_t rank = 0; rank < 2; rank++) {
            visit(profile, node_at(profile, "a/MPI_Wait"), rank, 1, rank ? 1 : 10, 0);
            visit(profile, node_at(profile, "b/MPI_Wait"), rank, 1, rank ? 20 : 2, 0);
        }
        struct summary summary = summary_of(profile, PROFILE_NONE);
        struct spread time =
            summary_spread(&summary, function_row(profile, "MPI_Wait"), summary.time_metric);
        assert_true(time.sum == 33);
        assert_true(has_rank_values ? time.min == 12 && time.max == 21 && time.max_rank == 1
                                    : isnan(time.min) && isnan(time.max));
        summary_free(&summary);
        profile_free(profile);
    }
}

static void assert_outline(struct outline_options options, const char *expected, uint32_t cut) {
    struct profile *profile = sample_profile();
    struct summary summary = summary_of(profile, PROFILE_NONE);
    struct outline outline;
    struct text names = {0};
    assert_true(outline_build(&outline, &summary, PROFILE_ROOT, &options));
    for (uint32_t i = 0; i < outline.nodes.count; i++)
        text_printf(&names, "%s%s", i ? " " : "",
                    profile->nodes.items[outline.nodes.items[i]].name);
    assert_string_equal(text_string(&names), expected);
    assert_int_equal(outline.cut, cut);
    text_free(&names);
    outline_free(&outline);
    summary_free(&summary);
    profile_free(profile);
}

static void outlines_sort_and_cut(void **state) {
    (void)state;
    assert_outline((struct outline_options){0},
                   "MPI_Init main work halo MPI_Send MPI_Recv io MPI_Send", 0);
    assert_outline((struct outline_options){.sort = SORT_NAME},
                   "MPI_Init main halo MPI_Recv MPI_Send io MPI_Send work", 0);
    assert_outline((struct outline_options){.sort = SORT_BYTES, .rows = 4},
                   "main halo MPI_Send MPI_Recv", 4);
    assert_outline((struct outline_options){.depth = 2}, "MPI_Init main work halo io", 3);
    assert_outline((struct outline_options){.min_share = 0.5}, "main work halo MPI_Recv", 4);
    assert_outline((struct outline_options){.rows = 2}, "main work", 6);
}

/* Whatever the values and the cuts, each row follows its parent and none comes twice. */
static void random_outlines_stay_trees(void **state) {
    (void)state;
    enum { NODES = 60 };
    unsigned seed = 1;
    for (int round = 0; round < 300; round++) {
        struct profile *profile = bare_profile(1, 1);
        for (uint32_t i = 0; i < NODES; i++) {
            char name[] = {(char)('A' + i), '\0'};
            uint32_t parent = (uint32_t)rand_r(&seed) % profile->nodes.count;
            uint32_t node = profile_node(profile, parent == PROFILE_TABLES ? 0 : parent, "", name);
            visit(profile, node, 0, rand_r(&seed) % 4, MS * (rand_r(&seed) % 9), rand_r(&seed) % 9);
        }
        struct outline_options options = {.sort = rand_r(&seed) % SORT_KINDS,
                                          .depth = rand_r(&seed) % 6,
                                          .min_share = rand_r(&seed) % 8 / 100.0,
                                          .rows = rand_r(&seed) % 30};
        struct summary summary = summary_of(profile, PROFILE_NONE);
        struct outline outline;
        assert_true(outline_build(&outline, &summary, PROFILE_ROOT, &options));
        assert_int_equal(outline.nodes.count + outline.cut, NODES);
        uint32_t open[NODES + 1] = {PROFILE_ROOT};
        bool seen[NODES + 2] = {false};
        for (uint32_t i = 0; i < outline.nodes.count; i++) {
            uint32_t node = outline.nodes.items[i], depth = profile->nodes.items[node].depth;
            assert_int_equal(profile->nodes.items[node].parent, open[depth - 1]);
            assert_false(seen[node]);
            seen[node] = true;
            open[depth] = node;
        }
        outline_free(&outline);
        summary_free(&summary);
        profile_free(profile);
    }
}

static void numbers_read_well(void **state) {
    (void)state;
    struct text text = {0};
    struct rank_set set = {0};
    static const uint32_t ranks[] = {0, 1, 1, 2, 3, 7, 9, 10};
    for (size_t i = 0; i < COUNT_OF(ranks); i++)
        rank_set_add(&set, ranks[i], ranks[i]);
    units_add_ranks(&text, &set, 2);
    text_add_char(&text, '|');
    units_add_count(&text, UINT64_MAX);
    text_add_char(&text, '|');
    units_add_count(&text, 1000005);
    text_add_char(&text, '|');
    units_add_bytes(&text, 999600);
    text_add_char(&text, '|');
    units_add_time(&text, 7200e9L);
    units_add_time(&text, NAN);
    assert_string_equal(text_string(&text),
                        "0-3,7 and 2 more|18,446,744,073,709,551,615|1,000,005|1.00 MB|7200 s");

    text_truncate(&text, 0);
    rank_set_add(&set, 275, 275);
    units_add_ranks(&text, &set, 4);
    text_add_char(&text, '|');
    units_add_ranks(&text, &set, 0);
    assert_string_equal(text_string(&text), "0-3, 7, 9-10, 275|0-3,7,9-10,275");
    rank_set_free(&set);
    text_free(&text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(efficiencies_follow_the_formulas),
        cmocka_unit_test(unmeasured_mpi_gives_no_figures),
        cmocka_unit_test(absent_ranks_count_as_zero),
        cmocka_unit_test(shares_leave_out_start_up),
        cmocka_unit_test(traffic_rolls_up_for_all_ranks_or_one),
        cmocka_unit_test(a_rank_without_values_is_refused),
        cmocka_unit_test(summed_functions_have_extremes_only_from_samples),
        cmocka_unit_test(outlines_sort_and_cut),
        cmocka_unit_test(random_outlines_stay_trees),
        cmocka_unit_test(numbers_read_well),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

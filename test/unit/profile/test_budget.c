/* Ranks with names of their own: the merged profile stays small, and its totals exact. */
#include "profiles.h"

#include "profile/budget.h"
#include "tools/report/render.h"

#include <stdio.h>

/* Long names fill the budget with few nodes. */
enum { RANKS = 48, OWN_NODES = 150, NAME_BYTES = 3000, LARGE_JOB = 100000 };

typedef struct profile *rank_maker(uint32_t rank, uint64_t seed);

static struct profile *begin_rank(uint32_t rank) {
    struct profile *profile = profile_new();
    profile->size = LARGE_JOB;
    profile->run_id = 7;
    profile->started_ns = 100 + rank;
    profile->ended_ns = 200 + rank;
    profile->output = profile_string(profile, "run.cali");
    profile_add_rank(profile, &(struct profile_rank){rank, "host", 1000, 10});
    profile_add_pair(profile, &(struct profile_pair){rank, rank + 1, 1, 8});
    profile_set_rank_fact(profile, rank, "cpus", rank % 2 ? "1" : "0");
    profile_set_text(profile, "problem", "sedov");
    return profile;
}

static void put(struct profile *profile, uint32_t node, const char *metric, const char *unit,
                uint64_t value) {
    profile_add_value(profile, node, profile_metric(profile, metric, unit),
                      profile->ranks.items[0].rank, value);
}

static uint32_t own_node(struct profile *profile, uint32_t parent, uint32_t number) {
    char name[NAME_BYTES];
    snprintf(name, sizeof name, "%u of %0*u", number, NAME_BYTES - 20,
             profile->ranks.items[0].rank);
    return profile_node(profile, parent, "region", name);
}

static struct profile *merge_job(rank_maker *make, uint32_t first, uint32_t ranks, uint64_t seed) {
    struct profile *into = make(first, seed);
    for (uint32_t step = 1; step < ranks; step *= 2) {
        struct profile *from =
            merge_job(make, first + step, step < ranks - step ? step : ranks - step, seed);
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

static struct profile *merge_one_by_one(rank_maker *make, uint32_t ranks, uint64_t seed) {
    struct profile *into = make(0, seed);
    for (uint32_t rank = 1; rank < ranks; rank++) {
        struct profile *from = make(rank, seed);
        profile_merge(into, from);
        profile_free(from);
    }
    profile_finish(into);
    assert_false(into->failed);
    return into;
}

static profile_number sum_at(const struct profile *profile, uint32_t node, const char *metric) {
    const struct profile_cell *cell = cell_named(profile, node, metric);
    return cell ? cell->sum : 0;
}

static profile_number sum_under(const struct profile *profile, uint32_t top, const char *metric) {
    profile_number sum = 0;
    for (uint32_t node = top; node != PROFILE_NONE; node = profile_walk(profile, top, node))
        sum += sum_at(profile, node, metric);
    return sum;
}

static uint64_t tree_bytes(const struct profile *profile) {
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < profile->nodes.count; i++)
        bytes += budget_node_bytes(&profile->nodes.items[i]);
    return bytes;
}

static bool warns(const struct profile *profile, const char *words) {
    for (uint32_t i = 0; i < profile->warnings.count; i++) {
        if (strstr(profile->warnings.items[i].text, words))
            return true;
    }
    return false;
}

/* A random tree beneath `top`. In a table, calls take in the children's too. */
static void add_own_tree(struct profile *profile, uint32_t top, bool is_table, uint64_t *seed) {
    uint32_t first = profile->nodes.count;
    uint64_t ns[OWN_NODES + 1] = {0}, calls[OWN_NODES + 1] = {0};
    for (uint32_t i = 0; i < OWN_NODES; i++)
        own_node(profile, i && random_below(seed, 4) ? first + random_below(seed, i) : top, i);
    for (uint32_t i = OWN_NODES + 1; i-- > 0;) {
        uint32_t node = i ? first + i - 1 : top, parent = profile->nodes.items[node].parent;
        uint64_t self_ns = random_next(seed) >> (24 + random_below(seed, 30));
        put(profile, node, METRIC_CALLS, "count", calls[i] += 1 + random_below(seed, 9));
        put(profile, node, METRIC_TIME, "ns", ns[i] += self_ns);
        put(profile, node, METRIC_SELF, "ns", self_ns);
        put(profile, node, "p2p.sent.max", "bytes", 8);
        if (!is_table)
            put(profile, node, "p2p.sent", "bytes", random_next(seed) >> 16);
        if (i) {
            ns[parent == top ? 0 : parent - first + 1] += ns[i];
            calls[parent == top ? 0 : parent - first + 1] += is_table ? calls[i] : 0;
        }
    }
}

static struct profile *rank_with_own_nodes(uint32_t rank, uint64_t seed) {
    struct profile *profile = begin_rank(rank);
    seed = seed * RANKS + rank;
    add_own_tree(profile, profile_node(profile, PROFILE_ROOT, "region", "main"), false, &seed);
    profile_add_position(profile, &(struct profile_position){.rank = rank,
                                                             .node = profile->nodes.count - 1,
                                                             .state = "killed"});
    add_own_tree(profile, profile_table(profile, "stacks"), true, &seed);
    put(profile, profile_node(profile, PROFILE_ROOT, "region", "brief"), METRIC_TIME, "ns", 1);
    if (rank == RANKS - 1) {
        put(profile, profile_node(profile, PROFILE_ROOT, "region", "long"), METRIC_TIME, "ns",
            UINT64_C(1) << 50);
        put(profile, profile_node(profile, profile_table(profile, "small"), "", "row"), "n", "", 1);
    }
    return profile;
}

static void assert_times_add_up(const struct profile *profile, uint32_t top) {
    const struct profile_node *nodes = profile->nodes.items;
    for (uint32_t node = top; node != PROFILE_NONE; node = profile_walk(profile, top, node)) {
        profile_number rest = sum_at(profile, node, METRIC_TIME);
        for (uint32_t at = nodes[node].first_child; at != PROFILE_NONE; at = nodes[at].next_sibling)
            rest -= sum_at(profile, at, METRIC_TIME);
        assert_true(rest == sum_at(profile, node, METRIC_SELF));
    }
}

static void assert_totals(const struct profile *whole, uint64_t seed) {
    static const char *const own_shares[] = {METRIC_CALLS, METRIC_SELF, "p2p.sent"};
    profile_number sums[COUNT_OF(own_shares)] = {0}, table_calls = 0;
    for (uint32_t rank = 0; rank < RANKS; rank++) {
        struct profile *one = rank_with_own_nodes(rank, seed);
        uint32_t table = profile_table(one, "stacks");
        for (size_t i = 0; i < COUNT_OF(own_shares); i++)
            sums[i] += sum_under(one, PROFILE_ROOT, own_shares[i]);
        for (uint32_t row = one->nodes.items[table].first_child; row != PROFILE_NONE;
             row = one->nodes.items[row].next_sibling)
            table_calls += sum_at(one, row, METRIC_CALLS);
        profile_free(one);
    }
    for (size_t i = 0; i < COUNT_OF(own_shares); i++)
        assert_true(sum_under(whole, PROFILE_ROOT, own_shares[i]) == sums[i]);
    uint32_t table = profile_find_table(whole, "stacks");
    for (uint32_t row = whole->nodes.items[table].first_child; row != PROFILE_NONE;
         row = whole->nodes.items[row].next_sibling)
        table_calls -= sum_at(whole, row, METRIC_CALLS);
    assert_true(table_calls == 0);
    assert_times_add_up(whole, profile_find_node(whole, PROFILE_ROOT, "main"));
    assert_times_add_up(whole, table);
}

static void assert_facts_kept(const struct profile *whole) {
    assert_true(whole->size == LARGE_JOB && whole->run_id == 7 && whole->complete &&
                whole->started_ns == 100 && whole->ended_ns == 200 + RANKS - 1);
    assert_true(whole->ranks.count == RANKS && whole->pairs.count == RANKS &&
                whole->positions.count == RANKS);
    assert_string_equal(whole->output, "run.cali");
    assert_string_equal(profile_find_global(whole, "problem")->value, "sedov");
    for (uint32_t rank = 0; rank < RANKS; rank++) {
        const char *place = whole->nodes.items[whole->positions.items[rank].node].name;
        assert_true(strcmp(place, PROFILE_OTHERS) == 0 || strncmp(place, "149 of", 6) == 0);
        assert_string_equal(profile_rank_fact(whole, rank, "cpus"), rank % 2 ? "1" : "0");
    }
}

TEST(own_regions_and_rows_are_summed_and_totals_stay_exact) {
    for (uint64_t seed = 0; seed < 2; seed++) {
        struct profile *one = rank_with_own_nodes(0, seed),
                       *whole = seed % 2 ? merge_one_by_one(rank_with_own_nodes, RANKS, seed)
                                         : merge_job(rank_with_own_nodes, 0, RANKS, seed);
        assert_true(RANKS * tree_bytes(one) > 4 * (uint64_t)PROFILE_RARE_NODE_BYTES);
        assert_true(tree_bytes(whole) < PROFILE_RARE_NODE_BYTES + 3 * tree_bytes(one));
        assert_true(whole->interned.count < whole->nodes.count + 100);
        assert_holds(whole->warnings.items[0].text, PROFILE_OTHERS);
        assert_totals(whole, seed);
        assert_facts_kept(whole);

        uint32_t others = profile_find_node(whole, profile_find_node(whole, PROFILE_ROOT, "main"),
                                            PROFILE_OTHERS);
        const struct profile_cell *time = cell_named(whole, others, METRIC_TIME);
        assert_that(time && isnan(time->max) && time->max_rank == PROFILE_NONE);
        assert_null(cell_named(whole, others, "p2p.sent.max"));
        assert_true(sum_at(whole, profile_find_node(whole, PROFILE_ROOT, "brief"), METRIC_TIME) ==
                    RANKS);
        assert_true(profile_find_node(whole, PROFILE_ROOT, "long") != PROFILE_NONE);
        assert_true(profile_find_node(whole, profile_table(whole, "small"), "row") != PROFILE_NONE);

        struct profile *copy = read_back(whole, false);
        assert_int_equal(copy->nodes.count, whole->nodes.count);
        assert_totals(copy, seed);
        profile_free(copy);
        profile_free(whole);
        profile_free(one);
    }
}

static struct profile *rank_inside_a_job(uint32_t rank, uint64_t seed) {
    struct profile *profile = rank_with_own_nodes(rank, seed);
    profile->limit_bytes = 100 * (uint64_t)PROFILE_RARE_NODE_BYTES;
    return profile;
}

TEST(a_large_job_passes_on_half_of_the_budget_and_totals_stay_exact) {
    struct profile *one = rank_inside_a_job(0, 0),
                   *part = merge_job(rank_inside_a_job, 0, RANKS, 0);
    assert_in_range(tree_bytes(part), PROFILE_RARE_NODE_BYTES / 2,
                    PROFILE_RARE_NODE_BYTES / 2 + 3 * tree_bytes(one));
    assert_totals(part, 0);
    profile_free(part);
    profile_free(one);
}

TEST(every_report_copes_with_sums_alone) {
    const struct renderer *const renderers[] = {&render_text, &render_json, &render_csv,
                                                &render_html, &render_folded};
    struct profile *whole = merge_job(rank_with_own_nodes, 0, RANKS, 0);
    struct render_options options = {.all = true, .outline.depth = 2};
    struct summary summary;
    struct error error;
    assert_true(summary_build(&summary, whole, PROFILE_NONE, &error));
    for (size_t i = 0; i < COUNT_OF(renderers); i++) {
        char *text;
        size_t length;
        FILE *out = open_memstream(&text, &length);
        assert_true(renderers[i]->run(
            out, &(struct render_run){.name = "run.cali", .summary = &summary}, 0, &options));
        fclose(out);
        assert_holds(text, PROFILE_OTHERS);
        assert_null(strstr(text, "nan"));
        assert_null(strstr(text, "4294967295"));
        free(text);
    }
    summary_free(&summary);
    profile_free(whole);
}

/* All ranks but the first have one tree, which alone is past the budget. */
static struct profile *rank_with_a_large_tree(uint32_t rank, uint64_t nodes) {
    struct profile *profile = begin_rank(rank);
    for (uint32_t i = 0; rank && i < nodes; i++) {
        char name[NAME_BYTES];
        snprintf(name, sizeof name, "%0*u", NAME_BYTES - 1, i);
        put(profile, profile_node(profile, PROFILE_ROOT, "region", name), METRIC_TIME, "ns", i);
    }
    return profile;
}

TEST(a_large_tree_that_ranks_share_stays_whole) {
    enum { NODES = PROFILE_RARE_NODE_BYTES / NAME_BYTES * 5 / 4 };
    struct profile *whole = merge_job(rank_with_a_large_tree, 0, 5, NODES);
    assert_int_equal(whole->nodes.count, NODES + 2);
    assert_int_equal(cell_named(whole, NODES + 1, METRIC_TIME)->ranks, 4);
    assert_int_equal(whole->warnings.count, 0);
    profile_free(whole);
}

static struct profile *rank_with_own_metrics(uint32_t rank, uint64_t nodes) {
    enum { OWN_METRICS = 100 };
    struct profile *profile = begin_rank(rank);
    for (uint32_t i = 0; i < nodes * OWN_METRICS; i++) {
        char name[32];
        snprintf(name, sizeof name, "%u", i / OWN_METRICS);
        uint32_t node = profile_node(profile, PROFILE_ROOT, "region", name);
        if (i % OWN_METRICS == 0)
            put(profile, node, METRIC_CALLS, "count", 1);
        snprintf(name, sizeof name, "m%u.%u", rank, i % OWN_METRICS);
        put(profile, node, name, "", 1);
        if (i < OWN_METRICS)
            profile_add_column(profile, &(struct profile_column){name, "", "", name, PROFILE_MAX,
                                                                 PROFILE_UINT, 0});
    }
    put(profile, PROFILE_ROOT, "shared", "", rank);
    return profile;
}

TEST(own_metrics_stop_at_their_number_or_their_bytes) {
    for (uint64_t nodes = 1; nodes <= 30; nodes += 29) {
        struct profile *whole = merge_job(rank_with_own_metrics, 0, RANKS, nodes),
                       *copy = read_back(whole, false);
        assert_true(copy->metrics.count > 1000 && copy->metrics.count <= PROFILE_METRIC_LIMIT);
        assert_true(tree_bytes(copy) < PROFILE_RARE_METRIC_BYTES * 6 / 5);
        assert_true(sum_at(copy, PROFILE_ROOT, "shared") * 2 == RANKS * (RANKS - 1));
        assert_true(warns(copy, "too many metrics"));
        profile_free(copy);
        profile_free(whole);
    }
}

static struct profile *rank_with_own_texts(uint32_t rank, uint64_t bytes) {
    struct profile *profile = begin_rank(rank);
    struct text text = {0};
    text_printf(&text, "%u", rank);
    profile_set_rank_fact(profile, rank, "threads", text_string(&text));
    for (int i = 0; i < 10; i++) {
        text_add_char(&text, 'w');
        profile_add_warning(profile, &(struct profile_warning){text_string(&text), rank, 1});
    }
    text_printf(&text, "%0*d", (int)bytes, 0);
    profile_set_rank_fact(profile, rank, "settings", text_string(&text));
    text_free(&text);
    return profile;
}

TEST(long_facts_stop_at_their_budget_and_leave_room_for_short_ones) {
    struct profile *whole = merge_job(rank_with_own_texts, 0, RANKS, PROFILE_FACT_BYTES / 20);
    uint32_t with_settings = 0;
    for (uint32_t rank = 0; rank < RANKS; rank++) {
        assert_non_null(profile_rank_fact(whole, rank, "threads"));
        with_settings += profile_rank_fact(whole, rank, "settings") != NULL;
    }
    assert_int_equal(with_settings, 10);
    assert_true(warns(whole, "other facts") && warns(whole, "further warnings"));
    assert_true(whole->warnings.count <= PROFILE_WARNING_LIMIT + 2);
    profile_free(whole);
}

/* Each region outweighs every call, so by time alone all the calls would go first. */
static struct profile *rank_with_light_leaves(uint32_t rank, uint64_t seed) {
    struct profile *profile = begin_rank(rank);
    for (uint32_t i = 0; i < OWN_NODES / 3; i++) {
        uint32_t region = own_node(profile, PROFILE_ROOT, i);
        uint32_t call = profile_node(profile, region, ATTRIBUTE_MPI, "MPI_Send");
        put(profile, region, METRIC_TIME, "ns", 2000 + random_below(&seed, 1000));
        put(profile, call, METRIC_TIME, "ns", 1000 + random_below(&seed, 1000));
        for (int j = 0; j < 40; j++)
            put(profile, call, (char[]){'m', (char)('0' + j), '\0'}, "count", 1);
    }
    return profile;
}

TEST(a_lone_leaf_is_not_swapped_for_a_sum_of_its_own_size) {
    struct profile *profile = merge_job(rank_with_light_leaves, 0, RANKS, 1);
    assert_true(warns(profile, PROFILE_OTHERS));
    assert_true(tree_bytes(profile) < PROFILE_RARE_NODE_BYTES + (1 << 20));
    for (uint32_t i = 0; i < profile->nodes.count; i++)
        assert_false(profile_is_others(profile, i) && profile->nodes.items[i].depth > 1);
    profile_free(profile);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lone_leaf_is_not_swapped_for_a_sum_of_its_own_size),
        cmocka_unit_test(own_regions_and_rows_are_summed_and_totals_stay_exact),
        cmocka_unit_test(a_large_job_passes_on_half_of_the_budget_and_totals_stay_exact),
        cmocka_unit_test(every_report_copes_with_sums_alone),
        cmocka_unit_test(a_large_tree_that_ranks_share_stays_whole),
        cmocka_unit_test(own_metrics_stop_at_their_number_or_their_bytes),
        cmocka_unit_test(long_facts_stop_at_their_budget_and_leave_room_for_short_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Random journals, folded to random sizes, against the profile of the whole journal. */
#include "recorder.h"

#include "journal/fold.h"
#include "profile/stacks.h"

#include <stdio.h>

enum { SENT, COMM_SENDS, MOST_DEPTH = 6 };

static const char notes[] = "view mpi true;view in_table array;value 0 sent bytes 207;"
                            "value 1 comm.sends count 1";
static const char sampling[] = "sampling 1000 true false false false false";

struct run {
    struct recorder recorder;
    struct tree samples;
    uint64_t seed;
    uint32_t channel, threads;
};

static void pass_time(struct run *run) {
    run->recorder.now += UINT64_C(1) << random_below(&run->seed, 16);
}

static void take_sample(struct run *run, int thread) {
    const struct tree *tree = &run->recorder.trees[thread];
    uint32_t parent = tree_offset(tree, tree->current);
    struct journal_frame *frame = NULL;
    for (uint32_t depth = 1 + random_below(&run->seed, 4); depth > 0; depth--) {
        uint64_t code = JOURNAL_CODE(1, 16 + random_below(&run->seed, 3));
        frame = tree_find(&run->samples, parent, code);
        frame = frame ? frame : tree_new_frame(&run->samples, parent, code, JOURNAL_FRAME);
        assert_that(frame);
        parent = journal_offset(&run->recorder.journal, frame);
    }
    frame->ns += 1000;
}

static void send(struct run *run, int thread) {
    recorder_enter(&run->recorder, thread, JOURNAL_MPI_CALL,
                   random_below(&run->seed, 2) ? "MPI_Send" : "MPI_Ssend");
    recorder_add(&run->recorder, thread, SENT, 0, (int)random_below(&run->seed, RECORDER_SIZE),
                 random_below(&run->seed, 1 << 20));
    pass_time(run);
    recorder_leave(&run->recorder, thread);
}

static void use_array(struct run *run, int thread) {
    struct tree *tree = &run->recorder.trees[thread];
    struct journal_node *region = tree->current;
    const char *name = random_below(&run->seed, 2) ? "a" : "b";
    tree->current = tree_row(tree, tree_offset(tree, region), hash_string(0, name), "array", name);
    recorder_add(&run->recorder, thread, SENT, 0, -1, 8);
    tree->current = region;
}

static void visit_region(struct run *run, int thread, int depth) {
    char name[16];
    snprintf(name, sizeof name, "%d.%u", thread > 0, random_below(&run->seed, 30));
    recorder_enter(&run->recorder, thread, JOURNAL_REGION, name);
    for (uint32_t steps = random_below(&run->seed, 6); steps > 0; steps--) {
        uint32_t step = random_below(&run->seed, 6);
        pass_time(run);
        if (step == 0) {
            send(run, thread);
        } else if (step == 1) {
            take_sample(run, thread);
        } else if (step == 2) {
            use_array(run, thread);
        } else if (step == 3 && thread == 0 && run->threads > 1) {
            int worker = 1 + (int)random_below(&run->seed, run->threads - 1);
            recorder_anchor(&run->recorder, worker);
            visit_region(run, worker, MOST_DEPTH - 1);
            recorder_unanchor(&run->recorder, worker);
        } else if (depth < MOST_DEPTH) {
            visit_region(run, thread, depth + 1);
        }
    }
    recorder_leave(&run->recorder, thread);
}

static void begin_run(struct run *run, uint64_t seed, uint32_t threads) {
    char root[16];
    *run = (struct run){.seed = seed, .threads = threads};
    recorder_open(&run->recorder);
    assert_that(tree_init(&run->samples, &run->recorder.journal, JOURNAL_SAMPLER_THREAD));
    recorder_channel(&run->recorder, "view mpi false"); /* Moves ours in the copy. */
    run->channel = recorder_channel(&run->recorder, notes);
    assert_true(journal_add_note(&run->recorder.journal, NULL, sampling));

    snprintf(root, sizeof root, "%u", run->channel);
    for (uint32_t thread = 0; thread < threads; thread++)
        recorder_enter(&run->recorder, (int)thread, JOURNAL_ROOT_IN_RUN, root);
}

static void end_run(struct run *run) {
    tree_free(&run->samples);
    recorder_close(&run->recorder);
}

static struct profile *view_folded(struct run *run, uint64_t bytes, bool *has_others) {
    struct fold_limits limits = {.own_bytes = bytes};
    struct folded_journal copy = journal_fold(&run->recorder.journal, run->channel, &limits);
    struct journal_contents contents;
    struct error error;
    assert_that(!copy.bytes.failed);
    assert_that(journal_list(&contents, copy.bytes.bytes, copy.bytes.length, false, &error));
    contents.header.rate = UINT64_C(1) << 32;
    contents.header.seen_ticks = run->recorder.now;

    struct profile *profile = journal_view_compact(&contents, copy.channel);
    journal_contents_free(&contents);
    text_free(&copy.bytes);
    *has_others = copy.has_others;
    assert_that(profile);
    return profile;
}

static uint64_t sum_under(const struct profile *profile, uint32_t top, const char *metric) {
    uint64_t sum = 0;
    for (uint32_t node = top; node != PROFILE_NONE; node = profile_walk(profile, top, node)) {
        uint64_t value = value_of(profile, node, metric);
        sum += value == ABSENT ? 0 : value;
    }
    return sum;
}

static void assert_same_sum(const struct profile *whole, const struct profile *folded, uint32_t top,
                            const char *path, const char *metric) {
    uint64_t expected = sum_under(whole, node_at(whole, top, path), metric);
    assert_true(expected > 0);
    assert_int_equal(sum_under(folded, node_at(folded, top, path), metric), expected);
}

static void assert_same_totals(const struct profile *whole, const struct profile *folded) {
    static const char *const rows[] = {"mpi/MPI_Send", "mpi/MPI_Ssend", "array/a", "array/b"};
    static const char *const metrics[] = {"sent", "sent.count", "sent.min", "sent.max"};
    for (size_t i = 0; i < COUNT_OF(rows) * COUNT_OF(metrics); i++)
        assert_same_sum(whole, folded, PROFILE_TABLES, rows[i / COUNT_OF(metrics)],
                        metrics[i % COUNT_OF(metrics)]);
    assert_same_sum(whole, folded, PROFILE_TABLES, "mpi", METRIC_CALLS);
    assert_same_sum(whole, folded, PROFILE_TABLES, TABLE_STACKS, METRIC_SAMPLED_SELF);
    assert_same_sum(whole, folded, PROFILE_ROOT, "", METRIC_CALLS);
    assert_same_sum(whole, folded, PROFILE_ROOT, "", "sent");

    assert_int_equal(value_at(folded, "", "sent.peers"), value_at(whole, "", "sent.peers"));
    assert_int_equal(folded->ranks.items[0].run_ns, whole->ranks.items[0].run_ns);
    assert_int_equal(folded->ranks.items[0].mpi_ns, whole->ranks.items[0].mpi_ns);
    assert_int_equal(folded->pairs.count, whole->pairs.count);
    assert_memory_equal(folded->pairs.items, whole->pairs.items,
                        whole->pairs.count * sizeof *whole->pairs.items);
}

/* On one thread, what stays has its own times, and outweighs what went. */
static void assert_heaviest_stay(const struct profile *whole, const struct profile *folded) {
    uint64_t lightest_kept = UINT64_MAX, heaviest_folded = 0;
    for (uint32_t node = whole->nodes.items[PROFILE_ROOT].first_child; node != PROFILE_NONE;
         node = whole->nodes.items[node].next_sibling) {
        const char *name = whole->nodes.items[node].name;
        uint64_t ns = value_of(whole, node, METRIC_TIME);
        if (value_at(folded, name, METRIC_TIME) == ABSENT) {
            heaviest_folded = ns > heaviest_folded ? ns : heaviest_folded;
            continue;
        }
        assert_int_equal(value_at(folded, name, METRIC_TIME), ns);
        assert_int_equal(value_at(folded, name, METRIC_SELF), value_of(whole, node, METRIC_SELF));
        if (strcmp(name, "open") != 0 && ns < lightest_kept)
            lightest_kept = ns;
    }
    assert_true(heaviest_folded / 2 <= lightest_kept);
    assert_same_sum(whole, folded, PROFILE_ROOT, "", METRIC_SELF);
    assert_same_sum(whole, folded, PROFILE_TABLES, "mpi", METRIC_TIME);
}

TEST(folding_keeps_totals_and_what_is_open) {
    for (uint64_t seed = 0; seed < 24; seed++) {
        struct run run;
        begin_run(&run, seed, seed % 2 ? RECORDER_THREADS : 1);
        for (int i = 0; i < 150; i++)
            visit_region(&run, 0, 1);
        recorder_enter(&run.recorder, 0, JOURNAL_REGION, "open");
        run.recorder.now++;

        bool has_others;
        struct profile *whole = recorder_view(&run.recorder, run.channel, NULL);
        struct profile *folded = view_folded(&run, random_below(&run.seed, 60000), &has_others);
        assert_true(has_others && folded->nodes.count < whole->nodes.count);
        assert_same_totals(whole, folded);
        assert_int_equal(value_at(folded, "open", METRIC_TIME), 1);
        if (run.threads == 1)
            assert_heaviest_stay(whole, folded);
        profile_free(folded);

        folded = view_folded(&run, 1 << 30, &has_others);
        assert_false(has_others);
        assert_int_equal(folded->nodes.count, whole->nodes.count);
        assert_same_totals(whole, folded);
        assert_same_sum(whole, folded, PROFILE_ROOT, "", METRIC_SELF);
        profile_free(folded);
        profile_free(whole);
        end_run(&run);
    }
}

/* A comm region's values include those of the regions inside it. */
TEST(nested_comm_regions_count_once) {
    struct run run;
    bool has_others;
    begin_run(&run, 0, 1);
    recorder_enter(&run.recorder, 0, JOURNAL_COMM_REGION, "outer");
    recorder_add(&run.recorder, 0, COMM_SENDS, 0, -1, 5);
    recorder_enter(&run.recorder, 0, JOURNAL_COMM_REGION, "inner");
    recorder_add(&run.recorder, 0, COMM_SENDS, 0, -1, 3);
    recorder_leave(&run.recorder, 0);
    recorder_leave(&run.recorder, 0);

    struct profile *folded = view_folded(&run, 0, &has_others);
    assert_int_equal(value_at(folded, PROFILE_OTHERS, "comm.sends"), 5);
    assert_int_equal(value_at(folded, PROFILE_OTHERS, METRIC_CALLS), 2);
    profile_free(folded);
    end_run(&run);
}

static uint64_t time_before_sites(const struct profile *profile) {
    uint32_t table = profile_find_table(profile, TABLE_WORK_BEFORE);
    return table == PROFILE_NONE ? 0 : sum_under(profile, table, METRIC_SAMPLED);
}

TEST(the_work_before_a_site_is_kept_with_its_stack_and_adds_no_time) {
    static const uint64_t site_key = JOURNAL_SITE_KEY | 7;
    struct run run;
    char note[80];
    begin_run(&run, 0, 1);
    snprintf(note, sizeof note, "site %llu 1 %d", (unsigned long long)site_key,
             JOURNAL_CODE_UNKNOWN);
    assert_true(journal_add_note(&run.recorder.journal, NULL, note));
    assert_true(journal_add_note(&run.recorder.journal, NULL, "callsites 1"));

    struct tree *tree = &run.recorder.trees[0];
    uint32_t root = tree_offset(tree, tree->current);
    struct journal_node *call =
        tree_child(tree, root, site_key,
                   &(struct tree_label){"MPI_Barrier", ATTRIBUTE_MPI, JOURNAL_MPI_CALL, 0});
    struct journal_frame *frame =
        tree_new_frame(&run.samples, root, JOURNAL_CODE(1, 16), JOURNAL_FRAME);
    assert_that(call && frame);
    struct journal_frame *work = tree_new_frame(
        &run.samples, journal_offset(&run.recorder.journal, frame), site_key, JOURNAL_WORK_BEFORE);
    assert_that(work);
    call->calls = 1;
    frame->ns = 5000;
    work->ns = 3000;

    for (uint64_t limit = 0; limit <= 1 << 30; limit += 1 << 30) {
        bool has_others;
        struct profile *folded = view_folded(&run, limit, &has_others);
        uint32_t stacks = profile_find_table(folded, TABLE_STACKS);
        assert_int_equal(sum_under(folded, stacks, METRIC_SAMPLED_SELF), 5000);
        assert_int_equal(time_before_sites(folded), limit ? 2 * 3000 : 0); /* Site and function. */
        profile_free(folded);
    }
    end_run(&run);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(folding_keeps_totals_and_what_is_open),
        cmocka_unit_test(nested_comm_regions_count_once),
        cmocka_unit_test(the_work_before_a_site_is_kept_with_its_stack_and_adds_no_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "recorder.h"

#include "cali/cali.h"

#include <stdio.h>

static struct recorder recorder;
static uint32_t channel;

static void start(const char *rows) {
    char name[16];
    recorder_open(&recorder);
    channel = recorder_channel(&recorder, rows);
    snprintf(name, sizeof name, "%u", channel);
    for (int thread = 0; thread < RECORDER_THREADS; thread++)
        recorder_enter(&recorder, thread, JOURNAL_ROOT_IN_RUN, name);
}

/* Whatever was recorded, the profile must be one that another rank can read. */
static struct profile *finish(const char *state) {
    struct profile *profile = recorder_view(&recorder, channel, state);
    struct text text = {0};
    struct error error = {""};
    cali_write_bare(profile, &text);
    profile_free(cali_read(text.bytes, text.length, &error));
    assert_string_equal(error.text, "");
    text_free(&text);
    recorder_close(&recorder);
    return profile;
}

static void enter(int thread, const char *name, uint64_t ticks) {
    uint8_t type = strncmp(name, "MPI_", 4) == 0 ? JOURNAL_MPI_CALL
                   : strcmp(name, "halo") == 0   ? JOURNAL_COMM_REGION
                                                 : JOURNAL_REGION;
    recorder_enter(&recorder, thread, type, name);
    recorder.now += ticks;
}

static void visit(int thread, const char *name, uint64_t ticks) {
    enter(thread, name, ticks);
    recorder_leave(&recorder, thread);
}

/* main 1 { setup 10, halo 100 { MPI_Send 1000 } }, still inside the call. */
static void record_small_run(const char *rows) {
    start(rows);
    enter(0, "main", 1);
    visit(0, "setup", 10);
    enter(0, "halo", 100);
    enter(0, "MPI_Send", 1000);
    recorder_add(&recorder, 0, 0, 7, 2, 64);
}

TEST(filters_choose_the_nodes) {
    static const char *const cases[][2] = {
        {"view mpi true", "main setup halo MPI_Send "},
        {"view level 0", "main setup halo "},
        {"view mpi true;view mpi.exclude mpi_send", "main setup halo "},
        {"view mpi true;view mpi.include MPI_Recv", "main setup halo "},
        {"view mpi true;view include_regions setup", "main setup "},
        {"view mpi true;view exclude_regions setup,halo", "main halo MPI_Send "},
        {"view mpi true;view include_branches startswith(ha)", "main halo MPI_Send "},
        {"view mpi true;view level 1", "main halo "},
        {"view level Phase", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct text names = {0};
        record_small_run(cases[i][0]);
        struct profile *profile = finish(NULL);
        uint64_t self = value_at(profile, "", METRIC_SELF);
        for (uint32_t node = PROFILE_ROOT;
             (node = profile_walk(profile, PROFILE_ROOT, node)) != PROFILE_NONE;) {
            text_printf(&names, "%s ", profile->nodes.items[node].name);
            self += value_of(profile, node, METRIC_SELF);
        }
        assert_string_equal(text_string(&names), cases[i][1]);
        assert_int_equal(self, 1111); /* A hidden node's time goes to its parent. */
        text_free(&names);
        profile_free(profile);
    }
}

TEST(a_hidden_calls_values_move_up_only_on_request) {
    record_small_run("value 0 bytes bytes 257;value 1 gap ticks 1");
    recorder_add(&recorder, 0, 1, 0, -1, 5);
    struct profile *profile = finish(NULL);
    assert_int_equal(value_at(profile, "main/halo", "bytes"), 64);
    assert_int_equal(value_at(profile, "main/halo", "gap"), ABSENT);
    profile_free(profile);
}

TEST(each_kept_statistic_is_a_metric) {
    static const struct {
        const char *metric;
        uint64_t value;
    } expected[] = {{"m", 174},      {"m.count", 3},       {"m.min", 10},
                    {"m.max", 100},  {"m.mean", 58},       {"m.size.7", 2},
                    {"m.size.4", 1}, {"m.size.5", ABSENT}, {"m.peers", 2}};
    record_small_run("view mpi true;value 0 m bytes 127");
    recorder_add(&recorder, 0, 0, 7, 3, 100);
    recorder_add(&recorder, 0, 0, 4, -1, 10);
    struct profile *profile = finish(NULL);
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        assert_int_equal(value_at(profile, "main/halo/MPI_Send", expected[i].metric),
                         expected[i].value);
        assert_int_equal(
            value_of(profile, node_at(profile, PROFILE_TABLES, "mpi/MPI_Send"), expected[i].metric),
            expected[i].value);
    }
    profile_free(profile);
}

TEST(counters_are_summed_up_the_tree) {
    start("value 0 cycles count 65792");
    enter(0, "outer", 1);
    recorder_add(&recorder, 0, 0, 0, -1, 5);
    enter(0, "bare", 1);
    enter(0, "inner", 1);
    recorder_add(&recorder, 0, 0, 0, -1, 20);
    struct profile *profile = finish(NULL);
    assert_int_equal(value_at(profile, "", "cycles"), 25);
    assert_int_equal(value_at(profile, "outer", "cycles.self"), 5);
    assert_int_equal(value_at(profile, "outer/bare", "cycles"), 20);
    profile_free(profile);
}

TEST(of_two_metrics_with_one_name_the_first_stays) {
    record_small_run("view mpi true;value 0 time ns 1");
    struct profile *profile = finish(NULL);
    assert_int_equal(value_at(profile, "main/halo/MPI_Send", METRIC_TIME), 1000);
    assert_that(profile->warnings.count == 1);
    assert_holds(profile->warnings.items[0].text, "'time'");
    profile_free(profile);
}

TEST(metrics_past_the_limit_are_left_out_with_a_warning) {
    struct text rows = {0};
    for (int i = 0; i <= 1024; i++)
        text_printf(&rows, "value %d m%d count 1;", i, i);
    start(text_string(&rows));
    struct profile *profile = finish(NULL);
    assert_int_not_equal(profile_find_metric(profile, "m1023"), PROFILE_NONE);
    assert_int_equal(profile_find_metric(profile, "m1024"), PROFILE_NONE);
    assert_that(profile->warnings.count == 1);
    assert_holds(profile->warnings.items[0].text, "limit of 1024");
    text_free(&rows);
    profile_free(profile);
}

TEST(an_unfinished_run_says_where_it_stood) {
    record_small_run("view mpi true;view exclude_regions MPI_Send");
    struct profile *profile = finish("killed");
    assert_that(!profile->complete && profile->positions.count == 1);
    const struct profile_position *position = &profile->positions.items[0];
    assert_int_equal(position->node, node_at(profile, PROFILE_ROOT, "main/halo/MPI_Send"));
    assert_true(position->node_ns == 1000 && position->region_ns == 1100);
    profile_free(profile);
}

static void record_parallel_section(const char *rows) {
    start(rows);
    enter(0, "solve", 1);
    recorder_anchor(&recorder, 1);
    enter(0, "work", 0);
    recorder_anchor(&recorder, 2); /* It starts late, when the lead is at work too. */
    enter(1, "work", 10);
    recorder_leave(&recorder, 0);
    visit(2, "work", 100);
    recorder_leave(&recorder, 1);
    recorder_unanchor(&recorder, 1);
    recorder_unanchor(&recorder, 2);
}

TEST(workers_join_the_leads_region) {
    record_parallel_section("");
    struct profile *profile = finish(NULL);
    assert_int_equal(profile->nodes.count, 4);
    assert_int_equal(value_at(profile, "solve/work", METRIC_CALLS), 3);
    assert_int_equal(value_at(profile, "solve/work", METRIC_TIME), 110);
    profile_free(profile);

    record_parallel_section("view main_thread_only true");
    profile = finish(NULL);
    assert_int_equal(value_at(profile, "solve/work", METRIC_CALLS), 1);
    assert_int_equal(value_at(profile, "solve/work", METRIC_TIME), 10);
    profile_free(profile);
}

/* Each cut has memory of its own, so that a sanitizer sees a read past its end. */
static bool view_cut(const struct text *whole, size_t length, bool admits_it) {
    char *bytes = malloc(length + 1);
    struct journal_contents contents;
    struct error error;
    assert_that(bytes);
    memcpy(bytes, whole->bytes, length);
    if (length >= sizeof(struct journal_header))
        ((struct journal_header *)bytes)->cut_short = admits_it;
    bool listed = journal_list(&contents, bytes, length, false, &error);
    if (listed && contents.channels.count) {
        struct profile *profile = journal_view(&contents, channel, "killed");
        uint64_t time = value_at(profile, "main", METRIC_TIME);
        assert_true(time == 1111 || time == ABSENT);
        profile_free(profile);
    }
    journal_contents_free(&contents);
    free(bytes);
    return listed;
}

TEST(a_cut_journal_is_refused_unless_it_says_so) {
    struct text whole;
    record_small_run("view mpi true;value 0 m bytes 255");
    recorder_snapshot(&recorder, &whole);
    for (size_t length = 0; length <= whole.length; length += length < 5000 ? 1 : 64) {
        assert_int_equal(view_cut(&whole, length, false), length == whole.length);
        assert_int_equal(view_cut(&whole, length, true), length >= JOURNAL_HEADER_BYTES);
    }
    text_free(&whole);
    recorder_close(&recorder);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(filters_choose_the_nodes),
        cmocka_unit_test(a_hidden_calls_values_move_up_only_on_request),
        cmocka_unit_test(each_kept_statistic_is_a_metric),
        cmocka_unit_test(counters_are_summed_up_the_tree),
        cmocka_unit_test(of_two_metrics_with_one_name_the_first_stays),
        cmocka_unit_test(metrics_past_the_limit_are_left_out_with_a_warning),
        cmocka_unit_test(an_unfinished_run_says_where_it_stood),
        cmocka_unit_test(workers_join_the_leads_region),
        cmocka_unit_test(a_cut_journal_is_refused_unless_it_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

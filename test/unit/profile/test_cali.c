#include "profiles.h"

#include "base/file.h"

#include <stdio.h>
#include <unistd.h>

static const char *const awkward[] = {"main",
                                      "",
                                      " ",
                                      "ends in a space ",
                                      " begins with one",
                                      "a,b=c",
                                      "back\\slash\\",
                                      "\\n",
                                      "two\nlines\n",
                                      "tab\t",
                                      "cr\r",
                                      "%",
                                      "%20;v 0",
                                      "größe 網",
                                      "wide space\xe3\x80\x80",
                                      "\xff\xfe",
                                      "__rec=ctx",
                                      "region",
                                      "loop",
                                      "block",
                                      "mpi.rank",
                                      "spot.channel",
                                      "ranktap.data",
                                      "ranktap.name",
                                      "attribute.alias",
                                      "cali.attribute.name",
                                      "adiak.type",
                                      "avg#t",
                                      "avg.sum#t",
                                      "loop.global"};

static const profile_number values[] = {
    0,          1,   4294967296, 9007199254740993u, 9999999999999999999u,
    UINT64_MAX, 0.1, -3,         2.5e-300,          1e100};

static void add_random_facts(struct profile *profile, uint64_t *seed, uint32_t rank,
                             uint32_t node) {
    profile_add_rank(profile,
                     &(struct profile_rank){rank, RANDOM_OF(seed, awkward), random_next(seed),
                                            rank % 2 ? PROFILE_UNMEASURED : 5});
    profile_add_pair(profile, &(struct profile_pair){rank, random_below(seed, profile->size),
                                                     random_next(seed), random_next(seed)});
    profile_add_position(profile,
                         &(struct profile_position){rank, 2, node, UINT64_MAX, 7, "killed"});
    profile_add_warning(profile, &(struct profile_warning){RANDOM_OF(seed, awkward), rank, 1});
    const char *name = RANDOM_OF(seed, awkward);
    profile_set_rank_fact(profile, rank, name, RANDOM_OF(seed, awkward));
    profile_set_text(profile, name, RANDOM_OF(seed, awkward));
}

static struct profile *random_profile(uint64_t seed, uint32_t nodes) {
    struct profile *profile = profile_new();
    profile->size = 1 + random_below(&seed, 6);
    profile->has_rank_values = random_below(&seed, 3);
    profile->each_rank = profile->has_rank_values && random_below(&seed, 2);
    profile->complete = random_below(&seed, 2);
    profile->run_id = random_next(&seed);
    profile->output = profile_string(profile, RANDOM_OF(&seed, awkward));
    profile_metric(profile, METRIC_TIME, "ns");
    profile_metric(profile, METRIC_SELF, "ns");
    profile_metric(profile, RANDOM_OF(&seed, awkward), "");
    profile_add_column(profile, &(struct profile_column){"avg#t", "T, mean", "sec", METRIC_TIME,
                                                         PROFILE_AVG, PROFILE_DOUBLE, 9});
    profile_add_column(profile,
                       &(struct profile_column){RANDOM_OF(&seed, awkward), "", "", METRIC_SELF,
                                                PROFILE_MAX, PROFILE_UINT, 0});
    profile_set_integer(profile, "largest", PROFILE_UINT, UINT64_MAX);
    profile_node(profile,
                 profile_node(profile, profile_table(profile, TABLE_TIMESERIES), "", "steps"), "",
                 "0");
    while (profile->nodes.count < nodes) {
        const char *kind = RANDOM_OF(&seed, awkward), *name = RANDOM_OF(&seed, awkward);
        uint32_t parent = random_below(&seed, profile->nodes.count);
        profile_node(profile, parent % 3 ? parent : PROFILE_ROOT, *kind ? kind : "region", name);
    }
    for (uint32_t rank = 0; rank < profile->size; rank++) {
        add_random_facts(profile, &seed, rank, profile->nodes.items[PROFILE_ROOT].last_child);
        for (uint32_t i = 0; i < nodes * profile->metrics.count; i++) {
            if (i % nodes != PROFILE_TABLES && random_below(&seed, 4))
                profile_add_value(profile, i % nodes, i / nodes, rank, RANDOM_OF(&seed, values));
        }
    }
    profile_finish(profile);
    return profile;
}

TEST(what_is_written_is_read) {
    for (uint64_t seed = 0; seed < 400; seed++) {
        struct profile *profile = random_profile(seed / 2, 25),
                       *copy = read_back(profile, seed % 2);
        assert_same(profile, copy);
        profile_free(profile);
        profile_free(copy);
    }
}

TEST(a_file_written_in_pieces_is_the_same_text) {
    struct profile *profile = random_profile(1, 2000);
    struct text text = {0}, saved = {0};
    struct error error;
    char path[] = P_tmpdir "/ranktap-test-XXXXXX";
    close(mkstemp(path));
    cali_write(profile, &text);
    assert_true(cali_keep_file(profile, path, KEEP_REPLACING, NULL, &error));
    assert_true(file_read(path, CALI_FILE_LIMIT_BYTES, &saved, &error));
    unlink(path);
    assert_that(text.length > 200000 && saved.length == text.length);
    assert_memory_equal(saved.bytes, text.bytes, text.length);
    profile_free(profile);
    text_free(&text);
    text_free(&saved);
}

TEST(adiak_globals_keep_their_description) {
    struct profile *profile = profile_new();
    profile_set_global(profile,
                       &(struct profile_global){"mpi.rank", "-5", PROFILE_INT, "int", "a,b", 3});
    struct profile *copy = read_back(profile, false);
    const struct profile_global *global = profile_find_global(copy, "mpi.rank");
    assert_that(global && global->adiak_category == 3);
    assert_string_equal(global->adiak_type, "int");
    assert_string_equal(global->adiak_subcategory, "a,b");
    profile_free(profile);
    profile_free(copy);
}

TEST(a_value_that_could_not_be_read_back_is_left_out) {
    static const double wild[] = {1e101, -1e300, INFINITY, NAN};
    struct profile *profile = profile_new();
    for (size_t i = 0; i < COUNT_OF(wild); i++)
        profile_add_value(profile, PROFILE_ROOT, profile_metric(profile, "m", ""), 0, wild[i]);
    assert_null(cell_named(profile, PROFILE_ROOT, "m"));
    profile_free(profile);
}

TEST(a_file_cut_at_any_byte_is_refused) {
    bool kinds_seen[2] = {false, false};
    for (uint64_t seed = 0; seed < 4; seed++) {
        struct profile *profile = random_profile(seed, 8);
        struct text text = {0};
        struct error error;
        cali_write(profile, &text);
        kinds_seen[profile->each_rank] = true;
        for (size_t length = 0; length + 1 < text.length; length++) {
            assert_null(cali_read(text.bytes, length, &error));
            assert_memory_equal(error.text, "line ", 5);
        }
        struct profile *copy = cali_read(text.bytes, text.length - 1, &error); /* No newline. */
        assert_that(copy);
        assert_same(profile, copy);
        profile_free(profile);
        profile_free(copy);
        text_free(&text);
    }
    assert_true(kinds_seen[0] && kinds_seen[1]);
}

TEST(an_editors_line_ends_change_nothing) {
    static const char *const ends[] = {"\r\n", "\n\n", " \t\n", "\n  "};
    for (uint64_t seed = 0; seed < 40; seed++) {
        struct profile *profile = random_profile(seed, 20);
        struct text text = {0}, edited = {0};
        cali_write(profile, &text);
        for (char *rest = text.bytes, *line; (line = strsep(&rest, "\n"));)
            text_printf(&edited, "%s%s", line, ends[seed % COUNT_OF(ends)]);
        struct profile *copy = read_text(text_string(&edited));
        assert_same(profile, copy);
        profile_free(profile);
        profile_free(copy);
        text_free(&text);
        text_free(&edited);
    }
}

/* The profile as it would be written again, or the refusal. */
static void add_outcome(struct text *outcome, const struct text *file) {
    struct error error;
    struct profile *profile = cali_read(file->bytes, file->length, &error);
    if (profile)
        cali_write(profile, outcome);
    else
        text_add(outcome, error.text);
    profile_free(profile);
}

/* A field that readers skip takes a line off the reader's quick path. */
TEST(lines_of_the_usual_form_are_checked_like_any_other) {
    static const char damage[] = ",=0189 x";
    for (uint64_t round = 1; round <= 2000; round++) {
        uint64_t seed = round;
        struct profile *profile = random_profile(round % 20 + 1, 6);
        struct text usual = {0}, unusual = {0}, expected = {0}, outcome = {0};
        cali_write(profile, &usual);
        char *hit = usual.bytes + random_below(&seed, usual.length);
        if (*hit >= ',' && *hit <= '=' && hit[1] != '\n')
            *hit = damage[random_below(&seed, strlen(damage))];
        for (const char *at = usual.bytes; *at; at++) {
            text_add(&unusual, *at == '\n' ? ",later=1" : "");
            text_add_char(&unusual, *at);
        }
        add_outcome(&expected, &unusual);
        add_outcome(&outcome, &usual);
        assert_string_equal(outcome.bytes, expected.bytes);
        profile_free(profile);
        text_free(&usual);
        text_free(&unusual);
        text_free(&expected);
        text_free(&outcome);
    }
}

static void assert_refused(const char *text, const char *words) {
    struct error error;
    assert_null(cali_read(text, strlen(text), &error));
    assert_holds(error.text, words);
}

#define RUN "run 1 4 1 0 0 0 0 0 0 1 %;metric m %"
#define NATIVE(rows)                                         \
    "__rec=node,id=20,attr=10,data=193,parent=3\n"           \
    "__rec=node,id=21,attr=8,data=ranktap.data,parent=20\n"  \
    "__rec=ctx,attr=21,data=" rows "\n"                      \
    "__rec=node,id=22,attr=8,data=ranktap.format,parent=1\n" \
    "__rec=globals,attr=22,data=1\n"

TEST(later_rows_and_fields_are_skipped) {
    struct profile *profile = read_text(NATIVE(RUN " later;novel 1 2;v 0 2:7"));
    assert_int_equal(cell_named(profile, PROFILE_ROOT, "m")->max_rank, 2);
    profile_free(profile);
    assert_refused(NATIVE("run 2"), "line 3: format 2 needs a newer ranktap");
}

TEST(impossible_data_is_refused) {
    static const char *const files[] = {NATIVE(RUN ";v 1 5"),
                                        NATIVE(RUN ";v\t0\t5"),
                                        NATIVE(RUN ";v 0 1 2 3 4 5"),
                                        NATIVE(RUN ";v 0 2:1 1:1"),
                                        NATIVE(RUN ";v 0 1;v 0 1:1"),
                                        NATIVE(RUN ";v 0 nan"),
                                        NATIVE(RUN ";s 0 5 1 0 1 0 5 0"),
                                        NATIVE(RUN ";s 0 2 9 0 1 1 10 0"),
                                        NATIVE(RUN ";s 0 2 1 0 1 0 2 -1"),
                                        NATIVE(RUN ";rank 1 a 1;rank 1 a 1"),
                                        NATIVE(RUN ";pair 0 4 1 1"),
                                        NATIVE(RUN ";row 2 % x"),
                                        NATIVE(RUN ";" RUN),
                                        NATIVE("run 1 0 1 0 0 0 0 0 0 1 %"),
                                        NATIVE("run 1 4 1 0 0 0 0 0 0 3 %"),
                                        NATIVE("run 1 16777217 1 0 0 0 0 0 0 1 %")};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        assert_refused(files[i], "line 3: ranktap's data in this record is damaged");
    assert_refused(NATIVE(RUN ";position 0 0 99 1 1 killed"), "a region that the file lacks");
}

TEST(bad_syntax_is_refused_with_its_line) {
    assert_refused("", "line 1: the file is empty");
    assert_refused("{\"data\": []}", "line 1: this is not a .cali file");
    assert_refused(NATIVE(RUN) "# note", "line 6: this is not a .cali record");
    assert_refused(NATIVE(RUN) NATIVE(RUN), "line 6: node 20 is defined twice");
    assert_refused("\n__rec=ctx,ref=40", "line 2: node 40 is used before");
    assert_refused("__rec=ctx\r__rec=globals\r", "line 1: a carriage return");
    assert_refused("__rec=node,id=12,attr=3", "node 3 is not an attribute");
    assert_refused("__rec=ctx,attr=8=8,data=x", "2 attributes but 1 values");
}

TEST(depth_stops_at_its_limit) {
    struct profile *profile = profile_new();
    struct text text = {0};
    uint32_t node = PROFILE_ROOT;
    for (int depth = 0; depth <= CALI_DEPTH_LIMIT; depth++)
        node = profile_node(profile, node, "region", "r");
    cali_write_bare(profile, &text);
    assert_refused(text_string(&text), "line 200011: regions nest deeper than the limit of 100000");
    text_free(&text);
    profile_free(profile);
}

static struct profile *read_file(const char *path) {
    struct error error = {""};
    struct profile *profile = cali_read_file(path, &error);
    assert_string_equal(error.text, "");
    assert_that(profile);
    return profile;
}

TEST(calipers_statistics_become_metrics) {
    struct profile *profile = read_file("test/fuzz/profiles/statistics.cali");
    uint32_t top = profile_find_node(profile, PROFILE_ROOT, "main");
    const struct profile_cell *send =
        cell_named(profile, profile_find_node(profile, top, "MPI_Send"), METRIC_TIME);
    assert_true(!profile->native && profile->size == 4);
    assert_true(send->ranks == 2 && send->min == 1e9 && send->max == 2e9 && send->sum == 3e9);
    assert_true(cell_named(profile, PROFILE_ROOT, METRIC_TIME)->sum == 14e9);
    assert_true(cell_named(profile, top, "comm.bytes_sent")->sum == 800);
    profile_free(profile);
}

TEST(calipers_exclusive_times_are_summed_on_each_rank) {
    struct profile *profile = read_file("test/fuzz/profiles/each-rank.cali");
    const struct profile_cell *top =
        cell_named(profile, profile_find_node(profile, PROFILE_ROOT, "main"), METRIC_TIME);
    assert_true(profile->size == 2 && top->min == 3e9 && top->max == 4e9 && top->max_rank == 1);
    profile_free(profile);
}

TEST(calipers_file_without_its_last_line_is_refused) {
    assert_refused("__rec=node,id=16,attr=8,data=sum#sum#time.duration,parent=5\n"
                   "__rec=ctx,attr=16,data=0.01",
                   "line 2: the file is cut short");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_written_is_read),
        cmocka_unit_test(a_file_written_in_pieces_is_the_same_text),
        cmocka_unit_test(adiak_globals_keep_their_description),
        cmocka_unit_test(a_value_that_could_not_be_read_back_is_left_out),
        cmocka_unit_test(a_file_cut_at_any_byte_is_refused),
        cmocka_unit_test(an_editors_line_ends_change_nothing),
        cmocka_unit_test(lines_of_the_usual_form_are_checked_like_any_other),
        cmocka_unit_test(later_rows_and_fields_are_skipped),
        cmocka_unit_test(impossible_data_is_refused),
        cmocka_unit_test(bad_syntax_is_refused_with_its_line),
        cmocka_unit_test(depth_stops_at_its_limit),
        cmocka_unit_test(calipers_statistics_become_metrics),
        cmocka_unit_test(calipers_exclusive_times_are_summed_on_each_rank),
        cmocka_unit_test(calipers_file_without_its_last_line_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

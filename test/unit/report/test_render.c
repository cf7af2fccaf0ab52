#include "sample.h"

#include <jansson.h>

static const struct render_options defaults;

static void assert_renders(const struct renderer *renderer, struct profile *profile,
                           struct render_options options, const char *part) {
    char *text = render(renderer, profile, options);
    assert_contains(text, part);
    free(text);
}

/* Checks members of the run, reached by keys and indices as in "regions/1/time". `members` are
 * pairs of such a path and JSON text, or NULL for what must be absent; a NULL path ends them. */
static void assert_json(struct profile *profile, const char *const *members) {
    char *text = render(&render_json, profile, defaults);
    json_t *document = json_loads(text, JSON_REJECT_DUPLICATES, NULL);
    assert_non_null(document);
    for (; *members; members += 2) {
        json_t *at = json_array_get(json_object_get(document, "runs"), 0);
        char *path = strdup(members[0]), *rest = path;
        for (const char *key; (key = strsep(&rest, "/"));)
            at = json_is_array(at) ? json_array_get(at, strtoul(key, NULL, 10))
                                   : json_object_get(at, key);
        json_t *expected = members[1] ? json_loads(members[1], JSON_DECODE_ANY, NULL) : NULL;
        if (members[1] ? !json_equal(at, expected) : at != NULL)
            fail_msg("%s is not %s in:\n%s", members[0], members[1] ? members[1] : "absent", text);
        json_decref(expected);
        free(path);
    }
    json_decref(document);
    free(text);
}

static struct profile *hung_profile(void) {
    struct profile *profile = sample_profile();
    profile->size = 7;
    profile->complete = false;
    for (uint32_t rank = 0; rank < 4; rank++) {
        uint32_t node = node_at(profile, rank == 2 ? "main/work" : "main/halo/MPI_Recv");
        uint64_t ns = 1000 * MS * (12 + rank);
        profile_add_position(profile, &(struct profile_position){
                                          rank, 0, node, ns, rank == 2 ? ns : 2 * ns, "running"});
    }
    profile_add_position(profile,
                         &(struct profile_position){3, 1, PROFILE_ROOT, MS, MS, "running"});
    return profile;
}

static void text_shows_the_whole_run(void **state) {
    (void)state;
    char *text = render(&render_text, sample_profile(), defaults);
    assert_string_equal(
        text,
        "run.cali: 4 ranks on 2 hosts\n"
        "\n"
        "1. Load imbalance in main > work: could save 30.0 ms (30%)\n"
        "   Rank 3 computes for 80.0 ms here (average 50.0 ms, least 20.0 ms); the others wait.\n"
        "   Try: Divide this region's work by its cost, so that the slow ranks get less.\n"
        "\n"
        "Run time     100 ms a rank\n"
        "  computing   50.0%  50.0 ms  █████\n"
        "  in MPI      50.0%  50.0 ms  █████\n"
        "\n"
        "Region         Share              Min ms  Avg ms  Max ms  Slowest  Calls     Sent  Ranks\n"
        "main          100.0%  ██████████  100.00  100.00  100.00   rank 0      4  10.0 kB      4\n"
        "  work         50.0%  █████        20.00   50.00   80.00   rank 3     40               4\n"
        "  halo         50.0%  █████        20.00   50.00   80.00   rank 0     40  10.0 kB      4\n"
        "    MPI_Recv   50.0%  █████        20.00   50.00   80.00   rank 0     40               4\n"
        "\n"
        "In MPI          50.0% of the run; not counting MPI_Init 500 ms\n"
        "Outside MPI     50.0 ms a rank, from 20.0 ms to 80.0 ms on rank 3\n"
        "  by rank       0 ▂▂▂▄▄▄▆▆▆███ 3\n"
        "Efficiency      parallel 50.0% = load balance 62.5% x communication 80.0%\n"
        "Point-to-point  41 messages, 10.0 kB sent, 10.0 kB received\n"
        "\n"
        "MPI function  Share         Min ms  Avg ms  Max ms  Slowest  Calls  Received  Ranks\n"
        "MPI_Recv      50.0%  █████   20.00   50.00   80.00   rank 0     40   10.0 kB      4\n"
        "\n"
        "Message size     Messages  Share    Busiest pairs  Messages    Bytes    From  to 0-3\n"
        "0 B                     1   2.4%    3 -> 0               10  4.00 kB       0  ··░░····\n"
        "64 B to <128 B         10  24.4%    2 -> 3               10  3.00 kB       1  ····▒▒··\n"
        "128 B to <256 B        10  24.4%    1 -> 2               10  2.00 kB       2  ······▓▓\n"
        "256 B to <512 B        20  48.8%    0 -> 1               10  1.00 kB       3  ██······\n"
        "\n"
        "Not shown: 3 tree rows, 1 MPI function, 1 pair. Use --all to see them.\n");
    free(text);
}

static void text_leads_with_where_ranks_stand(void **state) {
    (void)state;
    char *text = render(&render_text, hung_profile(), defaults);
    assert_contains(text, "run.cali: STILL RUNNING, 7 ranks");
    assert_contains(text, "Missing: ranks 4-6.");
    assert_contains(text, "Ranks        State                 For  Where\n"
                          "2            running            14.0 s  main > work\n"
                          "0-1,3        running  12.0 s to 15.0 s  main > halo > MPI_Recv\n"
                          "3 (threads)  running                    (in no region or MPI call)\n");
    assert_true(strstr(text, "Where") < strstr(text, "Run time"));
    free(text);
}

static void a_run_without_ranks_says_so(void **state) {
    (void)state;
    struct profile *profile = bare_profile(0, 2);
    profile->complete = false;
    assert_renders(&render_text, profile, defaults, "no rank's data was found");
    profile = bare_profile(0, 2);
    profile->complete = false;
    assert_json(profile, (const char *[]){"missing_ranks", "[0, 1]", "regions", "[]", "time", NULL,
                                          "efficiency", NULL, NULL});
}

static void json_has_the_documented_keys(void **state) {
    (void)state;
    const char *const members[] = {
        "complete",
        "true",
        "time",
        "{\"min\": 0.1, \"avg\": 0.1, \"max\": 0.1, \"max_rank\": 0}",
        "mpi_share",
        "0.5",
        "efficiency",
        "{\"parallel\": 0.5, \"load_balance\": 0.625, \"communication\": 0.8}",
        "p2p/messages_sent",
        "41",
        "p2p/sizes/0",
        "{\"min\": 0, \"max\": 0, \"messages\": 1}",
        "p2p/sizes/3",
        "{\"min\": 256, \"max\": 511, \"messages\": 20}",
        "collective",
        NULL,
        "regions/2/path",
        "[\"main\", \"work\"]",
        "regions/2/time",
        "{\"min\": 0.02, \"avg\": 0.05, \"max\": 0.08, \"max_rank\": 3}",
        "regions/2/p2p",
        NULL,
        "regions/3/p2p/bytes_sent",
        "10000",
        "regions/6/ranks",
        "1",
        "regions/7/path",
        "[\"main\", \"io\", \"MPI_Send\"]",
        "mpi/MPI_Send/calls",
        "41",
        "mpi/MPI_Init/share",
        NULL,
        "matrix/1",
        "{\"from\": 1, \"to\": 0, \"messages\": 1, \"bytes\": 0}",
        "per_rank/3",
        "{\"rank\": 3, \"host\": \"b\", \"time\": 0.1, \"mpi_time\": 0.02}",
        NULL};
    assert_json(sample_profile(), members);
}

static void json_gives_positions(void **state) {
    (void)state;
    const char *const members[] = {
        "complete",
        "false",
        "running",
        "true",
        "missing_ranks",
        "[4, 5, 6]",
        "positions/0",
        ("{\"rank\": 0, \"thread\": 0, \"state\": \"running\", \"path\": [\"main\", \"halo\", "
         "\"MPI_Recv\"], \"region\": \"halo\", \"region_seconds\": 24, \"call\": \"MPI_Recv\", "
         "\"call_seconds\": 12}"),
        "positions/2/region",
        "\"work\"",
        "positions/2/call",
        NULL,
        "positions/4",
        "{\"rank\": 3, \"thread\": 1, \"state\": \"running\", \"path\": []}",
        NULL};
    assert_json(hung_profile(), members);
}

static void declared_traffic_is_a_true_zero(void **state) {
    (void)state;
    struct profile *profile = bare_profile(1, 1);
    profile_metric(profile, "p2p.sent", "bytes");
    profile_metric(profile, "file.read", "bytes");
    assert_json(profile,
                (const char *[]){"p2p/bytes_sent", "0", "matrix", "[]", "file_io",
                                 "{\"bytes_written\": 0, \"bytes_read\": 0}", "mpi", NULL, NULL});
}

static struct profile *huge_counts(void) {
    struct profile *profile = bare_profile(2, 2);
    put(profile, node_at(profile, "a/MPI_Send"), "p2p.sent", 0, UINT64_MAX - 2);
    put(profile, node_at(profile, "b/MPI_Send"), "p2p.sent", 1, 1);
    put(profile, node_at(profile, "a"), METRIC_CALLS, 0, (UINT64_C(1) << 53) + 1);
    return profile;
}

static void counts_stay_exact(void **state) {
    (void)state;
    assert_renders(&render_json, huge_counts(), defaults, "\"bytes_sent\": 18446744073709551614");
    assert_renders(&render_json, huge_counts(), defaults, "\"calls\": 9007199254740993");
    assert_renders(&render_csv, huge_counts(), defaults, ",18446744073709551613,");
}

static struct profile *with_memory(void) {
    struct profile *profile = sample_profile();
    put(profile, node_at(profile, "main"), "heap", 0, 2500000);
    put(profile, node_at(profile, "main"), "heap", 2, 1500000);
    profile_add_column(profile, &(struct profile_column){"max#heap", "Heap MB", "MB", "heap",
                                                         PROFILE_MAX, PROFILE_DOUBLE, 6});
    return profile;
}

static void other_metrics_can_be_seen(void **state) {
    (void)state;
    const char *names[] = {"heap", "heap mb"};
    struct render_options options = {.metrics = {names, 2, 2}};
    assert_renders(&render_text, with_memory(), defaults, "For --metric=NAME: heap\n");
    assert_renders(&render_text, with_memory(), options, "2,000,000  2,500,000      2.5\n");
    assert_renders(&render_csv, with_memory(), options, ",1500000,2000000,2500000,4000000,");
    assert_json(with_memory(), (const char *[]){"regions/1/metrics/heap/avg", "2000000",
                                                "regions/1/metrics/heap/ranks", "2",
                                                "regions/2/metrics", NULL, NULL});
}

static struct profile *with_name(const char *name) {
    struct profile *profile = bare_profile(1, 1);
    visit(profile, profile_node(profile, PROFILE_ROOT, "region", name), 0, 1, MS, MS);
    return profile;
}

static void names_stay_text(void **state) {
    (void)state;
    assert_renders(&render_text, with_name("a\033[2Jb\nc"), defaults, "a\\x1b[2Jb\\nc ");
    assert_renders(&render_csv, with_name("=A(\"x\",1/2)"), defaults,
                   ",\"'=A(\"\"x\"\",1\\/2)\",\"'=A(\"\"x\"\",1/2)\",");
    assert_renders(&render_csv, with_name("\t1"), defaults, ",\"'\t1\",");
    assert_json(with_name("\"\\\n\u00e9"),
                (const char *[]){"regions/0/path", "[\"\\\"\\\\\\n\u00e9\"]", NULL});
}

static void long_names_fit_the_page(void **state) {
    (void)state;
    for (int start = 0; start < 4; start++) {
        struct text name = {0};
        for (int i = 0; i < 100; i++)
            text_add(&name, i < start ? "x" : "\u6f22");
        char *text = render(&render_text, with_name(text_string(&name)), defaults), *rest = text;
        assert_contains(text, "\u6f22...\u6f22");
        for (const char *line; (line = strsep(&rest, "\n"));)
            assert_in_range(text_width(line), 0, 100);
        free(text);
        text_free(&name);
    }
}

static void grouped_pairs_say_so(void **state) {
    (void)state;
    struct profile *profile = bare_profile(7, 7);
    profile->pair_block = 4;
    profile_add_pair(profile, &(struct profile_pair){0, 4, 1, 8});
    char *text = render(&render_text, profile, defaults);
    assert_contains(text, "ranks grouped by 4");
    assert_contains(text, "0-3 -> 4-6");
    free(text);
}

static struct profile *large_tree(uint32_t nodes, bool deep) {
    struct profile *profile = bare_profile(1, 1);
    for (uint32_t i = 0, node = PROFILE_ROOT; i < nodes; i++) {
        char name[16];
        snprintf(name, sizeof name, "%u", deep ? 0 : i);
        node = profile_node(profile, deep ? node : PROFILE_ROOT, "region", name);
        visit(profile, node, 0, 1, (nodes - i) * MS, MS);
    }
    return profile;
}

static void deep_and_wide_trees_are_rendered(void **state) {
    (void)state;
    assert_renders(&render_text, large_tree(10000, true), defaults, "9,982 tree rows");
    assert_renders(&render_text, large_tree(10000, true), (struct render_options){.all = true},
                   " [10000] 0 ");
    assert_renders(&render_csv, large_tree(3000, true), defaults, "\"region\",3000,");
    assert_renders(&render_json, large_tree(100000, false), defaults, "[\"99999\"]");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_shows_the_whole_run),
        cmocka_unit_test(text_leads_with_where_ranks_stand),
        cmocka_unit_test(a_run_without_ranks_says_so),
        cmocka_unit_test(json_has_the_documented_keys),
        cmocka_unit_test(json_gives_positions),
        cmocka_unit_test(declared_traffic_is_a_true_zero),
        cmocka_unit_test(counts_stay_exact),
        cmocka_unit_test(other_metrics_can_be_seen),
        cmocka_unit_test(names_stay_text),
        cmocka_unit_test(long_names_fit_the_page),
        cmocka_unit_test(grouped_pairs_say_so),
        cmocka_unit_test(deep_and_wide_trees_are_rendered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

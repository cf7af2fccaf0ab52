#include "unit.h"

#include "base/text.h"
#include "spec/parse.h"

static const struct ranktap_mode *const *modes(const char *unknown_option) {
    static const struct ranktap_option options[] = {
        {"comm.stats", RANKTAP_BOOL, NULL, ""}, {"interval", RANKTAP_SECONDS, "0.5", ""}, {0}};
    static const struct ranktap_mode mode = {.name = "test", .options = options};
    static const struct ranktap_mode *const list[] = {&mode, NULL};
    (void)unknown_option;
    return list;
}

static struct spec parse(const char *config) {
    struct spec spec = {.modes = modes};
    spec_parse(&spec, config);
    return spec;
}

/* As in "spot[output=x][+name=value] mpi-report". */
static void assert_channels(const struct spec *spec, const char *expected) {
    struct text text = {0};
    for (uint32_t i = 0; i < spec->channels.count; i++) {
        const struct spec_channel *channel = &spec->channels.items[i];
        text_printf(&text, "%s%s", i ? " " : "", channel->config->name);
        for (uint32_t j = 0; j < channel->settings.count; j++)
            text_printf(&text, "[%s=%s]", channel->settings.items[j].option->name,
                        channel->settings.items[j].value);
        for (uint32_t j = 0; j < channel->metadata.count; j++) {
            const struct spec_metadata *entry = &channel->metadata.items[j];
            if (entry->file)
                text_printf(&text, "[<%s %s]", entry->file, entry->keys ? entry->keys : "*");
            else
                text_printf(&text, "[+%s=%s]", entry->name, entry->value);
        }
    }
    assert_string_equal(text_string(&text), expected);
    text_free(&text);
}

static void assert_means(const char *config, const char *expected) {
    struct spec spec = parse(config);
    if (spec.problems.count)
        fail_msg("%s: %s", config, spec.problems.items[0].text);
    assert_channels(&spec, expected);
    spec_free(&spec);
}

static void assert_problem(const char *config, enum spec_fault fault, size_t position,
                           const char *words, const char *rest) {
    struct spec spec = parse(config);
    assert_that(spec.problems.count == 1);
    assert_holds(spec.problems.items[0].text, words);
    assert_int_equal(spec.problems.items[0].fault, fault);
    assert_int_equal(spec.problems.items[0].position, position);
    assert_channels(&spec, rest);
    spec_free(&spec);
}

static void assert_syntax_error(const char *config, size_t position, const char *words) {
    assert_problem(config, SPEC_SYNTAX, position, words, "");
}

static void assert_doubt(const char *config, size_t position, const char *words,
                         const char *meant) {
    assert_problem(config, SPEC_DOUBT, position, words, meant);
}

TEST(words_end_at_spaces_and_separators) {
    assert_means(" spot (\r\n output = a ,\tprofile.mpi ) \r\n",
                 "spot[output=a][profile.mpi=true]");
    assert_doubt("spot(output=a comm.stats)", 15, "in double quotes",
                 "spot[output=a][comm.stats=true]");
    assert_doubt("spot mpi-report", 6, "a missing ','", "spot mpi-report");
    assert_doubt("spot()mpi-report", 7, "a missing ','", "spot mpi-report");
    assert_doubt("spot(output=n=4/m=2)", 14, "part of the value", "spot[output=n=4/m=2]");
    assert_syntax_error("spot(=a)", 6, "expected a name before '='");
}

TEST(names_match_in_any_letter_case) {
    assert_means("SPOT(Output=Run,PROFILE.MPI),Metadata(FILE=f,Keys=k)",
                 "spot[output=Run][profile.mpi=true][<f k]");
    assert_means("Hatchet-Region-Profile", "runtime-profile");
}

TEST(quotes_and_backslashes_are_dropped) {
    assert_means("spot(output=a\" ,=()\"b)", "spot[output=a ,=()b]");
    assert_means("spot(output=a\\ \\)\\\"\\\\)", "spot[output=a )\"\\]");
    assert_means("spot(output=\"'a'\",outdir=it's)", "spot[output='a'][outdir=it's]");
    assert_means("\"spot\"(level=1),\"mpi-report\"", "spot[level=1] mpi-report");
    assert_means("\"spot\"(output(\"a,(b).cali\"))", "spot[output=a,(b).cali]");
    assert_syntax_error("spot,output=\"a", 13, "quote is never closed");
}

TEST(quotes_that_a_shell_would_have_taken_off_are_dropped) {
    assert_means("'spot(output=a)'", "spot[output=a]");
    assert_means("\"spot(output=\"a) b\")\"", "spot[output=a) b]");
    assert_means("\"output=\"a\",spot\"", "spot[output=a]");
    assert_means("'spot(output=a)',\"mpi-report(level=1)\"", "spot[output=a] mpi-report[level=1]");
    assert_doubt("spot(output='a, (b')", 13, "these quotes", "spot[output=a, (b]");
    assert_doubt("'spot(output='a')'", 14, "these quotes", "spot[output=a]");
    assert_doubt("spot,output=“a b”", 13, "these quotes", "spot[output=a b]");
    assert_doubt("'spot'", 1, "these quotes", "spot");
    assert_means("\\\"spot(output=a)\\\"", "spot[output=a]");
}

TEST(nested_text_is_kept_whole) {
    assert_means("spot(include_regions(startswith(ha),setup))",
                 "spot[include_regions=startswith(ha),setup]");
    assert_means("spot(include_regions(\"a b,)\"))", "spot[include_regions=\"a b,)\"]");
    assert_means("spot(include_regions=\"regex(x)\")", "spot[include_regions=regex(x)]");
    assert_syntax_error("spot(include_regions=regex(x))", 27, "in double quotes");
    assert_doubt("spot(level(1", 13, "never closed", "spot[level=1]");
    assert_syntax_error("spot())", 7, "closes nothing");
    assert_syntax_error("spot=x", 1, "in parentheses");
}

TEST(no_value_means_true) {
    assert_means("spot(output,comm.stats)", "spot[output=true][comm.stats=true]");
}

TEST(an_empty_value_leaves_its_option_out) {
    assert_doubt("spot(output=)", 6, "'output=' has no value", "spot");
    assert_doubt("spot(output= profile.mpi)", 6, "'output=' has no value",
                 "spot[profile.mpi=true]");
    assert_doubt("spot(outdir= ,output=a)", 6, "'outdir=' has no value", "spot[output=a]");
    assert_doubt("spot,spot,profile.mpi=", 11, "has no value", "spot spot");
    assert_doubt("spot(metadata(a=,b=1))", 15, "'a=' has no value", "spot[+b=1]");
    assert_problem("output=,spot(output=a)", SPEC_DOUBT, 1, "has no value", "spot[output=a]");

    struct spec spec = parse("spot(outdir= output=a)");
    assert_channels(&spec, "spot[output=a]");
    spec_free(&spec);
}

TEST(a_repeated_option_is_reported) {
    assert_doubt("spot(output=a,OUTPUT=b)", 15, "more than once", "spot[output=a]");
    assert_doubt("level=1,spot,spot,level=2", 19, "more than once", "spot[level=1] spot[level=1]");
    assert_means("level=1,spot(level=2),spot(level=3)", "spot[level=2] spot[level=3]");
}

TEST(booleans_have_calipers_spellings) {
    static const char *const words[][2] = {
        {"true", "FALSE"}, {"T", "f"}, {"1", "0"}, {"99999999999999999999999", "00"}};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        struct text config = {0};
        text_printf(&config, "spot(profile.mpi=%s,comm.stats=%s)", words[i][0], words[i][1]);
        assert_means(text_string(&config), "spot[profile.mpi=true][comm.stats=false]");
        text_free(&config);
    }
    assert_problem("spot(profile.mpi=yes)", SPEC_MISTAKE, 18, "neither true nor false", "spot");
    assert_problem("spot(profile.mpi=-1)", SPEC_MISTAKE, 18, "neither true nor false", "spot");
}

TEST(a_bad_value_costs_only_its_option) {
    assert_problem("spot(level=8,comm.stats)", SPEC_MISTAKE, 12, "0 to 7", "spot[comm.stats=true]");
    assert_problem("spot(interval=nan)", SPEC_MISTAKE, 15, "seconds", "spot");
    assert_problem("spot(journal.limit=1025)", SPEC_MISTAKE, 20, "1 to 1024", "spot");
    assert_problem("spot(output=\"\")", SPEC_DOUBT, 6, "has no value", "spot");
    assert_problem("spot(metadata(a=1,a=2))", SPEC_DOUBT, 19, "the last holds", "spot[+a=1][+a=2]");
    assert_problem("spot(metadata(a=1),metadata(a=2))", SPEC_DOUBT, 29, "the last holds",
                   "spot[+a=1][+a=2]");
    assert_problem("spot(exclude_regions(f(x)))", SPEC_MISTAKE, 22, "'f(' is not", "spot");
    assert_problem("mpi-report(max_column_width=4294967297)", SPEC_MISTAKE, 29, "whole number",
                   "mpi-report");
    assert_problem("spot,spot,level=x", SPEC_MISTAKE, 17, "0 to 7", "spot spot");
}

TEST(items_may_be_empty) {
    assert_means("spot(,profile.mpi,, ,),spot()", "spot[profile.mpi=true] spot");
    assert_means(",spot, ,,spot,", "spot spot");
    assert_problem(",", SPEC_MISTAKE, 1, "no config is named", "");
}

TEST(top_level_options_serve_every_config_that_has_them) {
    assert_means("comm.stats,spot,output.append=0,runtime-report",
                 "spot[comm.stats=true] runtime-report[comm.stats=true][output.append=false]");
    assert_means("spot,max_column_width=9", "spot");
    assert_problem("spot(output.append)", SPEC_MISTAKE, 6, "not of spot", "spot");
}

TEST(options_with_no_config_get_a_message) {
    assert_problem("profile.mpi,output=x", SPEC_MISTAKE, 1, "no config is named", "");
}

TEST(the_first_inner_value_wins_then_the_outer_then_the_default) {
    static const struct spec_default defaults[] = {
        {NULL, "outdir", "early"}, {NULL, "outdir", "late"}, {"mpi-report", "level", "3"}};
    struct spec spec = {.modes = modes, .defaults = defaults, .default_count = COUNT_OF(defaults)};
    spec_parse(&spec, "output=c,spot(output=a,output=b),spot(outdir=own),output=d");
    assert_channels(&spec, "spot[output=a][outdir=late] spot[outdir=own][output=c]");
    assert_string_equal(spec_value(&spec.channels.items[0], "interval"), "0.5");
    assert_string_equal(spec_value(&spec.channels.items[0], "comm.stats"), "false");
    assert_true(spec_enabled(&spec.channels.items[0], "time.exclusive"));
    assert_null(spec_value(&spec.channels.items[0], "level"));
    spec_free(&spec);
}

TEST(metadata_adds_up) {
    assert_means(
        "spot(metadata(a=1,\"b c\"=\"\")),metadata(file=x.json),metadata(keys=\"a.b,c\",file=y)",
        "spot[+a=1][+b c=][<x.json *][<y a.b,c]");
    assert_problem("spot(metadata(a,b=1))", SPEC_MISTAKE, 15, "has no value", "spot[+b=1]");
    assert_problem("spot(metadata(keys=a))", SPEC_MISTAKE, 6, "has no file=", "spot");
    assert_problem("spot(metadata(a=b(c)))", SPEC_MISTAKE, 18, "double quotes", "spot");
    assert_problem("spot(metadata)", SPEC_MISTAKE, 6, "NAME=VALUE", "spot");
}

TEST(an_unknown_name_costs_only_itself) {
    assert_problem("spot(profile.mip,comm.stats)", SPEC_MISTAKE, 6, "did you mean 'profile.mpi'",
                   "spot[comm.stats=true]");
    assert_problem("spot,runtime_report(x)", SPEC_MISTAKE, 6, "did you mean 'runtime-report'",
                   "spot");
    assert_problem("spot(mpi-report)", SPEC_MISTAKE, 6, "is a config", "spot");
    assert_problem("spot(profile.hip)", SPEC_NOT_SERVED, 6, "not served", "spot");
    assert_problem("load(absent.json),spot", SPEC_MISTAKE, 6, "cannot load absent.json", "spot");
}

TEST(positions_count_characters) {
    assert_problem("spot(output=größe,oops)", SPEC_MISTAKE, 19, "'oops'", "spot[output=größe]");
}

TEST(a_syntax_error_stands_alone) {
    assert_syntax_error("spot(oops a),spot(a=b(c))", 22, "expected ','");
}

static void repeat(struct text *text, const char *piece, size_t times) {
    while (times--)
        text_add(text, piece);
}

TEST(limits_are_exact) {
    struct text text = {0};
    text_add(&text, "spot");
    repeat(&text, " ", SPEC_LIMIT_BYTES - text.length);
    assert_means(text_string(&text), "spot");
    text_add(&text, " ");
    assert_syntax_error(text_string(&text), 1, "limit of 65536 bytes");

    text_truncate(&text, strlen("spot"));
    repeat(&text, ",spot", SPEC_CHANNEL_LIMIT);
    assert_syntax_error(text_string(&text), 5 * SPEC_CHANNEL_LIMIT + 1, "limit of 64");

    text_truncate(&text, strlen("spot"));
    repeat(&text, ",x", 30000);
    text_add(&text, ",comm.stats");
    struct spec spec = parse(text_string(&text));
    assert_int_equal(spec.problems.count, SPEC_PROBLEM_LIMIT);
    assert_channels(&spec, "spot[comm.stats=true]");
    spec_free(&spec);
    text_free(&text);
}

/* Spells each character of a random value in a random one of the legal ways. */
TEST(any_value_survives_any_spelling) {
    static const char *const characters[] = {"a", "%", " ",  ",",  "=", "(",
                                             ")", "'", "\"", "\\", "ß"};
    static const char *const spaces[] = {"", "", " ", "\t", "\r\n"};
    uint64_t seed = 5;
    for (int round = 0; round < 1000; round++) {
        struct text word = {0}, config = {0}, expected = {0};
        text_add(&expected, "spot[output=");
        for (uint32_t length = 1 + random_below(&seed, 8); length--;) {
            const char *character = RANDOM_OF(&seed, characters);
            bool escaped = strchr("\"\\", *character) || random_below(&seed, 2);
            const char *quote = !escaped || random_below(&seed, 2) ? "\"" : "";
            text_printf(&word, "%s%s%s%s", quote, escaped ? "\\" : "", character, quote);
            text_add(&expected, character);
        }
        text_add(&expected, "]");
        const char *space = RANDOM_OF(&seed, spaces);
        bool inner = random_below(&seed, 2), nested = random_below(&seed, 2);
        text_printf(&config, "spot%s%c%soutput%s%c%s%s%s%s%s", space, inner ? '(' : ',', space,
                    space, nested ? '(' : '=', space, text_string(&word), space, nested ? ")" : "",
                    inner ? ")" : "");
        assert_means(text_string(&config), text_string(&expected));
        text_free(&word);
        text_free(&config);
        text_free(&expected);
    }
}

/* Any mix of slips leaves the meaning, and a message comes with just those that leave doubt. */
TEST(any_slips_leave_the_meaning) {
    static const char *const marks[] = {"", "\xef\xbb\xbf"};
    static const char *const strays[] = {"", "", ",", " , ,"};
    static const char *const commas[] = {",", ",,", " ", "\r\n"};
    static const char *const empties[] = {"", "", "outdir=,"};
    static const char *const quotes[][2] = {
        {"", ""}, {"\"", "\""}, {"'", "'"}, {"“", "”"}, {"‘", "’"}};
    uint64_t seed = 16;
    for (int round = 0; round < 3000; round++) {
        const char *mark = RANDOM_OF(&seed, marks), *stray = RANDOM_OF(&seed, strays);
        const char *comma = RANDOM_OF(&seed, commas), *empty = RANDOM_OF(&seed, empties);
        uint32_t outer = random_below(&seed, COUNT_OF(quotes));
        uint32_t inner = random_below(&seed, COUNT_OF(quotes));
        bool closed = random_below(&seed, 2);

        struct text config = {0};
        text_printf(&config, "%s%s%smpi-report%sspot(%soutput=%sa.cali%s%sprofile.mpi%s%s%s", mark,
                    quotes[outer][0], stray, comma, empty, quotes[inner][0], quotes[inner][1],
                    comma, closed ? ")" : "", stray, quotes[outer][1]);
        struct spec spec = parse(text_string(&config));

        assert_channels(&spec, "mpi-report spot[output=a.cali][profile.mpi=true]");
        assert_false(spec_has_faults(&spec));
        assert_int_equal(spec.problems.count,
                         2 * (*comma != ',') + (*empty != '\0') + (inner > 1) + !closed);
        spec_free(&spec);
        text_free(&config);
    }
}

TEST(a_blank_variable_counts_as_unset) {
    const char *variable;
    setenv("RANKTAP_CONFIG", " \n", 1);
    setenv("CALI_CONFIG", "spot", 1);
    assert_string_equal(spec_from_environment(&variable), "spot");
    setenv("RANKTAP_CONFIG", "mpi-report", 1);
    assert_string_equal(spec_from_environment(&variable), "mpi-report");
    assert_string_equal(variable, "RANKTAP_CONFIG");
    unsetenv("RANKTAP_CONFIG");
    setenv("CALI_CONFIG", "", 1);
    assert_null(spec_from_environment(&variable));
}

TEST(diagnose_sets_only_what_the_user_left_unset) {
    struct spec spec =
        parse("spot(diagnose),runtime-report(diagnose,profile.mpi=false),spot(diagnose=false)");
    const struct spec_channel *channels = spec.channels.items;
    assert_that(spec.channels.count == 3 && !spec.problems.count);

    assert_true(spec_enabled(&channels[0], "profile.mpi"));
    assert_false(spec_is_set(&channels[0], "profile.mpi"));
    assert_false(spec_enabled(&channels[1], "profile.mpi"));
    assert_false(spec_enabled(&channels[2], "profile.mpi"));
    spec_free(&spec);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(words_end_at_spaces_and_separators),
        cmocka_unit_test(names_match_in_any_letter_case),
        cmocka_unit_test(quotes_and_backslashes_are_dropped),
        cmocka_unit_test(nested_text_is_kept_whole),
        cmocka_unit_test(no_value_means_true),
        cmocka_unit_test(booleans_have_calipers_spellings),
        cmocka_unit_test(a_bad_value_costs_only_its_option),
        cmocka_unit_test(items_may_be_empty),
        cmocka_unit_test(top_level_options_serve_every_config_that_has_them),
        cmocka_unit_test(options_with_no_config_get_a_message),
        cmocka_unit_test(the_first_inner_value_wins_then_the_outer_then_the_default),
        cmocka_unit_test(metadata_adds_up),
        cmocka_unit_test(an_unknown_name_costs_only_itself),
        cmocka_unit_test(positions_count_characters),
        cmocka_unit_test(a_syntax_error_stands_alone),
        cmocka_unit_test(limits_are_exact),
        cmocka_unit_test(any_value_survives_any_spelling),
        cmocka_unit_test(quotes_that_a_shell_would_have_taken_off_are_dropped),
        cmocka_unit_test(an_empty_value_leaves_its_option_out),
        cmocka_unit_test(a_repeated_option_is_reported),
        cmocka_unit_test(any_slips_leave_the_meaning),
        cmocka_unit_test(diagnose_sets_only_what_the_user_left_unset),
        cmocka_unit_test(a_blank_variable_counts_as_unset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "unit.h"

#include "modes/sampling/report/user_functions.h"
#include "modes/sampling/symbol_name.h"
#include "modes/sampling/view/user_stacks.h"
#include "profile/file_calls.h"
#include "profile/stacks.h"
#include "profile/usage.h"
#include "report/planted.h"

enum { RANKS = 4, SLOW_RANK = 2 };

/* A row of the user's stacks, with its inclusive time on the other ranks and on the slow one. */
struct row {
    const char *path;
    double ms, slow_ms;
    const char *metric; /* NULL for work. */
};

/* In these tests, a line has a colon or is a library, and what a line calls is a library's. */
static const char *attribute_of(const struct profile_node *parent, const char *name) {
    if (has_prefix(name, "MPI_"))
        return ATTRIBUTE_MPI;
    if (strstr(name, "::"))
        return ATTRIBUTE_FUNCTION;
    if (stacks_is_line(parent))
        return has_prefix(name, "lib") ? ATTRIBUTE_STRIPPED : ATTRIBUTE_LIBRARY_CALL;
    return strchr(name, ':') || has_prefix(name, "lib") ? ATTRIBUTE_LINE : ATTRIBUTE_FUNCTION;
}

static void add_row(struct profile *profile, const char *table, struct row row) {
    char *copy = strdup(row.path), *rest = copy;
    uint32_t node = profile_table(profile, table);
    for (const char *name; (name = strsep(&rest, "/")) && *name;)
        node = profile_node(profile, node, attribute_of(&profile->nodes.items[node], name), name);
    free(copy);

    for (uint32_t rank = 0; rank < RANKS; rank++) {
        double ms = rank == SLOW_RANK ? row.slow_ms : row.ms;
        if (ms > 0)
            put(profile, node, row.metric ? row.metric : METRIC_SAMPLED_WORK, rank, ms * MS);
    }
}

/* A run of one second, in which all ranks but the slow one wait for `wait_ms`. */
static struct profile *sampled_run(double wait_ms, double sample_ms, const struct row *rows) {
    struct profile *profile = PLANTED(RANKS, SLOW_RANK, 1, STEP("MPI_Barrier", wait_ms, 0));
    for (uint32_t rank = 0; rank < RANKS; rank++) {
        profile->ranks.items[rank].run_ns = 1000 * MS;
        put(profile, profile_table(profile, TABLE_SAMPLED), METRIC_SAMPLE_WEIGHT, rank,
            sample_ms * MS);
        put(profile, profile_table(profile, TABLE_SAMPLED), METRIC_SAMPLED, rank, 1000 * MS);
    }

    for (; rows->path; rows++)
        add_row(profile, TABLE_USER_STACKS, *rows);
    return profile;
}

#define RUN(wait_ms, sample_ms, ...) \
    sampled_run(wait_ms, sample_ms, (const struct row[]){__VA_ARGS__, {0}})

/* Checks "KIND FUNCTION LOCATION" of the only finding, or "" for none, and that its evidence or
 * advice has `words`. Frees the profile. */
static void assert_blames(struct profile *profile, const char *expected, const char *words) {
    struct summary summary = summary_of(profile, PROFILE_NONE);
    struct findings findings;
    struct text found = {0}, said = {0};
    assert_true(findings_build(&findings, &summary));

    for (uint32_t i = 0; i < findings.all.count; i++) {
        const struct finding *finding = &findings.all.items[i];
        text_printf(&found, "%s %s %s", finding->kind->key, text_string(&finding->code.function),
                    text_string(&finding->code.location));
        text_printf(&said, "%s %s", text_string(&finding->evidence), text_string(&finding->advice));
    }

    assert_string_equal(text_string(&found), expected);
    if (!strstr(text_string(&said), words))
        fail_msg("'%s' is not in '%s'", words, text_string(&said));

    text_free(&found);
    text_free(&said);
    findings_free(&findings);
    summary_free(&summary);
    profile_free(profile);
}

static struct profile *uneven_forces(double sample_ms) {
    return RUN(400, sample_ms, {"main", 600, 1000}, {"main/hot", 500, 500}, {"main/step", 100, 500},
               {"main/step/forces", 80, 400}, {"main/step/forces/a.c:5", 70, 90},
               {"main/step/forces/a.c:7", 10, 310}, {"main/step/forces/dot", 20, 100},
               {"main/step/lists", 20, 100});
}

TEST(the_deepest_function_with_most_of_the_excess_is_named) {
    assert_blames(uneven_forces(2), "load_imbalance forces a.c:7",
                  "Rank 2 spends 400 ms in forces, against 80.0 ms on the others. It is called "
                  "from main > step. Move about 60% of the work of step");
}

TEST(a_large_job_needs_no_values_of_single_ranks) {
    struct profile *profile = uneven_forces(2);
    profile->has_rank_values = false;
    assert_blames(profile, "load_imbalance forces a.c:7", "Rank 2 spends 400 ms");
}

TEST(too_few_samples_name_nothing) {
    assert_blames(uneven_forces(200), "", "");
    assert_blames(RUN(400, 2, {"main", 600, 600}), "load_imbalance  ", "single out no function");
}

TEST(a_function_counts_once_however_it_is_reached) {
    assert_blames(RUN(400, 2, {"main", 600, 1000}, {"main/a", 100, 250}, {"main/a/walk", 100, 250},
                      {"main/a/walk/visit", 50, 100}, {"main/a/walk/visit/walk", 50, 100},
                      {"main/b", 100, 230}, {"main/b/walk", 100, 230}),
                  "load_imbalance walk ", "spends 480 ms in walk");
}

TEST(a_serial_section_differs_from_a_separate_task) {
    assert_blames(RUN(400, 2, {"main", 600, 1000}, {"main/mesh", 0, 400}), "serial_section mesh ",
                  "Split the work of mesh");
    assert_blames(RUN(400, 2, {"main", 600, 1000}, {"main/ocean", 600, 0}, {"main/air", 0, 1000},
                      {"main/air/clouds", 0, 700}),
                  "load_imbalance clouds ", "Give more of the ranks to the task in air");
}

TEST(a_function_that_explains_half_of_the_excess_is_not_promised_all) {
    assert_blames(RUN(400, 2, {"main", 600, 1000}, {"main/mesh", 0, 200}, {"main/a", 300, 370},
                      {"main/b", 300, 370}),
                  "load_imbalance mesh ",
                  "That saves about 150 ms. For the rest, give rank 2 less");
}

TEST(generated_code_is_said_to_have_no_names) {
    struct profile *profile = RUN(400, 2, {"callback", 10, 10});
    add_row(profile, TABLE_SAMPLED, (struct row){ROW_UNKNOWN, 990, 990, METRIC_SAMPLED});
    add_row(profile, TABLE_STACKS, (struct row){ROW_UNKNOWN, 990, 990, METRIC_SAMPLED});

    char *text = render(&render_text, profile, (struct render_options){0});
    assert_contains(text, "compiled as the program ran");
    assert_null(strstr(text, "single out"));
    free(text);
}

static struct profile *receiving_at(const char *site) {
    struct profile *profile = PLANTED(RANKS, 0, 0, STEP("MPI_Recv", 400));
    add_row(profile, TABLE_CALLSITES, (struct row){site, 400, 400, METRIC_TIME});
    add_row(profile, TABLE_USER_STACKS,
            (struct row){"main/a.c:9/MPI_Recv", 400, 400, METRIC_SAMPLED_MPI});
    return profile;
}

TEST(a_solvers_messages_are_not_the_users_to_move) {
    assert_blames(receiving_at("MPI_Recv/BI_Srecv\tlibscalapack.so.2+0x10"),
                  "message_waits main a.c:9", "These calls are libscalapack's own");
    assert_blames(receiving_at("MPI_Recv/main\ta.c:9"), "message_waits main a.c:9",
                  "Send the data as soon as it is ready");
}

TEST(uneven_lines_are_told_from_the_rest_of_their_function) {
    assert_blames(RUN(400, 2, {"main", 600, 1000}, {"main/a.py:3", 0, 400},
                      {"main/a.py:3/loadtxt", 0, 400}, {"main/a.py:9", 600, 600}),
                  "serial_section main a.py:3",
                  "Rank 2 alone spends 400 ms in line 3 of main; most of that is in loadtxt. "
                  "Split the work of line 3 of main");
    assert_blames(RUN(400, 2, {"main", 600, 1000}, {"main/a.c:3", 0, 150}, {"main/a.c:4", 0, 250},
                      {"main/a.c:9", 600, 600}),
                  "serial_section main a.c:4", "400 ms in line 4 and one other line of main");
    assert_blames(
        RUN(400, 2, {"main", 600, 1000}, {"main/a.c:3", 50, 450}, {"main/a.c:9", 550, 550}),
        "load_imbalance main a.c:3", "Move about 67% of the work of line 3 of main");
    assert_blames(RUN(400, 2, {"main", 600, 1000}, {"main/a.c:3", 0, 700}, {"main/a.c:5", 300, 0},
                      {"main/a.c:9", 300, 300}),
                  "load_imbalance main a.c:3", "more of the ranks to the task in line 3 of main");
}

TEST(a_function_that_is_uneven_throughout_is_named_whole) {
    assert_blames(RUN(400, 2, {"main", 600, 1000}, {"main/push", 100, 500},
                      {"main/push/a.c:3", 60, 300}, {"main/push/a.c:4", 40, 200}),
                  "load_imbalance push a.c:3", "spends 500 ms in push");

    /* The costliest part has no line. */
    assert_blames(RUN(400, 1, {"main", 600, 1000}, {"main/libapp", 0, 160}, {"main/a.c:3", 0, 120},
                      {"main/a.c:4", 0, 120}, {"main/a.c:9", 600, 600}),
                  "load_imbalance main libapp", "in main, against");

    /* Another line makes up for half of it. */
    assert_blames(RUN(200, 1, {"main", 800, 1000}, {"main/a.c:3", 50, 450}, {"main/a.c:5", 250, 50},
                      {"main/a.c:9", 500, 500}),
                  "load_imbalance main a.c:3", "15% of the work of main");
}

TEST(a_stripped_library_is_named_for_its_symbols) {
    assert_blames(RUN(400, 2, {"solve", 600, 1000}, {"solve/libcfd.so", 600, 1000},
                      {"solve/libcfd.so/libcfd.so", 600, 1000}),
                  "load_imbalance solve libcfd.so",
                  "Debug symbols for libcfd.so would name the functions beneath it");
}

TEST(a_call_inside_a_library_is_traced_to_the_users_line) {
    struct profile *profile =
        RUN(400, 2, {"main", 600, 1000}, {"main/a.c:9/MPI_Barrier", 400, 0, METRIC_SAMPLED_MPI});
    add_row(profile, TABLE_CALLSITES,
            (struct row){"MPI_Barrier/VecNorm\tlibpetsc.so.3+0x10", 400, 0, METRIC_TIME});
    assert_blames(profile, "load_imbalance main ", "wait at MPI_Barrier in main (a.c:9).");
}

TEST(the_wait_that_follows_the_function_is_named) {
    struct profile *profile = RUN(400, 2, {"main", 600, 1000}, {"main/mesh", 100, 350});
    add_row(profile, TABLE_CALLSITES, (struct row){"MPI_Bcast/main\ta.c:4", 250, 0, METRIC_TIME});
    add_row(profile, TABLE_CALLSITES, (struct row){"MPI_Barrier/main\ta.c:8", 300, 0, METRIC_TIME});

    add_row(profile, TABLE_WORK_BEFORE,
            (struct row){"MPI_Bcast/main\ta.c:4/mesh", 100, 350, METRIC_SAMPLED});
    assert_blames(profile, "load_imbalance mesh ", "wait at MPI_Bcast in main (a.c:4).");
}

/* In ms, of the first finding. Frees the profile. */
static double saving_of(struct profile *profile) { return saving_ms_of_kind(profile, NULL); }

static struct profile *steering(const char *call) {
    return RUN(400, 2, {"main", 600, 1000}, {"main/steer", 0, 400}, {"main/steer/a.c:5", 0, 400},
               {call, 0, 400});
}

static struct profile *allocating(double ms) {
    return RUN(0, 2, {"grow/a.c:5/malloc", ms, ms}, {"grow/a.c:7/free", ms / 2, ms / 2});
}

static struct profile *waiting_after(double bulk_ms, double sweep_ms) {
    struct profile *profile = PLANTED(RANKS, 0, 0, STEP("MPI_Barrier", 400));
    for (uint32_t rank = 0; rank < RANKS; rank++)
        profile->ranks.items[rank].run_ns = 1000 * MS;

    add_row(profile, TABLE_CALLSITES,
            (struct row){"MPI_Barrier/main\ta.c:8", 400, 400, METRIC_TIME});
    add_row(profile, TABLE_WORK_BEFORE,
            (struct row){"MPI_Barrier/main\ta.c:8", 600, 600, METRIC_SAMPLED});
    add_row(profile, TABLE_WORK_BEFORE,
            (struct row){"MPI_Barrier/main\ta.c:8/bulk", bulk_ms, bulk_ms, METRIC_SAMPLED});
    add_row(profile, TABLE_WORK_BEFORE,
            (struct row){"MPI_Barrier/main\ta.c:8/sweep", sweep_ms, sweep_ms, METRIC_SAMPLED});
    return profile;
}

/* Checks what a line is said to call, when a function of `module` sleeps beneath it. */
/* main calls `outer` in the module, and that calls `inner` in libc. */
static void assert_counts_for(const char *module, const char *outer, const char *inner,
                              const char *expected) {
    struct profile *profile = profile_new();
    struct named_frame frames[] = {{inner, "", "libc.so.6", 1, .system_use = system_use_of(inner)},
                                   {outer, "", module, 2, .system_use = system_use_of(outer)},
                                   {"main", "a.c:3", "a.out", 3, .is_users = true}};
    uint32_t row = profile_table(profile, TABLE_USER_STACKS);
    user_stacks_add(&(struct user_stacks){.profile = profile}, row,
                    &(struct sampled_stack){.frames = frames, .depth = 3, .ns = MS});

    row = profile_find_node(profile, profile_find_node(profile, row, "main"), "a.c:3");
    assert_int_not_equal(profile_find_node(profile, row, expected), PROFILE_NONE);
    profile_free(profile);
}

static struct profile *writing(double ms, double sample_ms) {
    return RUN(0, sample_ms, {"save", ms, ms, METRIC_SAMPLED_FILES},
               {"save/a.f90:3", ms, ms, METRIC_SAMPLED_FILES},
               {"save/a.f90:3/write", ms, ms, METRIC_SAMPLED_FILES});
}

TEST(output_on_all_ranks_must_stand_out_from_the_error_of_sampling) {
    assert_blames(writing(100, 2), "file_io save a.f90:3", "one unformatted WRITE");
    assert_blames(writing(100, 20), "", "");
    assert_blames(writing(40, 0.1), "", "");
}

TEST(all_of_a_functions_fortran_statements_count_whole) {
    const char *files = METRIC_SAMPLED_FILES;
    struct profile *profile =
        RUN(0, 2, {"a/save", 200, 200, files}, {"a/save/a.f90:3", 200, 200, files},
            {"a/save/a.f90:3/WRITE", 200, 200, files}, {"a/save/a.f90:3", 300, 300},
            {"b/save", 100, 100, files}, {"b/save/a.f90:4", 100, 100, files},
            {"b/save/a.f90:4/WRITE", 100, 100, files}, {"b/save/a.f90:4", 200, 200});
    assert_near(saving_of(profile), 450);
}

TEST(pythons_indexing_is_part_of_a_write_to_netcdf) {
    const char *files = METRIC_SAMPLED_FILES;
    assert_counts_for("_netCDF4.abi3.so", "__pyx_pf_8Variable_60__setitem__", "memcpy",
                      "__setitem__");
    assert_near(saving_of(RUN(0, 2, {"save", 100, 100, files}, {"save/a.py:3", 100, 100, files},
                              {"save/a.py:3/nc_put_vara", 100, 100, files},
                              {"save/a.py:3/__setitem__", 700, 700})),
                720);
}

/* The slow rank is the script's, and the others serve it for 1,000 ms. */
static struct profile *task_pool(double tasks, double in_tasks_ms, double awaiting_ms) {
    struct profile *profile = RUN(0, 2, {"main", 0, 1000}, {"main/a.py:9", 0, 1000});
    add_row(profile, TABLE_STACKS, (struct row){"main", 0, 1000, METRIC_SAMPLED});
    add_row(profile, TABLE_SAMPLED, (struct row){"server_exec", 1000, 0, METRIC_SAMPLED});
    add_row(profile, TABLE_SAMPLED,
            (struct row){"server_exec.<locals>.call", in_tasks_ms, 0, METRIC_SAMPLED});
    add_row(profile, TABLE_SAMPLED, (struct row){"Condition.wait", 0, awaiting_ms, METRIC_SAMPLED});
    put(profile, function_row(profile, "MPI_Issend"), METRIC_CALLS, 0, 2 * tasks);
    return profile;
}

TEST(a_pools_workers_that_wait_between_short_tasks_are_a_finding) {
    assert_blames(task_pool(3000, 200, 1000), "small_tasks main a.py:9",
                  "3,000 tasks of 200 us each, and a worker waits 800 us");
    assert_near(saving_of(task_pool(3000, 200, 1000)), 720);
    assert_near(saving_of(task_pool(300, 200, 1000)), 225);

    assert_blames(task_pool(30, 200, 1000), "", "");
    assert_blames(task_pool(3000, 980, 1000), "", "");
    assert_blames(task_pool(3000, 200, 220), "", "");
}

TEST(a_function_may_have_the_name_of_its_program) {
    struct profile *profile = profile_new();
    struct named_frame frames[] = {{"app", "a.c:3", "app", 1, .is_users = true},
                                   {"main", "", "app", 2, .is_users = true}};
    uint32_t row = profile_table(profile, TABLE_USER_STACKS);
    user_stacks_add(&(struct user_stacks){.profile = profile}, row,
                    &(struct sampled_stack){.frames = frames, .depth = 2, .ns = MS});

    row = profile_find_node(profile, profile_find_node(profile, row, "main"), "app()");
    assert_int_not_equal(row, PROFILE_NONE);
    assert_true(stacks_is_function(&profile->nodes.items[row]));
    profile_free(profile);
}

static struct profile *saving_with(const char *function, const char *source, double deflate_ms) {
    const char *files = METRIC_SAMPLED_FILES;
    char call[64];
    snprintf(call, sizeof call, "save/a.py:3/%s", file_python_call(function, source));

    struct profile *profile = RUN(0, 2, {"save", 800, 800, files}, {"save/a.py:3", 800, 800, files},
                                  {call, 800, 800, files});
    uint32_t row =
        profile_node(profile, profile_table(profile, TABLE_SAMPLED), "libz.so.1", "deflate");
    for (uint32_t rank = 0; rank < RANKS; rank++)
        put(profile, row, METRIC_SAMPLED_SELF, rank, deflate_ms * MS);
    return profile;
}

TEST(pythons_compressed_files_and_removed_folders_have_their_advice) {
    const char *found = "file_io save a.py:3";
    assert_blames(saving_with("savez_compressed", "/p/numpy/lib/npyio.py:7", 700), found,
                  "Compress less");
    assert_blames(saving_with("GzipFile.write", "/p/gzip.py:7", 700), found, "Compress less");
    assert_blames(saving_with("write_table", "/p/pyarrow/parquet/core.py:7", 0), found,
                  "row groups");
    assert_blames(saving_with("rmtree", "/p/shutil.py:7", 0), found, "Use fewer folders");
}

TEST(time_on_folders_has_its_own_advice) {
    const char *files = METRIC_SAMPLED_FILES;
    assert_blames(RUN(0, 2, {"clean", 300, 300, files}, {"clean/a.c:3", 300, 300, files},
                      {"clean/a.c:3/rmdir", 300, 300, files}),
                  "file_io clean a.c:3", "Use fewer folders");
}

TEST(a_long_title_keeps_its_function_whole) {
    struct profile *profile =
        RUN(400, 2, {"main", 600, 1000}, {"main/send_all_boundary_buffers", 100, 500},
            {"main/send_all_boundary_buffers/boundary_values.cpp:230", 100, 500});
    char *text = render(&render_text, profile, (struct render_options){.width = 80});
    assert_contains(text, "in send_all_boundary_buffers (boundary_values.cpp:230):\n   could save");
    free(text);
}

TEST(compilers_names_become_those_of_the_source) {
    static const char *const cases[][2] = {
        {"__hydro_mod_MOD_advect", "hydro_mod::advect"},
        {"__hydro_MOD_advect._omp_fn.0", "hydro::advect [OpenMP]"},
        {"hydro_mp_advect_", "hydro::advect"},
        {"hydro_mp_advect_.DIR.OMP.PARALLEL.2", "hydro::advect [OpenMP]"},
        {"solve.constprop.0.isra.0", "solve"},
        {"shortwave.0", "shortwave"},
        {"memcpy@GLIBC_2.14", "memcpy"},
        {"gmp_mp_free", "gmp_mp_free"},
        {"libcfd.so.1+0x2b0", "libcfd.so.1+0x2b0"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct text name = {0};
        symbol_add_name(&name, cases[i][0], NULL);
        assert_string_equal(text_string(&name), cases[i][1]);
        text_free(&name);
    }
}

TEST(sleeping_is_not_work_to_divide) {
    assert_blames(steering("main/steer/a.c:5/usleep"), "sleeping steer a.c:5",
                  "Rank 2 spends 400 ms asleep in usleep");
    assert_blames(steering("main/steer/a.c:5/poll"), "sleeping steer a.c:5", "Do not wait in poll");
    assert_blames(steering("main/steer/a.c:5/wait4"), "sleeping steer a.c:5", "the child process");
    assert_near(saving_of(steering("main/steer/a.c:5/usleep")), 400);
    assert_near(saving_of(steering("main/steer/a.c:5/qsort")), 300);
}

TEST(a_shared_helper_yields_to_the_caller_that_is_uneven) {
    assert_blames(RUN(400, 2, {"main", 600, 1000}, {"main/solve", 500, 500},
                      {"main/solve/dot", 500, 500}, {"main/contact", 100, 500},
                      {"main/contact/dot", 100, 500}),
                  "load_imbalance contact ",
                  "most of the difference is in dot. It is called from main. Move about 60% of the "
                  "work of contact");
}

TEST(work_is_divided_in_the_outermost_caller_that_is_as_uneven) {
    assert_blames(RUN(400, 2, {"main", 600, 1000}, {"main/step", 600, 1000},
                      {"main/step/chemistry", 100, 500}, {"main/step/chemistry/rate", 80, 400}),
                  "load_imbalance rate ", "60% of the work of chemistry from rank 2");
}

TEST(what_the_compiler_made_is_not_named) {
    assert_blames(RUN(400, 2, {"eos", 600, 1000}, {"eos/each<eos()::<lambda(int)> >", 600, 1000},
                      {"eos/each<eos()::<lambda(int)> >/operator()", 600, 1000}),
                  "load_imbalance eos ", "600 ms on the others.");
    assert_blames(RUN(400, 2, {"main", 600, 1000}, {"main/a.f90:30", 600, 1000},
                      {"main/climate", 600, 1000}, {"main/climate/rain", 100, 500}),
                  "load_imbalance rain ", "It is called from climate.");
}

TEST(a_small_excess_in_everything_may_be_a_slower_core) {
    struct profile *everywhere =
        RUN(200, 0.1, {"main", 800, 1000}, {"main/a", 560, 700}, {"main/b", 240, 300});
    add_row(everywhere, TABLE_USER_STACKS, (struct row){"", 800, 1000});
    assert_blames(everywhere, "load_imbalance a ", "a slower core looks the same");

    struct profile *in_one =
        RUN(100, 0.1, {"main", 900, 1000}, {"main/a", 400, 500}, {"main/b", 500, 500});
    add_row(in_one, TABLE_USER_STACKS, (struct row){"", 900, 1000});
    assert_blames(in_one, "load_imbalance a ", "Move about 15%");
}

TEST(allocation_is_a_finding_if_it_takes_a_fifth_of_the_run) {
    assert_blames(allocating(400), "allocation grow a.c:5", "takes 60% of the time");
    assert_near(saving_of(allocating(400)), 540);
    assert_blames(allocating(120), "", "");
}

static struct profile *allocating_through(const char *wrapper) {
    char function[64], call[64];
    snprintf(function, sizeof function, "grow/%s", wrapper);
    snprintf(call, sizeof call, "grow/%s/a.c:2/malloc", wrapper);
    return RUN(0, 2, {"grow", 500, 500}, {"grow/a.c:8", 480, 480}, {function, 480, 480},
               {call, 480, 480});
}

TEST(a_wrapper_of_malloc_yields_to_its_caller) {
    assert_blames(allocating_through("xmalloc"), "allocation grow a.c:8",
                  "100% of that is in grow");
    assert_blames(allocating_through("add_rows"), "allocation add_rows a.c:2", "is in add_rows");
}

static struct profile *faulting(double kernel_ms) {
    struct profile *profile = allocating(400);
    uint32_t usage = profile_table(profile, TABLE_USAGE);
    for (uint32_t rank = 0; rank < RANKS; rank++) {
        put(profile, usage, METRIC_FAULTED, rank, 2e9);
        put(profile, usage, METRIC_PEAK_MEMORY, rank, 2e9);
        put(profile, usage, METRIC_KERNEL, rank, kernel_ms * MS);
    }

    return profile;
}

static struct profile *slow_rank_faults(double kernel_ms) {
    struct profile *profile = uneven_forces(2);
    uint32_t usage = profile_table(profile, TABLE_USAGE);
    add_row(profile, TABLE_SAMPLED, (struct row){"munmap", 0, 4, METRIC_SAMPLED});

    for (uint32_t rank = 0; rank < RANKS; rank++) {
        put(profile, usage, METRIC_FAULTED, rank, rank == SLOW_RANK ? 2e9 : 1e8);
        put(profile, usage, METRIC_PEAK_MEMORY, rank, 1e8);
        put(profile, usage, METRIC_KERNEL, rank, rank == SLOW_RANK ? kernel_ms * MS : 0);
    }

    return profile;
}

TEST(the_page_faults_of_one_rank_are_no_work_to_move) {
    assert_blames(slow_rank_faults(400), "allocation forces a.c:7", "MALLOC_MMAP_MAX_");
    assert_near(saving_of(slow_rank_faults(400)), 360);
    assert_blames(slow_rank_faults(100), "load_imbalance forces a.c:7", "Move about");
}

TEST(memory_that_is_kept_cannot_be_used_again) {
    assert_blames(faulting(500), "allocation grow a.c:5", "only as much as the run uses");
    assert_blames(faulting(100), "allocation grow a.c:5", "Allocate once");
}

/* The others wait in `call`, beneath which ARMCI polls. */
static struct profile *waiting_in_armci(const char *call, const char *also_called) {
    struct profile *profile = uneven_forces(2);
    add_row(profile, TABLE_STACKS, (struct row){call, 400, 0, METRIC_SAMPLED});
    add_row(profile, TABLE_SAMPLED, (struct row){also_called, 2, 2, METRIC_SAMPLED});
    return profile;
}

TEST(ranks_that_share_a_counter_are_uneven_only_for_want_of_an_answer) {
    assert_blames(waiting_in_armci("main/ARMCI_NbGetS", "ARMCI_Rmw"), "no_progress forces a.c:7",
                  "progress ranks");
    assert_blames(waiting_in_armci("main/ARMCI_NbGetS", "ARMCI_Put"), "load_imbalance forces a.c:7",
                  "Move about");
    assert_blames(waiting_in_armci("main/ARMCI_Barrier", "ARMCI_Rmw"),
                  "load_imbalance forces a.c:7", "Move about");
}

TEST(serial_work_is_split_in_its_outermost_caller) {
    assert_blames(
        RUN(400, 2, {"main", 600, 1000}, {"main/edges", 0, 400}, {"main/edges/one_edge", 0, 380}),
        "serial_section one_edge ", "Split the work of edges");
}

TEST(a_function_that_all_ranks_enter_may_only_lack_data) {
    assert_blames(RUN(400, 2, {"push", 0, 1000}, {"push", 400, 0, METRIC_SAMPLED_MPI}),
                  "serial_section push ", "If they all run that code");
}

/* A rank makes so many calls, of which so many send a message of that size. */
static struct profile *in_mpi4py(double calls, double messages, double bytes) {
    struct profile *profile = RUN(0, 2, {"share/a.py:5/mpi4py", 500, 500});
    add_row(profile, TABLE_FUNCTIONS,
            (struct row){"MPI_Send", calls / MS, calls / MS, METRIC_CALLS});

    uint32_t send = profile_node(profile, PROFILE_ROOT, ATTRIBUTE_MPI, "MPI_Send");
    for (uint32_t rank = 0; rank < RANKS; rank++) {
        put(profile, send, "p2p.sent.count", rank, messages);
        put(profile, send, "p2p.sent", rank, messages * bytes);
    }
    return profile;
}

static void add_self_time(struct profile *profile, const char *module, const char *function,
                          double ms) {
    uint32_t row = profile_node(profile, profile_table(profile, TABLE_SAMPLED), module, function);
    for (uint32_t rank = 0; rank < RANKS; rank++)
        put(profile, row, METRIC_SAMPLED_SELF, rank, ms * MS);
}

static struct profile *in_dgemm(const char *module, double ms, double kernel_ms) {
    struct profile *profile = RUN(0, 2, {"main", 1000, 1000});
    add_self_time(profile, module, "dgemm_", ms);
    add_self_time(profile, "app", "dgemm_kernel_HASWELL", kernel_ms);
    return profile;
}

TEST(only_blas_without_kernels_is_called_untuned) {
    assert_blames(in_dgemm("libblas.so.3.11.0", 400, 0), "reference_blas  ",
                  "is dgemm_ in libblas.so.3.11.0, with 40%");
    assert_blames(in_dgemm("app", 400, 0), "reference_blas  ", "BLAS takes 40%");
    assert_blames(in_dgemm("libblas.so.3.11.0", 50, 0), "", "");

    /* On tiny matrices, a tuned library spends long on its arguments. */
    assert_blames(in_dgemm("libopenblas.so.0", 400, 0), "", "");
    assert_blames(in_dgemm("app", 400, 200), "", "");

    struct profile *tiny = in_dgemm("libblas.so.3.11.0", 400, 0);
    add_self_time(tiny, "libblas.so.3.11.0", "lsame_", 5);
    assert_blames(tiny, "", "");
}

TEST(a_tuned_blas_may_not_know_the_processor) {
    struct profile *profile = RUN(0, 2, {"main", 1000, 1000});
    add_self_time(profile, "libblis.so.4", "bli_ddgemm_generic_ref", 400);
    add_self_time(profile, "libblis.so.4", "bli_gemm_ker_var2", 50);
    assert_blames(profile, "reference_blas  ", "BLIS_ARCH_TYPE");
}

static struct profile *writing_netcdf(double compressing_ms) {
    const char *files = METRIC_SAMPLED_FILES;
    struct profile *profile = RUN(0, 2, {"save", 500, 500, files}, {"save/a.c:3", 500, 500, files},
                                  {"save/a.c:3/nc_put_vara", 500, 500, files});
    add_self_time(profile, "libz.so.1", "deflate_slow", compressing_ms);
    return profile;
}

TEST(output_may_be_slow_for_its_compression) {
    assert_blames(writing_netcdf(400), "file_io save a.c:3", "Compress less");
    assert_blames(writing_netcdf(100), "file_io save a.c:3", "Write less often");
}

/* Each rank waits for 400 ms in a function that works for 20, of which some are on files. */
static struct profile *taking_turns(double files_ms) {
    struct profile *profile =
        PLANTED(RANKS, 0, 0, STEP("work", 600), STEP("MPI_Barrier", 400, 0, 10, 0.001));
    const struct row rows[] = {{"save", 20, 20},
                               {"save", files_ms, files_ms, METRIC_SAMPLED_FILES},
                               {"save/a.c:9/MPI_Barrier", 400, 400, METRIC_SAMPLED_MPI}};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        add_row(profile, TABLE_USER_STACKS, rows[i]);
    return profile;
}

TEST(ranks_may_take_turns_at_a_file) {
    assert_blames(taking_turns(15), "moving_imbalance save a.c:9", "at the same time");
    assert_blames(taking_turns(5), "moving_imbalance  ", "Even out the work");
}

/* The slow rank works for 1000 ms, and the others for 600. */
static double blas_saving_ms(double ms, double slow_ms) {
    struct profile *profile = RUN(400, 2, {"main", 600, 1000});
    add_row(profile, TABLE_SAMPLED, (struct row){"dgemm_", ms, slow_ms, METRIC_SAMPLED_SELF});
    return saving_ms_of_kind(profile, "reference_blas");
}

TEST(threads_that_spin_idle_do_not_shrink_the_saving_of_a_tuned_blas) {
    struct profile *profile = in_dgemm("libblas.so.3.11.0", 400, 0);
    add_self_time(profile, "", ROW_IDLE, 3000);
    add_row(profile, TABLE_SAMPLED, (struct row){"", 3000, 3000, METRIC_SAMPLED});
    assert_float_equal(saving_ms_of_kind(profile, "reference_blas"), 320, 1);
}

TEST(a_tuned_blas_saves_what_it_saves_the_busiest_rank) {
    assert_float_equal(blas_saving_ms(0, 400), 320, 1);
    assert_float_equal(blas_saving_ms(400, 0), 0, 1);
}

TEST(time_in_mpi4py_is_judged_by_what_was_sent) {
    assert_blames(in_mpi4py(100, 100, 1e6), "pickling share a.py:5", "takes 50% of the time");
    assert_blames(in_mpi4py(1e5, 1e5, 20), "small_messages share a.py:5", "through mpi4py");

    assert_blames(in_mpi4py(100, 100, 8), "",
                  ""); /* A loop over MPI.Wtime, which is not counted. */
    assert_blames(in_mpi4py(1e6, 100, 1e6), "", ""); /* A loop of polls. */
    assert_blames(in_mpi4py(1e5, 1e5, 1e4), "", "");
}

/* Nine tenths of the 100 ms in MPI, the 600 in mpi4py and the 120 in the line itself. */
TEST(small_messages_from_python_save_their_lines_time_too) {
    static const struct row rows[] = {{"", 900, 900},
                                      {"share", 720, 720},
                                      {"share/a.py:5", 720, 720},
                                      {"share/a.py:5/mpi4py", 600, 600}};
    struct profile *profile =
        PLANTED(RANKS, 0, 0, STEP("work", 900), STEP("halo/MPI_Isend", 100, 0, 1e5, 0, 4, true));
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        add_row(profile, TABLE_USER_STACKS, rows[i]);

    assert_finds(profile, "small_messages halo > MPI_Isend [] 738");
}

static bool hides_the_work(double library_ms) {
    struct profile *profile = RUN(0, 2, {"main", 1000, 1000}, {"main/a.py:3", 1000, 1000},
                                  {"main/a.py:3/solve", library_ms, library_ms});
    add_row(profile, TABLE_STACKS, (struct row){"main", 1000, 1000, METRIC_SAMPLED});

    struct summary summary = summary_of(profile, PROFILE_NONE);
    bool hides = user_functions_hide_the_work(&summary);
    summary_free(&summary);
    profile_free(profile);
    return hides;
}

TEST(a_script_that_only_calls_a_package_hides_the_work) {
    assert_true(hides_the_work(900));
    assert_false(hides_the_work(200));
}

/* The others work for 300 ms, and spend 500 ms in a loop around 200 ms of polls. */
static double saving_beside_polls_ms(const char *polls) {
    struct profile *profile =
        RUN(200, 2, {"main", 800, 1000}, {"main/fit", 0, 700}, {"main", 200, 0, METRIC_SAMPLED_MPI},
            {polls, 200, 0, METRIC_SAMPLED_MPI});
    return saving_ms_of_kind(profile, "serial_section");
}

TEST(pythons_loop_around_polls_is_no_work) {
    assert_float_equal(saving_beside_polls_ms("main/a.py:9/MPI_Iprobe"), 525, 1);
    assert_float_equal(saving_beside_polls_ms("main/a.c:9/MPI_Iprobe"), 150, 1);
    assert_float_equal(saving_beside_polls_ms("main/a.py:9/MPI_Recv"), 150, 1);
}

TEST(a_flush_is_to_be_dropped) {
    assert_blames(RUN(0, 2, {"log", 500, 500, METRIC_SAMPLED_FILES},
                      {"log/a.c:6", 500, 500, METRIC_SAMPLED_FILES},
                      {"log/a.c:6/fflush", 500, 500, METRIC_SAMPLED_FILES}),
                  "file_io log a.c:6", "Drop the flush");
    assert_blames(RUN(400, 2, {"log", 0, 400, METRIC_SAMPLED_FILES},
                      {"log/a.c:6", 0, 400, METRIC_SAMPLED_FILES},
                      {"log/a.c:6/fflush", 0, 400, METRIC_SAMPLED_FILES}),
                  "file_io log a.c:6", "Drop the flush");
}

TEST(work_before_a_wait_is_named_only_if_no_other_can_be_the_cause) {
    assert_blames(waiting_after(40, 560), "collectives main a.c:8", "before that call is in sweep");
    assert_blames(waiting_after(400, 200), "collectives main a.c:8",
                  "main (a.c:8). Make this call");
}

TEST(a_sleep_shows_through_a_runtime_but_not_through_other_libraries) {
    assert_counts_for("libgfortran.so.5", "pause_a_while", "nanosleep", "nanosleep");
    assert_counts_for("libcuda.so.1", "pause_a_while", "nanosleep", "pause_a_while");
}

TEST(obscure_names_give_way_to_what_the_code_does) {
    assert_counts_for("a.out", "__cudaPushCallConfiguration", "pthread_once", "cudaLaunchKernel");
    assert_counts_for("a.out", "__cudaLaunchKernel_helper", "pthread_once", "cudaLaunchKernel");
    assert_counts_for("linux-vdso.so.1", "linux-vdso.so.1", "memcpy", "reading the clock");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_deepest_function_with_most_of_the_excess_is_named),
        cmocka_unit_test(a_large_job_needs_no_values_of_single_ranks),
        cmocka_unit_test(small_messages_from_python_save_their_lines_time_too),
        cmocka_unit_test(time_in_mpi4py_is_judged_by_what_was_sent),
        cmocka_unit_test(too_few_samples_name_nothing),
        cmocka_unit_test(uneven_lines_are_told_from_the_rest_of_their_function),
        cmocka_unit_test(a_function_that_is_uneven_throughout_is_named_whole),
        cmocka_unit_test(a_function_counts_once_however_it_is_reached),
        cmocka_unit_test(a_serial_section_differs_from_a_separate_task),
        cmocka_unit_test(a_function_that_explains_half_of_the_excess_is_not_promised_all),
        cmocka_unit_test(generated_code_is_said_to_have_no_names),
        cmocka_unit_test(a_solvers_messages_are_not_the_users_to_move),
        cmocka_unit_test(a_stripped_library_is_named_for_its_symbols),
        cmocka_unit_test(a_call_inside_a_library_is_traced_to_the_users_line),
        cmocka_unit_test(the_wait_that_follows_the_function_is_named),
        cmocka_unit_test(output_on_all_ranks_must_stand_out_from_the_error_of_sampling),
        cmocka_unit_test(compilers_names_become_those_of_the_source),
        cmocka_unit_test(sleeping_is_not_work_to_divide),
        cmocka_unit_test(a_shared_helper_yields_to_the_caller_that_is_uneven),
        cmocka_unit_test(work_is_divided_in_the_outermost_caller_that_is_as_uneven),
        cmocka_unit_test(what_the_compiler_made_is_not_named),
        cmocka_unit_test(a_small_excess_in_everything_may_be_a_slower_core),
        cmocka_unit_test(allocation_is_a_finding_if_it_takes_a_fifth_of_the_run),
        cmocka_unit_test(only_blas_without_kernels_is_called_untuned),
        cmocka_unit_test(a_script_that_only_calls_a_package_hides_the_work),
        cmocka_unit_test(obscure_names_give_way_to_what_the_code_does),
        cmocka_unit_test(a_tuned_blas_saves_what_it_saves_the_busiest_rank),
        cmocka_unit_test(pythons_loop_around_polls_is_no_work),
        cmocka_unit_test(threads_that_spin_idle_do_not_shrink_the_saving_of_a_tuned_blas),
        cmocka_unit_test(a_wrapper_of_malloc_yields_to_its_caller),
        cmocka_unit_test(the_page_faults_of_one_rank_are_no_work_to_move),
        cmocka_unit_test(memory_that_is_kept_cannot_be_used_again),
        cmocka_unit_test(ranks_that_share_a_counter_are_uneven_only_for_want_of_an_answer),
        cmocka_unit_test(serial_work_is_split_in_its_outermost_caller),
        cmocka_unit_test(a_function_that_all_ranks_enter_may_only_lack_data),
        cmocka_unit_test(all_of_a_functions_fortran_statements_count_whole),
        cmocka_unit_test(pythons_indexing_is_part_of_a_write_to_netcdf),
        cmocka_unit_test(a_pools_workers_that_wait_between_short_tasks_are_a_finding),
        cmocka_unit_test(a_function_may_have_the_name_of_its_program),
        cmocka_unit_test(pythons_compressed_files_and_removed_folders_have_their_advice),
        cmocka_unit_test(time_on_folders_has_its_own_advice),
        cmocka_unit_test(a_long_title_keeps_its_function_whole),
        cmocka_unit_test(a_tuned_blas_may_not_know_the_processor),
        cmocka_unit_test(output_may_be_slow_for_its_compression),
        cmocka_unit_test(ranks_may_take_turns_at_a_file),
        cmocka_unit_test(a_flush_is_to_be_dropped),
        cmocka_unit_test(work_before_a_wait_is_named_only_if_no_other_can_be_the_cause),
        cmocka_unit_test(a_sleep_shows_through_a_runtime_but_not_through_other_libraries),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

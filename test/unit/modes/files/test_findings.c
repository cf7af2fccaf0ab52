/* Findings about files, and the budget, in runs whose numbers are exact. */
#include "unit.h"

#include "report/planted.h"

#include "modes/files/names.h"
#include "modes/files/report/usage.h"
#include "profile/stacks.h"
#include "profile/usage.h"
#include "tools/report/account.h"

/* What each of the first `ranks` ranks does in one function. */
struct use {
    uint32_t ranks;
    const char *interface, *library;
    double writes, bytes_each, write_ms, lines;
    double opens, open_ms, syncs, sync_ms;
    bool in_background;
};

static void put_totals(struct profile *profile, uint32_t row, uint32_t rank,
                       const struct use *use) {
    double ns = (use->write_ms + use->open_ms + use->sync_ms) * MS;
    put(profile, row, METRIC_FILES_TIME, rank, ns);
    if (!use->in_background)
        put(profile, row, METRIC_FILES_BLOCKING, rank, ns);

    put(profile, row, METRIC_FILES_WRITTEN, rank, use->writes * use->bytes_each);
    put(profile, row, METRIC_FILES_WRITTEN ".count", rank, use->writes);
    put(profile, row, METRIC_FILES_LINES, rank, use->lines);
    put(profile, row, "files.write_time", rank, use->write_ms * MS);
    put(profile, row, "files.open_time", rank, use->open_ms * MS);
    put(profile, row, "files.open_time.count", rank, use->opens);
    put(profile, row, "files.sync_time", rank, use->sync_ms * MS);
    put(profile, row, "files.sync_time.count", rank, use->syncs);
}

static void add_use(struct profile *profile, const char *pattern, uint32_t rank,
                    const struct use *use) {
    char site[64];
    snprintf(site, sizeof site, "save\ta.c:7\t%s\t%s",
             use->interface ? use->interface : INTERFACE_POSIX, use->library ? use->library : "");
    uint32_t file = profile_node(profile, profile_table(profile, TABLE_FILES), "", pattern);

    put_totals(profile, file, rank, use);
    put_totals(profile, profile_node(profile, file, "", site), rank, use);
}

/* A run of 1 s. The ranks that do not use the file wait for `wait_ms`. */
static struct profile *run_with(uint32_t size, double wait_ms, struct use use) {
    struct plan plan = {.size = size, .odd_count = use.ranks};
    plan.steps[0] = (struct step){.path = "main", .ms = 1000 - wait_ms, .odd_ms = 1000};
    plan.steps[1] = (struct step){.path = "MPI_Barrier", .ms = wait_ms};

    struct profile *all = NULL;
    for (uint32_t rank = 0; rank < size; rank++) {
        struct profile *one = planted_rank(&plan, rank);
        if (rank < use.ranks) {
            add_use(one, "out", rank, &use);
            put_totals(one, node_at(one, "main"), rank, &use);
        }

        if (all) {
            profile_merge(all, one);
            profile_free(one);
        } else {
            all = one;
        }
    }

    profile_finish(all);
    return all;
}

/* Checks the only finding's advice, and then as assert_finds does. */
static void assert_advises(struct profile *profile, const char *advice, const char *expected) {
    struct summary summary = summary_of(profile, PROFILE_NONE);
    struct findings findings;
    assert_that(findings_build(&findings, &summary) && findings.all.count == 1);
    assert_holds(text_string(&findings.all.items->advice), advice);
    assert_string_equal(text_string(&findings.all.items->file), "out");
    assert_string_equal(text_string(&findings.all.items->code.function), "save");

    findings_free(&findings);
    summary_free(&summary);
    assert_finds(profile, expected);
}

TEST(each_cause_has_its_cure) {
    struct use tiny = {.ranks = 4, .writes = 1e5, .bytes_each = 8, .write_ms = 500};
    assert_advises(run_with(4, 0, tiny), "whole array", "file_io  [] 450");

    struct use use = tiny;
    use.interface = INTERFACE_UNBUFFERED;
    assert_advises(run_with(4, 0, use), "setvbuf", "file_io  [] 450");
    use.interface = INTERFACE_INDEPENDENT;
    assert_advises(run_with(4, 0, use), "MPI_File_write_at_all", "file_io  [] 450");

    use = tiny;
    use.interface = INTERFACE_STDIO;
    use.lines = use.writes;
    assert_advises(run_with(4, 0, use), "Drop the fflush", "file_io  [] 450");
    use.library = LIBRARY_PETSC;
    assert_advises(run_with(4, 0, use), "binary or HDF5 viewer", "file_io  [] 450");
    use.opens = use.writes;
    use.open_ms = 300;
    assert_advises(run_with(4, 0, use), "keep it open", "file_io  [] 720");

    use = (struct use){
        .ranks = 4, .writes = 9, .bytes_each = 1e6, .write_ms = 9, .syncs = 9, .sync_ms = 200};
    assert_advises(run_with(4, 0, use), "Sync the file once", "file_io  [] 180");
    use.library = LIBRARY_SQLITE;
    assert_advises(run_with(4, 0, use), "Commit less often", "file_io  [] 180");
}

/* Each rank has 600 ms of the kernel's time, and faults in 40 times its peak memory. */
static double page_faults_saving_ms(double write_ms) {
    struct use use = {.ranks = 2, .writes = 1e5, .bytes_each = 8, .write_ms = write_ms};
    struct profile *profile = run_with(2, 0, use);
    uint32_t usage = profile_table(profile, TABLE_USAGE);
    uint32_t unmap = profile_node(profile, profile_table(profile, TABLE_SAMPLED), "", "munmap");
    for (uint32_t rank = 0; rank < 2; rank++) {
        put(profile, usage, METRIC_CPU, rank, 1000 * MS);
        put(profile, usage, METRIC_KERNEL, rank, 600 * MS);
        put(profile, usage, METRIC_FAULTED, rank, 4e9);
        put(profile, usage, METRIC_PEAK_MEMORY, rank, 1e8);
        put(profile, unmap, METRIC_SAMPLED, rank, 50 * MS);
    }

    return saving_ms_of_kind(profile, "allocation");
}

TEST(the_kernels_time_on_files_is_not_that_of_page_faults) {
    assert_float_equal(page_faults_saving_ms(0), 585, 1);
    assert_float_equal(page_faults_saving_ms(300), 390, 1);
}

TEST(recording_an_mpi_file_call_is_no_transfer) {
    struct profile *profile = PLANTED(1, 0, 0, STEP("work", 600), STEP("MPI_File_write", 400));
    put(profile, node_at(profile, "MPI_File_write"), METRIC_FILES_BLOCKING, 0, 300 * MS);

    struct summary summary = summary_of(profile, PROFILE_NONE);
    struct account account = account_of(&summary);
    const struct account_part *last = &account.parts[account.count - 1];
    assert_string_equal(last->kind->key, "mpi_files");
    assert_float_equal(last->ns / MS, 400, 1);

    summary_free(&summary);
    profile_free(profile);
}

TEST(much_time_with_no_plain_cause_gets_the_likely_ones) {
    struct use direct = {.ranks = 1, .writes = 1e4, .bytes_each = 4096, .write_ms = 500};
    assert_advises(run_with(1, 0, direct), "calls of 1 MB or more", "file_io  [] 250");

    struct use large = {.ranks = 1, .writes = 100, .bytes_each = 4e6, .write_ms = 500};
    assert_advises(run_with(1, 0, large), "The calls are large enough", "file_io  [] 250");
    large.ranks = 2;
    assert_advises(run_with(2, 0, large), "Give each rank a file", "file_io  [] 250");
}

TEST(many_calls_that_take_no_time_are_no_finding) {
    assert_finds(
        run_with(4, 0, (struct use){.ranks = 4, .writes = 1e4, .bytes_each = 8, .write_ms = 20}),
        "");
}

TEST(large_writes_are_a_finding_only_if_they_take_much_of_the_run) {
    struct use use = {.ranks = 4, .writes = 200, .bytes_each = 1e6, .write_ms = 200};
    assert_finds(run_with(4, 0, use), "");
    use.write_ms = 600;
    assert_advises(run_with(4, 0, use), "less often", "file_io  [] 300");
}

TEST(a_lone_writer_takes_the_place_of_the_imbalance) {
    struct use use = {.ranks = 1, .writes = 4, .bytes_each = 1e8, .write_ms = 400};
    assert_advises(run_with(4, 400, use), "Let every rank write", "file_io main [0] 300");
    use.library = LIBRARY_ADIOS;
    assert_advises(run_with(4, 400, use), "NumAggregators", "file_io main [0] 300");

    /* A cure for the calls saves the rank's whole lead. */
    use = (struct use){.ranks = 1, .writes = 1e5, .bytes_each = 8, .write_ms = 400};
    assert_advises(run_with(4, 400, use), "whole array", "file_io main [0] 360");
}

TEST(an_imbalance_that_files_do_not_explain_stays) {
    struct use use = {.ranks = 1, .writes = 1e4, .bytes_each = 8, .write_ms = 100};
    assert_finds(run_with(4, 800, use), "load_imbalance main [0] 600\nfile_io  [0] 90");
}

TEST(writing_that_delays_nobody_is_no_finding) {
    struct use use = {.ranks = 1, .writes = 1e5, .bytes_each = 8, .write_ms = 400};
    assert_finds(run_with(4, 0, use), "");

    use.ranks = 4;
    use.in_background = true;
    assert_finds(run_with(4, 0, use), "");
}

/* Each rank has names of its own, so the merge must sum some of them. */
TEST(totals_stay_exact_past_the_budget) {
    enum { RANKS = 1000, FILES = 20 };
    const struct use use = {.writes = 3, .bytes_each = 7, .write_ms = 1};
    struct profile *all = profile_new();
    all->size = RANKS;

    for (uint32_t rank = 0; rank < RANKS; rank++) {
        struct profile *one = profile_new();
        one->size = RANKS;
        profile_add_rank(one,
                         &(struct profile_rank){.rank = rank, .host = "a", .run_ns = 1000 * MS});
        for (uint32_t i = 0; i < FILES; i++) {
            char name[32];
            snprintf(name, sizeof name, "%x-%u", rank, i);
            add_use(one, name, rank, &use);
        }

        profile_merge(all, one);
        profile_free(one);
    }
    profile_finish(all);

    struct summary summary = summary_of(all, PROFILE_NONE);
    struct file_usage usage = file_usage_read(&summary);
    struct file_totals totals = {0};
    for (uint32_t i = 0; i < usage.files.count; i++)
        file_totals_add(&totals, &usage.files.items[i].totals);

    assert_in_range(usage.files.count, 100, RANKS * FILES / 2);
    assert_near(totals.bytes[OPERATION_WRITE], RANKS * FILES * 21);
    assert_near(totals.counts[OPERATION_WRITE], RANKS * FILES * 3);
    assert_near(totals.ns, (profile_number)RANKS * FILES * MS);

    file_usage_free(&usage);
    summary_free(&summary);
    profile_free(all);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_cause_has_its_cure),
        cmocka_unit_test(the_kernels_time_on_files_is_not_that_of_page_faults),
        cmocka_unit_test(recording_an_mpi_file_call_is_no_transfer),
        cmocka_unit_test(much_time_with_no_plain_cause_gets_the_likely_ones),
        cmocka_unit_test(many_calls_that_take_no_time_are_no_finding),
        cmocka_unit_test(large_writes_are_a_finding_only_if_they_take_much_of_the_run),
        cmocka_unit_test(a_lone_writer_takes_the_place_of_the_imbalance),
        cmocka_unit_test(an_imbalance_that_files_do_not_explain_stays),
        cmocka_unit_test(writing_that_delays_nobody_is_no_finding),
        cmocka_unit_test(totals_stay_exact_past_the_budget),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "report/planted.h"

#include "modes/files/names.h"
#include "modes/placement/names.h"
#include "modes/placement/report/problems.h"
#include "profile/stacks.h"
#include "profile/usage.h"
#include "tools/report/account.h"
#include "unit.h"

static struct profile *on_cpus(const char *second_cpu, const char *schedule) {
    struct profile *profile = PLANTED(2, 0, 0, STEP("work", 600), STEP("MPI_Allreduce", 400));
    profile_set_rank_fact(profile, 0, FACT_CORES, "0=0 1=1");
    for (uint32_t rank = 0; rank < 2; rank++) {
        profile_set_rank_fact(profile, rank, FACT_CPUS, rank ? second_cpu : "0");
        profile_set_rank_fact(profile, rank, FACT_SCHEDULE, schedule);
    }
    return profile;
}

static void waiting_for_a_cpu_is_not_the_programs_fault(void **state) {
    (void)state;
    assert_finds(on_cpus("0", "52 48"), "placement  [0-1] 480");
    assert_finds(on_cpus("0", "20 20"), "");
    assert_finds(on_cpus("1", "92 8"), "collectives MPI_Allreduce [] 120");
    assert_finds(on_cpus("1", "80 20"), "cpu_contention  [0-1] 360");
    assert_finds(on_cpus("1", "99 0"), "collectives MPI_Allreduce [] 200");
}

static void assert_contention_says(double cpu_ms, const char *expected) {
    struct profile *profile = on_cpus("1", "80 20");
    uint32_t usage = profile_table(profile, TABLE_USAGE);
    for (uint32_t rank = 0; rank < 2; rank++) {
        put(profile, usage, METRIC_WATCHED, rank, 1000 * MS);
        put(profile, usage, METRIC_CPU, rank, cpu_ms * MS);
    }

    char *text = render(&render_text, profile, (struct render_options){0});
    assert_contains(text, expected);
    free(text);
}

TEST(a_ranks_own_threads_are_told_from_other_processes) {
    assert_contention_says(810, "Look with top");
    assert_contention_says(990, "Give each rank a second core");
}

static void add_sampled(struct profile *profile, const char *metric, double ms) {
    for (uint32_t rank = 0; rank < 2; rank++)
        put(profile, profile_table(profile, TABLE_USER_STACKS), metric, rank, ms * MS);
}

static bool blames_mpiexec(double output_ms) {
    struct profile *profile = on_cpus("1", "80 20");
    add_sampled(profile, METRIC_SAMPLED_FILES, output_ms);
    profile_metric(profile, METRIC_FILES_TIME, "ns"); /* Files were measured, and none was used. */

    char *text = render(&render_text, profile, (struct render_options){0});
    bool blames = strstr(text, "mpiexec needs");
    free(text);
    return blames;
}

TEST(ranks_that_print_much_may_queue_behind_the_launcher) {
    assert_true(blames_mpiexec(30));
    assert_false(blames_mpiexec(3));
}

/* The ranks are in MPI for 400 ms, and queue for 400. */
static double computing_ms(double sampled_in_mpi_ms) {
    struct profile *profile = on_cpus("0", "60 40");
    add_sampled(profile, METRIC_SAMPLED_MPI, sampled_in_mpi_ms);

    struct summary summary = summary_of(profile, PROFILE_NONE);
    double ms = (double)account_of(&summary).parts[0].ns / MS;
    summary_free(&summary);
    profile_free(profile);
    return ms;
}

TEST(an_mpi_that_yields_does_the_queueing) {
    assert_float_equal(computing_ms(400), 360, 1);
    assert_float_equal(computing_ms(50), 570, 1);
}

TEST(a_rank_computes_for_no_longer_than_it_has_a_cpu) {
    struct profile *profile = on_cpus("1", "20 0");
    uint32_t usage = profile_table(profile, TABLE_USAGE);
    for (uint32_t rank = 0; rank < 2; rank++) {
        put(profile, usage, METRIC_WATCHED, rank, 1000 * MS);
        put(profile, usage, METRIC_CPU, rank, 200 * MS);
    }

    char *text = render(&render_text, profile, (struct render_options){0});
    assert_contains(text, "computing           20.0%");
    assert_contains(text, "asleep or blocked   40.0%");
    free(text);
}

static struct profile *second_rank_queues(double ms, const char *schedule) {
    struct profile *profile =
        PLANTED(2, 1, 1, STEP("work", 500, ms), STEP("MPI_Barrier", ms - 500, 0));
    profile_set_rank_fact(profile, 0, FACT_SCHEDULE, "99 0");
    profile_set_rank_fact(profile, 1, FACT_SCHEDULE, schedule);
    return profile;
}

static void another_job_on_one_cpu_is_no_imbalance(void **state) {
    (void)state;
    assert_finds(second_rank_queues(750, "67 33"), "cpu_contention  [1] 248");
    assert_finds(second_rank_queues(750, "98 2"), "load_imbalance work [1] 125");
    assert_finds(second_rank_queues(1500, "67 33"),
                 "load_imbalance work [1] 500\ncpu_contention  [1] 495");
}

static void cores_that_all_share_do_not_hide_an_imbalance(void **state) {
    (void)state;
    struct profile *profile = imbalanced(4, 1, 400);
    profile_set_rank_fact(profile, 0, FACT_CORES, "0=0 1=1");
    for (uint32_t rank = 0; rank < 4; rank++) {
        profile_set_rank_fact(profile, rank, FACT_CPUS, "0-1");
        profile_set_rank_fact(profile, rank, FACT_SCHEDULE, "50 50");
    }
    assert_finds(profile, "load_imbalance main > solve > work [2] 300\nplacement  [0-3] 200");
}

/* Four hosts of two ranks. The first two are alike, and so are the last two. */
static void hosts_that_are_alike_have_the_same_problems(void **state) {
    (void)state;
    static const char *const hosts[] = {"a", "b", "c", "d"};
    struct profile *profile = profile_new();
    for (uint32_t rank = 0; rank < 8; rank++) {
        profile_add_rank(profile, &(struct profile_rank){.rank = rank, .host = hosts[rank / 2]});
        profile_set_rank_fact(profile, rank, FACT_CPUS, rank < 4 && rank % 2 ? "1" : "0");
    }

    struct placement placement;
    assert_true(placement_build(&placement, profile));
    assert_int_equal(placement.problems.count, 1);
    assert_string_equal(text_string(&placement.problems.items[0].text),
                        "Ranks 4-7 share cores: 2 ranks on 1 core (CPU 0 of c)");
    placement_free(&placement);
    profile_free(profile);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(waiting_for_a_cpu_is_not_the_programs_fault),
        cmocka_unit_test(a_ranks_own_threads_are_told_from_other_processes),
        cmocka_unit_test(ranks_that_print_much_may_queue_behind_the_launcher),
        cmocka_unit_test(an_mpi_that_yields_does_the_queueing),
        cmocka_unit_test(a_rank_computes_for_no_longer_than_it_has_a_cpu),
        cmocka_unit_test(another_job_on_one_cpu_is_no_imbalance),
        cmocka_unit_test(cores_that_all_share_do_not_hide_an_imbalance),
        cmocka_unit_test(hosts_that_are_alike_have_the_same_problems),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

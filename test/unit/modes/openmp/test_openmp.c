/* What the report makes of teams whose times are known exactly. */
#include "report/planted.h"

#include "modes/placement/names.h"
#include "profile/stacks.h"
#include "profile/teams.h"
#include "unit.h"

#include <math.h>

enum { RUN_MS = 1000 };

/* One rank with one region. The imbalance and the overhead are shares of the region's time. */
struct hybrid {
    double work_ms, together_ms, imbalance, overhead, phases, mpi_ms;
    unsigned threads, cpus;
};

static void add_times(struct profile *profile, uint32_t row, uint32_t rank, struct hybrid hybrid) {
    double thread_ns = hybrid.threads * hybrid.together_ms * MS;
    put(profile, row, METRIC_CALLS, rank, hybrid.phases);
    put(profile, row, METRIC_TEAM_PHASES, rank, hybrid.phases);
    put(profile, row, METRIC_TIME, rank, hybrid.together_ms * MS);
    put(profile, row, METRIC_TEAM_TOGETHER, rank, hybrid.together_ms * MS);
    put(profile, row, METRIC_TEAM_THREADS ".max", rank, hybrid.threads);
    put(profile, row, METRIC_TEAM_THREAD_TIME, rank, thread_ns);
    put(profile, row, METRIC_TEAM_IMBALANCE, rank, hybrid.imbalance * thread_ns);
    put(profile, row, METRIC_TEAM_OVERHEAD, rank, hybrid.overhead * thread_ns);
    put(profile, row, METRIC_TEAM_MPI, rank, hybrid.mpi_ms * MS);
}

/* Each host has two ranks. */
static struct profile *hybrid_run(const struct hybrid *ranks, uint32_t count) {
    struct profile *profile = profile_new();
    profile->size = count;
    uint32_t table = profile_table(profile, TABLE_TEAMS);
    uint32_t row = profile_node(profile, table, "", "solve\tsolve.c:7");

    for (uint32_t rank = 0; rank < count; rank++) {
        char host[16], size[32];
        snprintf(host, sizeof host, "node%u", rank / 2);
        snprintf(size, sizeof size, "%u %u", ranks[rank].threads, ranks[rank].cpus);

        uint64_t mpi_ns = spread_count((RUN_MS - ranks[rank].work_ms) * MS);
        profile_add_rank(profile, &(struct profile_rank){rank, host, RUN_MS * MS, mpi_ns});
        profile_set_rank_fact(profile, rank, FACT_TEAM_SIZE, size);
        add_times(profile, table, rank, ranks[rank]);
        add_times(profile, row, rank, ranks[rank]);
    }

    profile_finish(profile);
    return profile;
}

static void assert_share(double found, double expected) {
    if (!(fabs(found - expected) < 1e-9))
        fail_msg("%.12f is not %.12f", found, expected);
}

TEST(the_hybrid_efficiencies_follow_their_formulas) {
    struct hybrid ranks[4];
    for (int i = 0; i < 4; i++)
        ranks[i] = (struct hybrid){900 - 200 * i, 450 - 100 * i, 0.1, 0.05, 10, 0, 4, 8};

    struct profile *profile = hybrid_run(ranks, 4);
    struct efficiency shares = efficiency_of(profile);
    assert_share(shares.mpi, 0.6);
    assert_share(shares.communication, 0.9);
    assert_share(shares.between_hosts, 600 / 800.0);
    assert_share(shares.within_hosts, 800 / 900.0);

    /* Of 16,000 ms, 6,880 are active, 1,600 of them in MPI; 480 are imbalance and 240 overhead. */
    assert_share(shares.parallel, 5280 / 16000.0);
    assert_share(shares.teams, 6880 / 16000.0);
    assert_share(shares.serialization, 6880 / 15280.0);
    assert_share(shares.team_balance, 15280 / 15760.0);
    assert_share(shares.scheduling, 15760 / 16000.0);
    profile_free(profile);
}

static double random_share(uint64_t *seed) { return random_below(seed, 1001) / 1000.0; }

TEST(the_factors_multiply_whatever_the_ranks_do) {
    uint64_t seed = 19;
    for (int round = 0; round < 200; round++) {
        struct hybrid ranks[7];
        uint32_t count = 1 + random_below(&seed, COUNT_OF(ranks));
        for (uint32_t i = 0; i < count; i++) {
            double work_ms = RUN_MS * random_share(&seed);
            ranks[i] = (struct hybrid){.work_ms = work_ms,
                                       .together_ms = work_ms * random_share(&seed),
                                       .imbalance = random_share(&seed) / 2,
                                       .overhead = random_share(&seed) / 2,
                                       .threads = 2 + random_below(&seed, 63)};
        }

        struct profile *profile = hybrid_run(ranks, count);
        struct efficiency shares = efficiency_of(profile);
        assert_share(shares.between_hosts * shares.within_hosts, shares.load_balance);
        assert_share(shares.load_balance * shares.communication, shares.mpi);
        assert_true(shares.parallel <= fmin(shares.mpi, shares.teams) + 1e-9);
        profile_free(profile);
    }
}

static void assert_rank_finds(struct hybrid rank, const char *expected) {
    assert_finds(hybrid_run(&rank, 1), expected);
}

TEST(each_loss_has_its_own_finding) {
    assert_rank_finds((struct hybrid){1000, 980, 0.02, 0.01, 10, 0, 4, 4}, "");
    assert_rank_finds((struct hybrid){1000, 300, 0, 0, 10, 0, 4, 4}, "openmp_serial  [] 525");
    assert_rank_finds((struct hybrid){1000, 1000, 0.3, 0, 10, 0, 4, 4}, "openmp_imbalance  [] 300");
    assert_rank_finds((struct hybrid){1000, 1000, 0.2, 0.6, 500000, 0, 4, 4},
                      "openmp_overhead  [] 800");

    /* What lies between so many regions is the way into them, and no serial code. */
    assert_rank_finds((struct hybrid){1000, 900, 0.2, 0.6, 500000, 0, 4, 4},
                      "openmp_overhead  [] 820");
}

/* The run has 700 ms of serial code, of which `named_ms` are in one function. */
static void assert_serial_code_is_in(double named_ms, const char *expected) {
    struct profile *profile = hybrid_run(&(struct hybrid){1000, 300, 0, 0, 10, 0, 4, 4}, 1);
    uint32_t table = profile_table(profile, TABLE_USER_STACKS);
    put(profile, profile_node(profile, table, ATTRIBUTE_FUNCTION, "pack"), METRIC_SAMPLED_WORK, 0,
        named_ms * MS);

    struct summary summary = summary_of(profile, PROFILE_NONE);
    struct findings findings;
    assert_true(findings_build(&findings, &summary));
    assert_int_equal(findings.all.count, 1);
    assert_string_equal(text_string(&findings.all.items[0].code.function), expected);
    assert_non_null(strstr(text_string(&findings.all.items[0].evidence), "is in pack"));

    findings_free(&findings);
    summary_free(&summary);
    profile_free(profile);
}

TEST(serial_code_that_is_spread_out_blames_no_one_function) {
    assert_serial_code_is_in(500, "pack");
    assert_serial_code_is_in(80, "");
}

TEST(freeing_memory_is_no_loop_to_share) {
    struct profile *profile = hybrid_run(&(struct hybrid){1000, 300, 0, 0, 10, 0, 4, 4}, 1);
    uint32_t row = profile_table(profile, TABLE_USER_STACKS);
    row = profile_node(profile, row, ATTRIBUTE_FUNCTION, "release");
    put(profile, row, METRIC_SAMPLED_WORK, 0, 680 * MS);

    row = profile_node(profile, row, ATTRIBUTE_LINE, "a.c:3");
    put(profile, profile_node(profile, row, ATTRIBUTE_LIBRARY_CALL, "free"), METRIC_SAMPLED_WORK, 0,
        680 * MS);
    assert_finds(profile, "allocation  [] 612");
}

TEST(threads_that_queue_for_a_cpu_make_no_region_too_small) {
    struct profile *profile = hybrid_run(&(struct hybrid){1000, 1000, 0.2, 0.6, 5e4, 0, 4, 4}, 1);
    profile_set_rank_fact(profile, 0, FACT_SCHEDULE, "50 50");
    assert_finds(profile, "cpu_contention  [0] 500");
}

TEST(what_the_program_cannot_mend_gets_no_finding) {
    /* Threads that queue for a CPU; workers that wait for MPI; a library's threads on a full node.
     */
    assert_rank_finds((struct hybrid){1000, 1000, 0, 0.99, 250, 0, 4, 4}, "");
    assert_rank_finds((struct hybrid){600, 1000, 0.3, 0, 10, 400, 4, 4}, "");
    assert_rank_finds((struct hybrid){1000, 10, 0, 0, 10, 0, 4, 1}, "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_hybrid_efficiencies_follow_their_formulas),
        cmocka_unit_test(the_factors_multiply_whatever_the_ranks_do),
        cmocka_unit_test(each_loss_has_its_own_finding),
        cmocka_unit_test(serial_code_that_is_spread_out_blames_no_one_function),
        cmocka_unit_test(freeing_memory_is_no_loop_to_share),
        cmocka_unit_test(threads_that_queue_for_a_cpu_make_no_region_too_small),
        cmocka_unit_test(what_the_program_cannot_mend_gets_no_finding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

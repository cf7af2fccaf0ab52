/* Who failed first, from made-up ends of a job. */
#include "unit.h"

#include "modes/hangs/crash_cause.h"
#include "modes/hangs/timeout_option.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>

enum { RANKS = 6, RANKS_PER_HOST = 3 };

#define MS UINT64_C(1000000)
#define END (100000 * MS)
#define GB UINT64_C(1000000000)

static struct ended_rank each[RANKS];

/* All ranks were killed at the same moment, with memory to spare. */
static void kill_all(void) {
    for (uint32_t i = 0; i < RANKS; i++) {
        each[i] = (struct ended_rank){.rank = i,
                                      .host = 1 + i / RANKS_PER_HOST,
                                      .is_on_this_host = i < RANKS_PER_HOST,
                                      .seen_wall_ns = END,
                                      .is_silent = true};
        each[i].vitals = (struct vitals){.beats = true,
                                         .resident_bytes = (1 + i) * GB,
                                         .pool_used_bytes = 50 * GB,
                                         .pool_limit_bytes = 100 * GB};
    }
}

static void end_rank(uint32_t rank, enum noted_kind kind, int number, unsigned flags, uint64_t ns) {
    each[rank].ending =
        (struct rank_ending){.kind = kind, .number = number, .flags = flags, .wall_ns = ns};
    each[rank].seen_wall_ns = ns;
    each[rank].is_silent = false;
}

static struct cause find(void) {
    return cause_find(&(struct ended_ranks){.all = {.items = each, .count = RANKS}}, RANKS);
}

static void assert_cause(enum cause_kind kind, uint32_t rank) {
    struct cause cause = find();
    assert_int_equal(cause.kind, kind);
    assert_ptr_equal(cause.rank, kind == CAUSE_NONE ? NULL : &each[rank]);
}

TEST(the_earliest_failure_is_the_cause) {
    kill_all();
    end_rank(0, NOTED_SIGNAL, SIGTERM, NOTED_FROM_OUTSIDE, END + 30 * MS);
    end_rank(1, NOTED_ABORT, 1, 0, END + 20 * MS);
    end_rank(4, NOTED_SIGNAL, SIGSEGV, NOTED_AT_ADDRESS, END + 10 * MS);
    assert_cause(CAUSE_FAILURE, 4);
}

TEST(a_fault_long_after_a_warning_is_still_a_crash) {
    kill_all();
    each[2].vitals.stop_wall_ns = END - 60000 * MS;
    end_rank(2, NOTED_EXIT, 1, 0, END);
    assert_cause(CAUSE_NONE, 0);

    end_rank(2, NOTED_SIGNAL, SIGSEGV, NOTED_AT_ADDRESS, END);
    assert_cause(CAUSE_FAILURE, 2);
}

TEST(a_fault_that_is_sent_to_all_is_a_cancellation) {
    kill_all();
    end_rank(1, NOTED_SIGNAL, SIGABRT, NOTED_FROM_OUTSIDE, END);
    assert_cause(CAUSE_FAILURE, 1);

    end_rank(5, NOTED_SIGNAL, SIGABRT, NOTED_FROM_OUTSIDE, END + MS);
    assert_cause(CAUSE_NONE, 0);
}

TEST(an_error_of_mpis_across_hosts_may_follow_from_a_kill) {
    kill_all();
    end_rank(1, NOTED_EXIT, 15, 0, END);
    each[1].may_have_lost_peer = true;
    assert_cause(CAUSE_LOST_PEER, 1);
}

TEST(a_rank_was_killed_first_only_if_another_is_known_to_have_gone_on) {
    kill_all();
    each[1].seen_wall_ns -= 1000 * MS;
    assert_cause(CAUSE_KILLED_FIRST, 1);

    for (uint32_t i = 0; i < RANKS; i++) /* The others woke from a suspension. */
        each[i].vitals.awake_wall_ns = i == 1 ? 0 : END;
    assert_cause(CAUSE_ALL_KILLED, RANKS - 1);

    kill_all();
    for (uint32_t i = 0; i < RANKS_PER_HOST; i++) /* The scheduler reached this host first. */
        each[i].seen_wall_ns -= 5000 * MS;
    assert_cause(CAUSE_ALL_KILLED, RANKS - 1);
}

TEST(memory_is_blamed_only_if_it_was_short_and_rising) {
    kill_all();
    each[0].vitals.pool_used_bytes = 99 * GB;
    assert_cause(CAUSE_ALL_KILLED, RANKS - 1);

    each[0].vitals.pool_rise_bytes = GB / 100;
    assert_cause(CAUSE_NO_MEMORY, RANKS_PER_HOST - 1);

    each[4].vitals.stop_wall_ns = END - 30000 * MS;
    assert_cause(CAUSE_NONE, 0);
}

/* Each rank takes the request in its own way, and the scheduler kills what is left. */
TEST(a_cancelled_job_never_crashed) {
    uint64_t seed = 20;

    for (int round = 0; round < 20000; round++) {
        kill_all();
        each[random_below(&seed, RANKS)].vitals.stop_wall_ns = END;

        for (uint32_t i = 0; i < RANKS; i++) {
            uint64_t later_ns = END + random_below(&seed, 30000) * MS;
            uint32_t way = random_below(&seed, 6);

            each[i].seen_wall_ns = later_ns - random_below(&seed, 250) * MS;
            if (way == 0)
                end_rank(i, NOTED_SIGNAL, SIGTERM, NOTED_FROM_OUTSIDE, later_ns);
            else if (way == 1)
                end_rank(i, NOTED_EXIT, 1, 0, later_ns);
            else if (way == 2)
                end_rank(i, NOTED_ABORT, 59, 0, later_ns);
            else if (way == 3)
                end_rank(i, NOTED_SIGNAL, SIGABRT, 0, later_ns);
        }

        assert_cause(CAUSE_NONE, 0);
    }
}

TEST(times_are_read_exactly_or_refused) {
    static const char *const wrong[] = {"",       ".",      "m",     "0",
                                        "0.05",   "-1",     "1e3",   "10 m",
                                        "10days", "1.2345", "9000h", "99999999999999999999999"};
    static const struct {
        const char *name;
        uint64_t seconds;
    } units[] = {{"", 1}, {"s", 1}, {"m", 60}, {"min", 60}, {"H", 3600}};
    uint64_t seed = 7;

    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_int_equal(timeout_option_ns(wrong[i]), 0);

    for (int round = 0; round < 2000; round++) {
        uint64_t tenths = 1 + random_below(&seed, 50000),
                 unit = random_below(&seed, COUNT_OF(units));
        char text[64];
        snprintf(text, sizeof text, "%" PRIu64 ".%" PRIu64 "%s", tenths / 10, tenths % 10,
                 units[unit].name);
        assert_int_equal(timeout_option_ns(text), tenths * 100 * MS * units[unit].seconds);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_earliest_failure_is_the_cause),
        cmocka_unit_test(a_fault_long_after_a_warning_is_still_a_crash),
        cmocka_unit_test(a_fault_that_is_sent_to_all_is_a_cancellation),
        cmocka_unit_test(an_error_of_mpis_across_hosts_may_follow_from_a_kill),
        cmocka_unit_test(a_rank_was_killed_first_only_if_another_is_known_to_have_gone_on),
        cmocka_unit_test(memory_is_blamed_only_if_it_was_short_and_rising),
        cmocka_unit_test(a_cancelled_job_never_crashed),
        cmocka_unit_test(times_are_read_exactly_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "planted.h"

#include "profile/wait_classes.h"
#include "summary/waiting.h"

static void imbalance_names_the_work_and_not_the_wait(void **state) {
    (void)state;
    assert_finds(imbalanced(4, 1, 400), "load_imbalance main > solve > work [2] 300");
    assert_finds(imbalanced(4, 2, 400), "load_imbalance main > solve > work [2-3] 200");
    assert_finds(PLANTED(2, 1, 1, STEP("work", 100, 500)), "load_imbalance work [1] 200");
}

static void a_finding_needs_five_percent_and_ten_milliseconds(void **state) {
    (void)state;
    assert_finds(imbalanced(4, 2, 100), "load_imbalance main > solve > work [2-3] 50");
    assert_finds(imbalanced(4, 2, 99), "");
    assert_finds(PLANTED(2, 1, 1, STEP("work", 1, 21)), "load_imbalance work [1] 10");
    assert_finds(PLANTED(2, 1, 1, STEP("work", 1, 20)), "");
}

static void a_program_without_regions_gets_its_slow_ranks(void **state) {
    (void)state;
    struct profile *profile = PLANTED(4, 3, 1, STEP("MPI_Barrier", 400, 0));
    for (uint32_t rank = 0; rank < 4; rank++)
        profile->ranks.items[rank].run_ns = 1000 * MS;
    assert_finds(profile, "load_imbalance  [3] 300");
}

static void slow_ranks_are_named_beyond_the_budget(void **state) {
    (void)state;
    struct profile *profile = imbalanced(40000, 3, 400);
    assert_false(profile->has_rank_values);
    assert_finds(profile, "load_imbalance main > solve > work [2-4] 400");
}

static void phases_that_cancel_count_only_if_ranks_wait(void **state) {
    (void)state;
    assert_finds(PLANTED(2, 1, 1, STEP("a", 100, 500), STEP("MPI_Barrier", 400, 200),
                         STEP("b", 300, 100), STEP("c", 200, 200)),
                 "load_imbalance a [1] 200\nload_imbalance b [0] 100");
    assert_finds(PLANTED(2, 1, 1, STEP("ocean", 950, -1), STEP("air", -1, 950),
                         STEP("MPI_Sendrecv", 50, 50)),
                 "");
    assert_finds(PLANTED(2, 1, 1, STEP("work/a", 100, 300), STEP("work/b", 300, 100),
                         STEP("MPI_Alltoall", 600, 600)),
                 "collectives MPI_Alltoall [] 300");
}

static void neighbours_with_no_mpi_call_between_make_up_for_each_other(void **state) {
    (void)state;
    for (int samples = 0; samples < 2; samples++) {
        struct profile *profile = PLANTED(2, 1, 1, STEP("diffuse", 100, 300),
                                          STEP("react", 500, 100), STEP("MPI_Win_fence", 400, 600));
        profile->has_rank_values = samples;
        assert_finds(profile, "one_sided MPI_Win_fence [] 150\nload_imbalance react [0] 100");
    }
    /* A barrier comes before, between and after them. */
    assert_finds(PLANTED(2, 1, 1, STEP("MPI_Barrier", 200, 400, 21), STEP("a", 100, 300),
                         STEP("b", 500, 100)),
                 "load_imbalance b [0] 200\nload_imbalance a [1] 100");
}

static void many_small_imbalances_name_their_parent(void **state) {
    (void)state;
    assert_finds(PLANTED(2, 1, 1, STEP("step/a", 100, 160), STEP("step/b", 100, 160),
                         STEP("rest", 680, 680), STEP("MPI_Barrier", 120, 0)),
                 "load_imbalance step [1] 60");
}

static void work_after_finalize_is_not_blamed(void **state) {
    (void)state;
    assert_finds(PLANTED(2, 0, 1, STEP("work", 500, 500), STEP("MPI_Alltoall", 500, 500),
                         STEP("MPI_Finalize", 1, 1), STEP("output", -1, 600)),
                 "collectives MPI_Alltoall [] 250");
}

static void a_rank_that_is_slow_in_everything(void **state) {
    (void)state;
    assert_finds(PLANTED(4, 1, 1, STEP("a", 100, 200), STEP("b", 200, 400), STEP("c", 200, 400),
                         STEP("MPI_Barrier", 500, 0)),
                 "slow_rank  [1] 375");
    assert_finds(PLANTED(4, 1, 1, STEP("a", 100, 100), STEP("b", 200, 200), STEP("c", 200, 700),
                         STEP("MPI_Barrier", 500, 0)),
                 "load_imbalance c [1] 375");
}

static void a_node_is_slow_only_if_all_its_ranks_are(void **state) {
    (void)state;
    struct plan plan = {16, 4, 4, 4, {STEP("work", 600, 1000), STEP("MPI_Barrier", 400, 0)}};
    assert_finds(planted(plan), "slow_node  [4-7] 300");
    plan.first_odd = 5;
    assert_finds(planted(plan), "load_imbalance work [5-8] 300");
}

static void serial_sections(void **state) {
    (void)state;
    assert_finds(
        PLANTED(4, 3, 1, STEP("work", 600, 600), STEP("mesh", -1, 400), STEP("MPI_Bcast", 400, 0)),
        "serial_section mesh [3] 300");
    assert_finds(PLANTED(4, 0, 1, STEP("work", 600, 600), STEP("mesh", 0, 400, 1),
                         STEP("MPI_Bcast", 400, 0)),
                 "serial_section mesh [0] 300");
    assert_finds(
        PLANTED(4, 0, 1, STEP("work", 600, 600), STEP("react", 0, 400), STEP("MPI_Bcast", 400, 0)),
        "load_imbalance react [0] 300");
}

static void blocked_time_without_another_cause(void **state) {
    (void)state;
    assert_finds(PLANTED(4, 0, 0, STEP("work", 900), STEP("dot/MPI_Allreduce", 100)),
                 "collectives dot > MPI_Allreduce [] 50");
    assert_finds(PLANTED(4, 0, 0, STEP("work", 901), STEP("dot/MPI_Allreduce", 99)), "");
    assert_finds(PLANTED(4, 0, 0, STEP("work", 600), STEP("halo/MPI_Waitall", 400)),
                 "message_waits halo > MPI_Waitall [] 200");
    assert_finds(PLANTED(1, 0, 0, STEP("MPI_Allreduce", 400)), "");
}

static void waiting_with_even_totals_is_an_imbalance_that_moves(void **state) {
    (void)state;
    assert_finds(PLANTED(2, 0, 0, STEP("work", 700), STEP("MPI_Allreduce", 300, 0, 50, 0.02, 4)),
                 "moving_imbalance  [] 299");
    /* Short calls, and ranks that come late from waiting for messages. */
    assert_finds(PLANTED(2, 0, 0, STEP("work", 700), STEP("MPI_Allreduce", 300, 0, 1e4, 0.001, 4)),
                 "collectives MPI_Allreduce [] 150");
    assert_finds(PLANTED(2, 0, 0, STEP("work", 500), STEP("MPI_Recv", 200),
                         STEP("MPI_Allreduce", 300, 0, 50, 0.02, 4)),
                 "collectives MPI_Allreduce [] 150\nmessage_waits MPI_Recv [] 100");
}

static struct profile *sending(double messages, unsigned size_class) {
    return PLANTED(2, 0, 0, STEP("work", 900),
                   STEP("halo/MPI_Isend", 100, 0, messages, 0, size_class, true));
}

static void small_messages_must_be_many_and_small(void **state) {
    (void)state;
    assert_finds(sending(1e5, 10), "small_messages halo > MPI_Isend [] 90");
    assert_finds(sending(1e5, 11), "");
    assert_finds(sending(2e3, 4), "");

    struct profile *profile = sending(1e6, 10);
    profile_set_text(profile, "ranktap.clock_pair_ns", "16");
    assert_finds(profile, "small_messages halo > MPI_Isend [] 108");
}

static struct profile *receiving_by(double polls) {
    struct profile *profile =
        PLANTED(1, 0, 0, STEP("work", 690), STEP("MPI_Start", 10, 0, 1e5, 0, 4, true),
                STEP("MPI_Iprobe", 160, 0, polls), STEP("MPI_Test", 140, 0, polls));
    put(profile, node_at(profile, "MPI_Test"), "p2p.received.count", 0, 1e5);
    return profile;
}

static void a_few_polls_for_each_message_are_a_part_of_its_cost(void **state) {
    (void)state;
    assert_finds(receiving_by(2e5), "small_messages MPI_Start [] 279");
    assert_finds(receiving_by(2e6), "polling MPI_Iprobe [] 270");
}

static void work_that_adds_up_to_the_run_is_a_chain(void **state) {
    (void)state;
    assert_finds(PLANTED(4, 0, 0, STEP("work", 250), STEP("MPI_Recv", 750, 0, 100, 0.01, 4)),
                 "message_waits MPI_Recv [] 749");
    /* Two ranks work at a time, and then the messages are themselves slow. */
    assert_finds(PLANTED(4, 0, 0, STEP("work", 500), STEP("MPI_Recv", 500, 0, 100, 0.01, 4)),
                 "message_waits MPI_Recv [] 250");
    assert_finds(PLANTED(4, 0, 0, STEP("work", 250), STEP("MPI_Recv", 750, 0, 100, 7, 25)),
                 "message_waits MPI_Recv [] 375");
    assert_finds(PLANTED(4, 0, 0, STEP("work", 249), STEP("MPI_Isend", 1, 0, 100, 0, 25, true),
                         STEP("MPI_Wait", 750, 0, 100, 0.01, 0)),
                 "message_waits MPI_Wait [] 375");
}

static void only_objects_that_are_freed_again_are_repeated(void **state) {
    (void)state;
    assert_finds(PLANTED(2, 0, 0, STEP("work", 700), STEP("MPI_Type_commit", 200, 0, 1000),
                         STEP("MPI_Type_free", 100, 0, 1000)),
                 "repeated_setup MPI_Type_commit [] 270");
    assert_finds(PLANTED(2, 0, 0, STEP("work", 700), STEP("MPI_Type_commit", 300, 0, 1000)), "");

    /* At 15 ms a call, these are mostly waiting for some rank, of which half is saved. */
    assert_finds(PLANTED(2, 0, 0, STEP("work", 700), STEP("MPI_Comm_dup", 299, 0, 20),
                         STEP("MPI_Comm_free", 1, 0, 20)),
                 "repeated_setup MPI_Comm_dup [] 150");
    assert_finds(PLANTED(2, 0, 0, STEP("work", 750), STEP("MPI_Comm_dup", 249, 0, 1000),
                         STEP("MPI_Comm_free", 1, 0, 1000)),
                 "repeated_setup MPI_Comm_dup [] 137");
}

static void a_window_s_costliest_call_is_named_unless_it_only_waits(void **state) {
    (void)state;
    assert_finds(PLANTED(2, 0, 0, STEP("work", 500), STEP("MPI_Win_unlock", 400, 0, 1e5),
                         STEP("MPI_Get", 100, 0, 1e5)),
                 "one_sided MPI_Win_unlock [] 250");
    assert_finds(
        PLANTED(2, 0, 0, STEP("work", 500), STEP("MPI_Win_flush", 10), STEP("MPI_Put", 490)),
        "one_sided MPI_Put [] 250");
    assert_finds(PLANTED(2, 1, 1, STEP("work", 400, 990), STEP("MPI_Win_fence", 600, 10)),
                 "load_imbalance work [1] 295");
}

static void polling_ranks_below_its_cause_and_is_not_work(void **state) {
    (void)state;
    assert_finds(PLANTED(2, 0, 1, STEP("work", 1000, 100), STEP("spin", -1, 300),
                         STEP("spin/MPI_Test", -1, 600, 1e6)),
                 "load_imbalance work [1] 300\npolling spin > MPI_Test [0] 270");
    assert_finds(PLANTED(2, 0, 1, STEP("work", 900, 300), STEP("MPI_Test", 100, 700, 1e6)),
                 "load_imbalance work [1] 300\npolling MPI_Test [0] 270");
    assert_finds(PLANTED(2, 0, 0, STEP("work", 800), STEP("MPI_Iprobe", 200, 0, 1000)),
                 "polling MPI_Iprobe [] 180");
    assert_finds(PLANTED(2, 0, 0, STEP("work", 800), STEP("MPI_Iprobe", 200, 0, 999)), "");
}

static struct profile *star(double fastest_ms, bool ring) {
    struct profile *profile =
        PLANTED(8, 0, 0, STEP("work", 920), STEP("MPI_Recv", 80, 0, 10, fastest_ms, 24));
    for (uint32_t rank = 1; rank < 8; rank++)
        profile_add_pair(profile, &(struct profile_pair){rank, ring ? rank - 1 : 0, 10, 100 << 20});
    return profile;
}

static void a_hub_must_be_busy_with_its_messages(void **state) {
    (void)state;
    assert_finds(star(2, false), "hot_spot  [0] 70");
    assert_finds(star(0.01, false), "");
    assert_finds(star(2, true), "");
}

static void file_io_explains_the_wait_for_it(void **state) {
    (void)state;
    assert_finds(PLANTED(4, 0, 0, STEP("work", 700), STEP("save/MPI_File_write_all", 300)),
                 "file_io save > MPI_File_write_all [] 150");
    assert_finds(PLANTED(4, 0, 1, STEP("work", 600, 600), STEP("MPI_File_write", -1, 400),
                         STEP("MPI_Barrier", 400, 0)),
                 "file_io MPI_File_write [0] 350");
}

static struct profile *annotated(const char *pair_ns, const char *threads) {
    struct profile *profile = PLANTED(1, 0, 0, STEP("loop/body", 1000, 0, 4e6));
    profile_set_text(profile, "ranktap.clock_pair_ns", pair_ns);
    profile_set_text(profile, "ranktap.threads", threads);
    return profile;
}

static void overhead_follows_the_clock_and_the_threads(void **state) {
    (void)state;
    assert_finds(annotated("20", "1"), "overhead loop > body [] 92");
    assert_finds(annotated("20", "4"), "");
    assert_finds(annotated("nan", ""), "");
}

static struct profile *costing(double ms) {
    struct profile *profile = PLANTED(2, 0, 0, STEP("solve", 2000));
    for (uint32_t rank = 0; rank < 2; rank++)
        put(profile, PROFILE_ROOT, METRIC_OWN_COST, rank, ms * MS);
    return profile;
}

static void a_large_cost_is_a_finding_though_no_price_explains_it(void **state) {
    (void)state;
    assert_finds(costing(600), "overhead  [] 600");
    assert_finds(costing(150), "");
}

static void at_most_five(void **state) {
    (void)state;
    assert_finds(PLANTED(2, 1, 1, STEP("a", 10, 270), STEP("b", 10, 290), STEP("c", 10, 310),
                         STEP("d", 10, 330), STEP("e", 10, 350), STEP("f", 10, 370),
                         STEP("rest", 300, 300)),
                 "load_imbalance f [1] 180\nload_imbalance e [1] 170\nload_imbalance d [1] 160\n"
                 "load_imbalance c [1] 150\nload_imbalance b [1] 140");
}

static struct profile *unfinished(double in_call_ms) {
    struct profile *profile = imbalanced(4, 1, 400);
    profile->complete = false;
    profile_add_position(
        profile, &(struct profile_position){.node = node_at(profile, "main/solve/MPI_Allreduce"),
                                            .node_ns = spread_count(in_call_ms * MS),
                                            .state = "killed"});
    return profile;
}

static void a_hang_is_not_an_imbalance(void **state) {
    (void)state;
    assert_finds(unfinished(1), "load_imbalance main > solve > work [2] 300");
    assert_finds(unfinished(390), "");
    struct profile *profile = unfinished(1);
    profile->size = 5;
    assert_finds(profile, "");
}

static void assert_split(struct profile *profile, double waiting_ms, double transfer_ms) {
    struct summary summary = summary_of(profile, PROFILE_NONE);
    struct waiting split = waiting_of_run(&summary);
    assert_int_equal(split.known, waiting_ms >= 0);
    assert_true(!split.known || (fabsl(split.waiting_ns / MS - waiting_ms) < 0.01 &&
                                 fabsl(split.transfer_ns / MS - transfer_ms) < 0.01));
    summary_free(&summary);
    profile_free(profile);
}

static void waiting_is_what_the_fastest_call_did_not_need(void **state) {
    (void)state;
    assert_split(PLANTED(2, 0, 0, STEP("MPI_Recv", 100, 0, 10, 2, 24)), 80, 20);
    /* Even the fastest waited: no network needs 10 ms for 8 bytes. */
    assert_split(PLANTED(2, 0, 0, STEP("MPI_Recv", 100, 0, 10, 10, 4)), 99.5, 0.5);
    /* Nor can 1 MB take longer than 16 MB. */
    assert_split(PLANTED(2, 0, 0, STEP("a/MPI_Recv", 80, 0, 10, 8, 20),
                         STEP("b/MPI_Recv", 20, 0, 10, 2, 24)),
                 60, 40);
    assert_split(PLANTED(2, 0, 0, STEP("MPI_Test", 100, 0, 1e5, 1e-5)), 0, 100);
    assert_split(PLANTED(2, 0, 0, STEP("MPI_Recv", 100)), -1, -1);
}

static struct profile *reducing(unsigned class_of_few, double few_fastest_ms) {
    return PLANTED(64, 0, 0, STEP("all/MPI_Allreduce", 50, 0, 10, 4, wait_class(24, 0)),
                   STEP("few/MPI_Allreduce", 50, 0, 10, few_fastest_ms, class_of_few));
}

static void calls_among_few_ranks_have_their_own_fastest(void **state) {
    (void)state;
    assert_split(reducing(wait_class(24, 3), 1), 50, 50);
    /* They cannot need longer than as many bytes among all ranks. */
    assert_split(reducing(wait_class(24, 3), 5), 20, 80);
    assert_split(reducing(wait_class(20, 3), 5), 20, 80);
}

static void calls_with_no_classes_are_not_all_waiting(void **state) {
    (void)state;
    struct step barrier = STEP("MPI_Barrier", 1, 0, 10, 0.001);
    assert_split(PLANTED(2, 1, 1, barrier, STEP("MPI_Comm_split", 100, 40, 1e4)), 30.49, 40.01);
    assert_split(PLANTED(2, 0, 0, barrier, STEP("MPI_Comm_split", 100, 0, 100)), 95.99, 5.01);
    assert_split(PLANTED(2, 0, 0, barrier, STEP("MPI_Fetch_and_op", 100, 0, 100)), 95.99, 5.01);
}

static void roles_of_functions(void **state) {
    (void)state;
    static const struct {
        const char *name;
        enum function_role role;
    } cases[] = {{"MPI_Allgatherv_c", ROLE_COLLECTIVE}, {"MPI_Neighbor_alltoallw", ROLE_COLLECTIVE},
                 {"MPI_Reduce_local", ROLE_LOCAL},      {"MPI_Iallreduce", ROLE_LOCAL},
                 {"MPI_Sendrecv", ROLE_BLOCKING},       {"MPI_Send_init", ROLE_LOCAL},
                 {"MPI_Issend", ROLE_POSTING},          {"MPI_Win_fence", ROLE_SYNCHRONISING},
                 {"MPI_Testany", ROLE_POLLING},         {"MPI_Test_cancelled", ROLE_LOCAL},
                 {"MPI_File_sync", ROLE_FILE},          {"MPI_Finalize", ROLE_OUTSIDE_RUN}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(functions_role(cases[i].name), cases[i].role);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(imbalance_names_the_work_and_not_the_wait),
        cmocka_unit_test(a_finding_needs_five_percent_and_ten_milliseconds),
        cmocka_unit_test(a_program_without_regions_gets_its_slow_ranks),
        cmocka_unit_test(slow_ranks_are_named_beyond_the_budget),
        cmocka_unit_test(phases_that_cancel_count_only_if_ranks_wait),
        cmocka_unit_test(neighbours_with_no_mpi_call_between_make_up_for_each_other),
        cmocka_unit_test(many_small_imbalances_name_their_parent),
        cmocka_unit_test(work_after_finalize_is_not_blamed),
        cmocka_unit_test(a_rank_that_is_slow_in_everything),
        cmocka_unit_test(a_node_is_slow_only_if_all_its_ranks_are),
        cmocka_unit_test(serial_sections),
        cmocka_unit_test(blocked_time_without_another_cause),
        cmocka_unit_test(waiting_with_even_totals_is_an_imbalance_that_moves),
        cmocka_unit_test(small_messages_must_be_many_and_small),
        cmocka_unit_test(a_few_polls_for_each_message_are_a_part_of_its_cost),
        cmocka_unit_test(work_that_adds_up_to_the_run_is_a_chain),
        cmocka_unit_test(only_objects_that_are_freed_again_are_repeated),
        cmocka_unit_test(a_window_s_costliest_call_is_named_unless_it_only_waits),
        cmocka_unit_test(polling_ranks_below_its_cause_and_is_not_work),
        cmocka_unit_test(a_hub_must_be_busy_with_its_messages),
        cmocka_unit_test(file_io_explains_the_wait_for_it),
        cmocka_unit_test(overhead_follows_the_clock_and_the_threads),
        cmocka_unit_test(a_large_cost_is_a_finding_though_no_price_explains_it),
        cmocka_unit_test(at_most_five),
        cmocka_unit_test(a_hang_is_not_an_imbalance),
        cmocka_unit_test(waiting_is_what_the_fastest_call_did_not_need),
        cmocka_unit_test(calls_among_few_ranks_have_their_own_fastest),
        cmocka_unit_test(calls_with_no_classes_are_not_all_waiting),
        cmocka_unit_test(roles_of_functions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

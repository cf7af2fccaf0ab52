#include "report/planted.h"

#include "modes/papi/names.h"

static struct profile *stalled(double percent) {
    struct profile *profile = PLANTED(1, 0, 0, STEP("stencil", 500), STEP("rest", 500));
    profile_set_rank_fact(profile, 0, FACT_RECIPE,
                          "title Test\ncpu *\nevent all ALL\nevent stalls STALLS\nslots = all\n"
                          "be_bound = stalls / slots\nretiring = 1 - be_bound\nbad_spec = 0 * all\n"
                          "fe_bound = 0 * all\n");
    put(profile, node_at(profile, "stencil"), COUNTER_PREFIX "ALL.self", 0, 100);
    put(profile, node_at(profile, "stencil"), COUNTER_PREFIX "STALLS.self", 0, percent);
    return profile;
}

static void a_bottleneck_must_lose_many_slots(void **state) {
    (void)state;
    assert_finds(stalled(60), "top_down stencil [] 150");
    assert_finds(stalled(39), "");
}

static void unlike_recipes_give_no_shares(void **state) {
    (void)state;
    static const char *const recipes[] = {
        "event slots A\nretiring=slots\nbad_spec=slots\nfe_bound=slots\nbe_bound=slots\n",
        "event slots B\nretiring=slots\nbad_spec=slots\nfe_bound=slots\nbe_bound=slots\n"};
    struct profile *profile = profile_new();
    profile_set_rank_fact(profile, 0, FACT_RECIPE, recipes[0]);
    profile_set_rank_fact(profile, 1, FACT_RECIPE, recipes[0]);
    assert_true(profile->recipe && !profile->warnings.count);
    profile_set_rank_fact(profile, 2, FACT_RECIPE, recipes[1]);
    profile_set_rank_fact(profile, 3, FACT_RECIPE, recipes[0]);
    assert_true(!profile->recipe && profile->warnings.count == 1);
    profile_free(profile);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bottleneck_must_lose_many_slots),
        cmocka_unit_test(unlike_recipes_give_no_shares),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "report/planted.h"

#include "modes/ga/names.h"

static void a_library_call_is_not_blamed_as_a_region(void **state) {
    (void)state;
    struct profile *profile =
        PLANTED(2, 1, 1, STEP("fock/GA_Acc", 100, 500), STEP("MPI_Barrier", 400, 0));
    profile->nodes.items[node_at(profile, "fock/GA_Acc")].attribute = GA_FUNCTION;
    assert_finds(profile, "load_imbalance fock [1] 200");
    assert_finds(PLANTED(2, 1, 1, STEP("GA_Initialize", 100, 500), STEP("MPI_Barrier", 400, 0)),
                 "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_library_call_is_not_blamed_as_a_region),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

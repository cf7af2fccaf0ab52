#include "recorder.h"

#include "job/core/hot_nodes.h"

TEST(the_budget_pays_for_a_modes_rows_but_never_moves_them) {
    struct recorder recorder;
    struct hot_rules rules = {0};
    recorder_open(&recorder);
    recorder_enter(&recorder, 0, JOURNAL_ROOT, "");
    recorder_enter(&recorder, 0, JOURNAL_REGION, "step");

    struct tree *tree = &recorder.trees[0];
    struct journal_node *step = tree->current;
    struct journal_node *row = tree_row(tree, step->record.parent, 1 << 8, "files", "out.dat");

    for (int look = 1; look <= 2; look++) {
        step->calls = 10 * (uint64_t)look;
        row->price += 7000;

        struct hot_costs costs = hot_nodes_look(recorder.journal.header, &rules, 1000000);
        assert_int_equal(costs.avoidable, 10 * price_of_region(true));
        assert_int_equal(costs.other, 7000);
    }

    hot_nodes_spare(recorder.journal.header, &rules, 0);
    assert_true(step->is_estimated);
    assert_false(row->is_estimated);
    recorder_close(&recorder);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_budget_pays_for_a_modes_rows_but_never_moves_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "unit.h"

#include "os/tasks.h"

#include <sys/prctl.h>

/* With slack, estimates missed 6% of a call that followed each of the kernel's ticks. */
TEST(a_prompt_thread_has_no_timer_slack) {
    assert_int_equal(prctl(PR_SET_TIMERSLACK, 50000UL), 0);
    task_wake_promptly();
    assert_in_range(prctl(PR_GET_TIMERSLACK), 0, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_prompt_thread_has_no_timer_slack)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "unit.h"

#include "os/launcher.h"

#include <stdlib.h>

TEST(each_launcher_gives_the_rank) {
    static const struct {
        const char *variables[4];
        uint32_t rank, size;
        bool is_exact;
    } cases[] = {
        {{NULL}, 0, 1, true},
        {{"FLUX_TASK_RANK=3", "FLUX_JOB_SIZE=8"}, 3, 8, true},
        {{"PALS_RANKID=5"}, 5, 6, false},
        {{"PALS_RANKID=0", "PALS_LOCAL_SIZE=12"}, 0, 12, false},
        {{"PALS_RANKID=20", "PALS_LOCAL_SIZE=12"}, 20, 21, false},
        {{"PMIX_RANK=2"}, 2, 3, false},
        {{"PMIX_RANK=2", "SLURM_PROCID=2", "SLURM_STEP_NUM_TASKS=4"}, 2, 4, true},
        {{"PMIX_RANK=2", "SLURM_PROCID=0", "SLURM_STEP_NUM_TASKS=1"}, 2, 3, false},
        {{"PMI_RANK=1", "PMI_SIZE=2", "FLUX_TASK_RANK=0", "FLUX_JOB_SIZE=9"}, 1, 2, true},
        {{"PMIX_RANK="}, 0, 1, true},
        {{"PALS_RANKID=100"}, 0, 1, true},
        {{"PMI_RANK=1", "PMI_SIZE=101"}, 0, 1, true},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        clearenv();
        for (size_t j = 0; j < COUNT_OF(cases[i].variables) && cases[i].variables[j]; j++)
            putenv((char *)cases[i].variables[j]);

        uint32_t rank, size;
        assert_int_equal(launcher_rank(&rank, &size, 100), cases[i].is_exact);
        assert_int_equal(rank, cases[i].rank);
        assert_int_equal(size, cases[i].size);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_launcher_gives_the_rank)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The stacks of threads in a team, as the view tidies them. */
#include "modes/openmp/view/team_stacks.h"

#include "modes/openmp/team_rows.h"
#include "unit.h"

enum { DEPTH_LIMIT = 12 };

static const struct named_frame kinds[] = {
    ['u'] = {.function = "user", .module = "app", .code = 1000},
    ['b'] = {.function = ".omp_outlined.", .module = "app", .code = 1001},
    ['c'] = {.function = "usleep", .module = "libc.so.6", .code = 1002},
    ['g'] = {.function = "libgomp.so.1+0x10", .module = "libgomp.so.1", .code = 1003},
    ['G'] = {.function = "GOMP_critical_start", .module = "libgomp-a34b.so.1", .code = 1004},
    ['T'] = {.function = "GOMP_task", .module = "libgomp.so.1", .code = 1005},
    ['D'] = {.function = "__kmpc_dispatch_next_4", .module = "libomp.so.5", .code = 1006},
    ['m'] = {.function = "malloc", .module = "libc.so.6", .system_use = SYSTEM_ALLOCATING},
    ['i'] = {.function = "(idle)", .module = "", .code = JOURNAL_CODE_IDLE},
    ['w'] = {.function = "(worker)", .module = "", .code = JOURNAL_CODE_WORKER},
};

/* A letter stands for each frame, innermost first. The caller frees the text. */
static struct text tidied(const char *letters, struct sampled_stack *stack) {
    struct profile *profile = profile_new();
    struct named_frame frames[DEPTH_LIMIT];
    uint32_t count = 0;
    for (; letters[count]; count++)
        frames[count] = kinds[(unsigned char)letters[count]];

    *stack = (struct sampled_stack){.frames = frames, .depth = count};
    struct text names = {0};
    team_stack_tidy(stack, profile, frames);
    assert_in_range(stack->depth, 1, count);
    for (uint32_t i = 0; i < stack->depth; i++)
        text_printf(&names, "%s%s", i ? " < " : "", stack->frames[i].function);

    profile_free(profile);
    return names;
}

static void assert_tidied(const char *letters, const char *expected) {
    struct text names = tidied(letters, &(struct sampled_stack){0});
    assert_string_equal(text_string(&names), expected);
    text_free(&names);
}

TEST(only_the_program_s_frames_and_its_waits_remain) {
    assert_tidied("cucu", "usleep < user < usleep < user");
    assert_tidied("ugccwu", "user < user");
    assert_tidied("bggu", "user [OpenMP] < user");
    assert_tidied("cgg", "(idle)");
    assert_tidied("icgGu", "(idle) < user");
    assert_tidied("gGugu", "GOMP_critical_start < user < user");
    assert_tidied("cgccwu", "usleep < (OpenMP runtime) < user");
}

static void assert_metric(const char *letters, const char *expected) {
    struct sampled_stack stack;
    struct text names = tidied(letters, &stack);
    assert_string_equal(stack.runtime_metric ? stack.runtime_metric : "", expected);
    text_free(&names);
}

TEST(only_the_runtime_s_own_time_is_that_of_dividing_work) {
    assert_metric("gbgu", METRIC_TEAM_CHUNKS);
    assert_metric("ccDbgu", METRIC_TEAM_CHUNKS);
    assert_metric("Tbgu", METRIC_TEAM_MAKING_TASKS);
    assert_metric("cmgTbgu", METRIC_TEAM_MAKING_TASKS);

    assert_metric("cTbgu", ""); /* The task has jumped to libc. */
    assert_metric("uTbgu", "");
    assert_metric("iTbgu", "");
    assert_metric("gGbgu", "");
    assert_metric("gg", "");
}

TEST(no_stack_keeps_an_offset_or_a_marker) {
    uint64_t seed = 19;
    for (int round = 0; round < 5000; round++) {
        char letters[DEPTH_LIMIT + 1] = "";
        for (uint32_t i = 1 + random_below(&seed, DEPTH_LIMIT); i-- > 0;)
            letters[i] = "ubcgGiw"[random_below(&seed, 7)];

        struct text names = tidied(letters, &(struct sampled_stack){0});
        if (strstr(text_string(&names), "+0x") || strstr(text_string(&names), "(worker)"))
            fail_msg("%s gives %s", letters, text_string(&names));
        text_free(&names);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_program_s_frames_and_its_waits_remain),
        cmocka_unit_test(only_the_runtime_s_own_time_is_that_of_dividing_work),
        cmocka_unit_test(no_stack_keeps_an_offset_or_a_marker),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

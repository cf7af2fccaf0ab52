/* The unwinder against glibc's backtrace, and against stacks that are nonsense. */
#include "unit.h"

#include "os/unwind.h"

#include <alloca.h>
#include <execinfo.h>
#include <signal.h>
#include <stdlib.h>

enum { MOST = 256, TRIALS = 200 };

static unsigned seed = 1, usual_frames;
static void descend(int depth);

OUT_OF_LINE static void compare_with_glibc(void) {
    void *theirs[MOST];
    int count = backtrace(theirs, MOST), ours = 0;
    uintptr_t addresses[MOST];
    struct unwind walk;
    unwind_from_here(&walk);
    for (struct unwind again = walk; ours < MOST && unwind_step(&walk); again = walk) {
        addresses[ours++] = walk.registers[UNWIND_PC];
        if (!walk.layout.base)
            continue;
        usual_frames++;
        assert_true(unwind_step_by(&again, &walk.layout));
        assert_memory_equal(again.registers, walk.registers, sizeof walk.registers);
    }
    /* Theirs begin with this function, and perhaps with a sanitizer's. */
    assert_in_range(count - ours, 1, 2);
    for (int i = 1; i <= ours; i++)
        assert_int_equal(addresses[ours - i], (uintptr_t)theirs[count - i]);
}

/* NOLINTBEGIN(misc-no-recursion) */
OUT_OF_LINE static void with_alloca(int depth) {
    volatile char *bytes = alloca(1 + (size_t)rand_r(&seed) % 9000);
    bytes[0] = 1;
    descend(depth);
    bytes[0] = 2;
}

OUT_OF_LINE static void with_realignment(int depth) {
    _Alignas(256) volatile char aligned[8] = {0};
    volatile char *bytes = alloca((size_t)depth + 1);
    descend(depth);
    bytes[0] = aligned[0];
}

static volatile int next_depth;

static void on_signal(int number) {
    (void)number;
    descend(next_depth);
}

static int compare_in_libc(const void *left, const void *right) {
    (void)left, (void)right;
    descend(next_depth);
    return 0;
}

OUT_OF_LINE static void descend(int depth) {
    next_depth = depth - 1;
    int kind = rand_r(&seed) % 4;
    if (!depth)
        compare_with_glibc();
    else if (kind == 0)
        with_alloca(depth - 1);
    else if (kind == 1)
        with_realignment(depth - 1);
    else if (kind == 2)
        qsort((int[]){1, 2}, 2, sizeof(int), compare_in_libc);
    else
        raise(SIGUSR1);
    next_depth = 0;
}
/* NOLINTEND(misc-no-recursion) */

static void random_stacks_are_walked_as_glibc_does(void **state) {
    (void)state;
    if (!UNWIND_WORKS)
        skip();
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_NODEFER}, NULL);
    for (int i = 0; i < TRIALS; i++)
        descend(i % 12);
    assert_true(usual_frames > TRIALS);
}

static void wild_registers_end_the_walk(void **state) {
    (void)state;
    uintptr_t junk[64];
    const uintptr_t code[] = {(uintptr_t)qsort, (uintptr_t)descend, (uintptr_t)with_realignment};
    int ended = 0;
    for (int i = 0; i < 100 * TRIALS; i++) {
        struct unwind walk = {0};
        for (size_t j = 0; j < COUNT_OF(junk); j++) {
            uintptr_t random = (uintptr_t)rand_r(&seed);
            const uintptr_t kinds[] = {random << 16, code[random / 4 % 3] + random / 16 % 4096,
                                       (uintptr_t)&junk[random / 4 % 64], ~random << 3};
            junk[j] = kinds[random % 4];
        }
        memcpy(walk.registers, junk, sizeof walk.registers);
        int steps = 0;
        while (steps < MOST && unwind_step(&walk))
            steps++;
        ended += steps < MOST;
    }
    assert_in_range(ended, 99 * TRIALS, 100 * TRIALS);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_stacks_are_walked_as_glibc_does),
                                       cmocka_unit_test(wild_registers_end_the_walk)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

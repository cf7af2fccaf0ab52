/* Walks from a stack pointer and a PC alone, as for a thread that waits in the kernel. */
#include "unit.h"

#include "os/unwind.h"

#include <alloca.h>
#include <dlfcn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/uio.h>

/* Emulators lack process_vm_readv. It is only asked for pages of this thread's stack. */
long syscall(long number, ...) {
    long words[6];
    va_list arguments;
    va_start(arguments, number);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = va_arg(arguments, long);
    va_end(arguments);

    long (*real)(long, ...) = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
    long result = real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
    if (number != SYS_process_vm_readv || result >= 0 || errno != ENOSYS)
        return result;

    const struct iovec *to = (const void *)words[1], *from = (const void *)words[3];
    memcpy(to->iov_base, from->iov_base, from->iov_len);
    return (long)from->iov_len;
}

static uintptr_t expected[2], registers[CPU_REGISTERS];
static size_t matched;

/* The size of a leaf's frame is no matter, so any instruction in it will do. */
OUT_OF_LINE static void leaf(void) { __asm__ volatile("nop"); }

OUT_OF_LINE static void walk_outwards(void) {
    static uintptr_t page[SMALL_PAGE_BYTES / sizeof(uintptr_t)];
    struct unwind walk;

    unwind_from_waiting(&walk, registers[CPU_SP], registers[CPU_PC], page);
    for (matched = 0; matched < COUNT_OF(expected) && unwind_step(&walk);)
        matched += walk.registers[UNWIND_PC] == expected[matched];
}

/* `in_leaf` pretends that this has called a leaf, which leaves no trace on some processors' stacks.
 */
OUT_OF_LINE static void wait_here(bool in_leaf) {
    cpu_read_registers(registers);
    if (in_leaf && !CPU_CALLS_PUSH_RETURN)
        registers[CPU_PC] = (uintptr_t)leaf;
    walk_outwards();
    leaf();
}

/* What the array holds, as if an earlier call had left it there. */
static uintptr_t stale_word;

OUT_OF_LINE static void take_return_address(void) { stale_word = (uintptr_t)CPU_CALLER(); }

/* alloca leaves gaps, and what they hold would differ from run to run. */
OUT_OF_LINE static void clear_stack(void) {
    volatile char below[16 << 10];
    for (size_t i = 0; i < sizeof below; i++)
        below[i] = 0;
}

OUT_OF_LINE static void with_alloca(size_t words, bool in_leaf) {
    volatile uintptr_t *room = alloca(words * sizeof *room);
    for (size_t i = 0; i < words; i++)
        room[i] = stale_word;

    expected[0] = (uintptr_t)CPU_CALLER();
    wait_here(in_leaf);
    room[0] = 1;
}

OUT_OF_LINE static void outer(size_t words, bool in_leaf) {
    expected[1] = (uintptr_t)CPU_CALLER();
    with_alloca(words, in_leaf);
    leaf();
}

TEST(the_callers_are_found_without_the_other_registers) {
    uint64_t seed = 3;
    if (!UNWIND_WORKS)
        skip();
#ifdef __SANITIZE_ADDRESS__
    skip(); /* The gaps that it leaves in frames keep old return addresses. */
#endif

    for (int round = 0; round < 100; round++) {
        if (round == 50 && CPU_CALLS_PUSH_RETURN)
            take_return_address();

        size_t words = 1 + random_below(&seed, 1100);
        clear_stack();
        outer(words, round % 2);
        assert_int_equal(matched, COUNT_OF(expected));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_callers_are_found_without_the_other_registers)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

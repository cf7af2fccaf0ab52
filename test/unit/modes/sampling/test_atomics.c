#include "unit.h"

#include "modes/sampling/atomics.h"

static bool ends_with(const char *code, size_t length) {
    uint8_t bytes[ATOMIC_LONGEST_BYTES];
    memset(bytes, 0x90, sizeof bytes);
    memcpy(bytes + sizeof bytes - length, code, length);
    return atomic_ends_with(bytes);
}

#define ENDS_WITH(code) ends_with(code, sizeof(code) - 1)

TEST(each_form_of_an_update_is_told) {
    assert_true(ENDS_WITH("\xf0\x48\x0f\xb1\x0a"));                 /* cmpxchg %rcx,(%rdx) */
    assert_true(ENDS_WITH("\xf0\x48\x0f\xb1\x4c\xc2\x08"));         /* ...,8(%rdx,%rax,8) */
    assert_true(ENDS_WITH("\xf0\x0f\xc1\x05\x10\x20\x00\x00"));     /* xadd %eax,N(%rip) */
    assert_true(ENDS_WITH("\xf0\x83\x04\x82\x01"));                 /* addl $1,(%rdx,%rax,4) */
    assert_true(ENDS_WITH("\xf0\x01\x04\x85\x00\x10\x40\x00"));     /* add %eax,N(,%rax,4) */
    assert_true(ENDS_WITH("\xf0\x48\x81\x47\x08\x00\x01\x00\x00")); /* addq $256,8(%rdi) */
    assert_true(ENDS_WITH("\xf0\xff\x07"));                         /* incl (%rdi) */
}

TEST(other_code_is_not) {
    assert_false(ENDS_WITH("\x48\x0f\xb1\x0a"));             /* No lock. */
    assert_false(ENDS_WITH("\xf0\x48\x0f\xb1\x0a\x75\xee")); /* A jump has followed. */
    assert_false(ENDS_WITH("\x48\x8b\x45\xf0\x48\x01\xd0")); /* -16(%rbp); add %rdx,%rax */
    assert_false(ENDS_WITH("\xf0"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_form_of_an_update_is_told),
        cmocka_unit_test(other_code_is_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

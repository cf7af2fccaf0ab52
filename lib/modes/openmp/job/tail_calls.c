#include "modes/openmp/job/tail_calls.h"

#include "modes/openmp/job/gomp_functions.h"
#include "os/loaded.h"
#include "os/object_at.h"
#include "os/unwind_tables.h"

#include <string.h>

THREAD_LOCAL const void *tail_calls_body __attribute__((used));

#if CPU_IS_PORTED

INTERNAL void *tail_calls_fork_function __attribute__((used));

/* It notes the third argument, which is the body. The function takes any number of them, so only a
 * jump can pass them on. */
INTERNAL void ranktap_fork(void);
__asm__(".pushsection .text; .balign 16; .type ranktap_fork, %function; .globl ranktap_fork;"
        ".hidden ranktap_fork; ranktap_fork: .cfi_startproc;"
#ifdef __x86_64__
        "mov tail_calls_body@gottpoff(%rip), %r11; mov %rdx, %fs:(%r11);"
        "jmp *tail_calls_fork_function(%rip);"
#else
        "hint 34; mrs x17, tpidr_el0; adrp x16, :gottprel:tail_calls_body;"
        "ldr x16, [x16, :gottprel_lo12:tail_calls_body]; str x2, [x17, x16];"
        "adrp x16, tail_calls_fork_function; ldr x16, [x16, :lo12:tail_calls_fork_function]; br "
        "x16;"
#endif
        ".cfi_endproc; .size ranktap_fork, . - ranktap_fork; .popsection");

void *tail_calls_fork_wrapper(void *function) {
    if (!tail_calls_fork_function)
        PUBLISH(tail_calls_fork_function, function);
    return tail_calls_fork_function == function ? (void *)ranktap_fork : NULL;
}

#else

void *tail_calls_fork_wrapper(void *function) {
    (void)function;
    return NULL;
}

#endif

#ifdef __x86_64__

/* x86-64's direct call and jump are one byte and a distance. */
enum { CALL = 0xe8, JUMP = 0xe9, BRANCH_BYTES = 5, LONGEST_STUB_BYTES = 11 };
enum { MOVE_TO_EDX = 0xba, LEA_BYTES = 7 };
/* The second is the most code between one argument and the jump. */
enum { LONGEST_SEARCH_BYTES = 1 << 16, ARGUMENT_BYTES = 96 };

static const uint8_t *target_of(const uint8_t *instruction_end) {
    int32_t distance;
    memcpy(&distance, instruction_end - sizeof distance, sizeof distance);
    return (const uint8_t *)((uintptr_t)instruction_end + (uintptr_t)(intptr_t)distance);
}

static bool holds(const struct dl_phdr_info *object, const uint8_t *first, size_t bytes) {
    const ElfW(Phdr) *segment = loaded_segment(object, PT_LOAD, first);
    return segment && segment->p_flags & PF_R &&
           segment == loaded_segment(object, PT_LOAD, first + bytes - 1);
}

/* Where a stub of the linker's leads. Any other code stands for itself. */
static const uint8_t *follow_stub(const struct dl_phdr_info *object, const uint8_t *code) {
    if (!holds(object, code, LONGEST_STUB_BYTES))
        return NULL;

    const uint8_t *jump = memcmp(code, "\xf3\x0f\x1e\xfa", 4) == 0 ? code + 4 : code; /* endbr64 */
    jump += *jump == 0xf2;                                                            /* bnd */
    if (memcmp(jump, "\xff\x25", 2) != 0 || !holds(object, target_of(jump + 6), sizeof code))
        return code;

    memcpy(&code, target_of(jump + 6), sizeof code);
    return code;
}

static bool is_fork(const uint8_t *code) {
    struct dl_phdr_info holder;
    if (code == (const uint8_t *)ranktap_fork)
        return true;
    return code && loaded_find_holder(code, &holder) &&
           code == loaded_symbol(&holder, FORK_FUNCTION);
}

/* Up to the next function in the unwinding tables. */
static size_t length_of(const uint8_t *function) {
    struct loaded_object object;
    if (!object_at((uintptr_t)function, &object) || !object.frame_index)
        return 0;

    const uint8_t *index = object.frame_index;
    int64_t start = (intptr_t)function - (intptr_t)index;
    const int32_t *entry = unwind_search_index(index, start);
    const int32_t *last = unwind_search_index(index, INT32_MAX);
    if (!entry || entry[0] != start)
        return 0;
    return entry == last ? LONGEST_SEARCH_BYTES : (size_t)(entry[2] - start);
}

/* The first jump to the runtime in so many bytes, or NULL. */
static const uint8_t *next_jump(const uint8_t *code, size_t bytes) {
    struct dl_phdr_info object;
    if (!loaded_find_holder(code, &object))
        return NULL;

    for (size_t at = 0; at < bytes && holds(&object, code, at + BRANCH_BYTES); at++) {
        if (code[at] == JUMP && is_fork(follow_stub(&object, target_of(code + at + BRANCH_BYTES))))
            return code + at;
    }

    return NULL;
}

/* What a direct call that returns there has called, or NULL. */
static const uint8_t *callee_of(const uint8_t *end) {
    struct dl_phdr_info caller;
    bool is_call = loaded_find_holder(end, &caller) &&
                   holds(&caller, end - BRANCH_BYTES, BRANCH_BYTES) && end[-BRANCH_BYTES] == CALL;
    return is_call ? follow_stub(&caller, target_of(end)) : NULL;
}

bool tail_calls_is_direct(const void *return_address) { return is_fork(callee_of(return_address)); }

uintptr_t tail_calls_jump_behind(const void *return_address) {
    const uint8_t *function = callee_of(return_address);
    return function && !is_fork(function) ? (uintptr_t)next_jump(function, length_of(function)) : 0;
}

/* Whether the instruction that ends there puts the body's address in the third argument. */
static bool loads_body(const uint8_t *end, const uint8_t *body) {
    uint32_t constant;
    memcpy(&constant, end - sizeof constant, sizeof constant);

    bool is_lea = memcmp(end - LEA_BYTES, "\x48\x8d\x15", 3) == 0 && target_of(end) == body;
    return is_lea || (end[-BRANCH_BYTES] == MOVE_TO_EDX && constant == (uintptr_t)body);
}

/* clang puts a body after the function that starts it. */
uintptr_t tail_calls_jump_for(const void *body) {
    const uint8_t *start = body;
    struct dl_phdr_info object;
    if (!loaded_find_holder(body, &object))
        return 0;

    for (size_t back = 0;
         back < LONGEST_SEARCH_BYTES && holds(&object, start - back - LEA_BYTES, back + LEA_BYTES);
         back++) {
        if (loads_body(start - back, start))
            return (uintptr_t)next_jump(start - back, ARGUMENT_BYTES);
    }

    return 0;
}

#else

bool tail_calls_is_direct(const void *return_address) {
    (void)return_address;
    return true;
}

uintptr_t tail_calls_jump_behind(const void *return_address) {
    (void)return_address;
    return 0;
}

uintptr_t tail_calls_jump_for(const void *body) {
    (void)body;
    return 0;
}

#endif

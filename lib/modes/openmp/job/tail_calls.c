#include "modes/openmp/job/tail_calls.h"

#include "os/loaded.h"
#include "os/unwind.h"

#include <string.h>

#if UNWIND_WORKS

/* x86-64's direct call and jump are one byte and a distance. */
enum { CALL = 0xe8, JUMP = 0xe9, BRANCH_BYTES = 5, LONGEST_STUB_BYTES = 11 };
enum { LONGEST_SEARCH_BYTES = 1 << 16 };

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
    return code && loaded_find_holder(code, &holder) &&
           code == loaded_symbol(&holder, "__kmpc_fork_call");
}

/* Up to the next function in the unwinding tables. */
static size_t length_of(const uint8_t *function) {
    struct loaded_object object;
    if (!unwind_find_object((uintptr_t)function, &object) || !object.frame_index)
        return 0;

    const uint8_t *index = object.frame_index;
    int64_t start = (intptr_t)function - (intptr_t)index;
    const int32_t *entry = unwind_search_index(index, start);
    const int32_t *last = unwind_search_index(index, INT32_MAX);
    if (!entry || entry[0] != start)
        return 0;
    return entry == last ? LONGEST_SEARCH_BYTES : (size_t)(entry[2] - start);
}

/* The function's jump to the runtime. If it has several, the function itself; if none, NULL. */
static const uint8_t *find_jump(const uint8_t *function) {
    struct dl_phdr_info object;
    if (!function || !loaded_find_holder(function, &object))
        return NULL;

    const uint8_t *found = NULL;
    for (size_t at = 0, length = length_of(function);
         at < length && at < LONGEST_SEARCH_BYTES && holds(&object, function, at + BRANCH_BYTES);
         at++) {
        const uint8_t *end = function + at + BRANCH_BYTES;
        if (function[at] != JUMP || !is_fork(follow_stub(&object, target_of(end))))
            continue;
        if (found)
            return function;
        found = function + at;
    }

    return found;
}

uintptr_t tail_calls_find_fork(const void *return_address) {
    const uint8_t *end = return_address, *jump = NULL;
    struct dl_phdr_info caller;

    if (loaded_find_holder(end, &caller) && holds(&caller, end - BRANCH_BYTES, BRANCH_BYTES) &&
        end[-BRANCH_BYTES] == CALL)
        jump = find_jump(follow_stub(&caller, target_of(end)));
    return jump ? (uintptr_t)jump : (uintptr_t)end - 1;
}

#else

uintptr_t tail_calls_find_fork(const void *return_address) { return (uintptr_t)return_address - 1; }

#endif

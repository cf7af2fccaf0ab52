#include "modes/python/job/call_sites.h"

#include "base/hash.h"
#include "job/core/modules.h"
#include "modes/python/job/interpreter.h"
#include "modes/python/job/join.h"
#include "modes/python/job/known_lines.h"
#include "modes/python/job/library_lines.h"
#include "modes/python/job/own_frames.h"
#include "modes/python/job/places.h"
#include "os/unwind.h"

/* Whether the kernel's copies have once led to a line, which confirms the version's layout. */
static bool layout_is_confirmed;

static enum frames_permit take_permit(void) {
    return SHARED_LOAD(layout_is_confirmed) ? own_frames_take_permit() : PERMIT_NONE;
}

static bool begin_chain(struct python_chain *chain, struct reads *reads,
                        enum frames_permit permit) {
    reads_begin(reads, permit == PERMIT_NONE ? own_frames_thread() : 0);
    return python_is_loaded() && chain_from_state(chain, reads, (uintptr_t)python.own_state());
}

/* Whether a line only passes the call on: one of mpi4py's, or of the machinery that imports it. */
static bool is_go_between(const struct python_place *place, uint64_t caller) {
    if (place_is_import(place))
        return true;
    if (python_role_of(caller) != ROLE_MPI4PY)
        return false;

    const char *library = modules_path(caller);
    return strncmp(place->file, library, (size_t)(basename(library) - library)) == 0;
}

struct frame_line {
    uint64_t line; /* 0 if the frame has none. */
    bool is_go_between;
};

/* Keeps a frame's two answers apart from each other, and from the line that samples remember. */
static uint64_t key_of_answer(uint64_t key, uint64_t caller, bool is_go_between) {
    return hash_combine(hash_combine(key, python_role_of(caller)), is_go_between);
}

/* Unless it `is_innermost`, a go-between may get no line: finding one hashes its names. */
static struct frame_line line_of(struct reads *reads, const struct python_frame *frame,
                                 uint64_t caller, bool is_innermost) {
    uint64_t key = reads->own_thread ? place_key(reads, frame) : 0, line;
    for (int answer = 0; key && answer < 2; answer++) {
        if (library_lines_find(key_of_answer(key, caller, answer), &line))
            return (struct frame_line){line, answer};
    }

    struct python_place place;
    if (key)
        places_fetch_names(reads, frame, 1);
    if (!place_read(reads, frame, &place))
        return (struct frame_line){0};

    SHARED_STORE(layout_is_confirmed, true);
    struct frame_line found = {.is_go_between = is_go_between(&place, caller)};
    if (key || is_innermost || !found.is_go_between)
        found.line = scripts_code(place.function, place.file, place.line);
    if (key)
        library_lines_add(key_of_answer(key, caller, found.is_go_between), &place, found.line);
    return found;
}

/* The innermost line that is no go-between, or else the innermost of all. 0 if there is none. */
static uint64_t find_line(uint64_t caller, enum frames_permit permit) {
    struct reads reads;
    struct python_chain chain;
    if (!begin_chain(&chain, &reads, permit))
        return 0;

    /* The first frame is usually the one. Otherwise the kernel copies several in one call. */
    uint64_t innermost = 0;
    for (size_t wanted = 1;; wanted = reads.own_thread ? FETCHED_TOGETHER : 1) {
        struct python_frame frames[FETCHED_TOGETHER];
        size_t count = 0;
        while (count < wanted && chain_next(&chain, &frames[count]))
            count++;
        if (!count)
            return innermost;
        if (reads.own_thread)
            places_fetch_code(&reads, frames, count);

        for (size_t i = 0; i < count; i++) {
            struct frame_line found = line_of(&reads, &frames[i], caller, !innermost);
            if (!innermost)
                innermost = found.line;
            if (!found.line || found.is_go_between)
                continue;

            if (permit != PERMIT_NONE && chain.steps == 1)
                known_lines_add(permit, (uintptr_t)python.own_state(), found.line);
            return found.line;
        }
    }
}

/* The calling thread's joined stack, without the frames at or below `floor`. */
static void walk_from_here(struct script_stack *stack, uintptr_t floor) {
    struct unwind walk;
    unwind_from_here(&walk);

    stack->count = 0;
    for (stack->is_cut = true; stack->is_cut && stack->count < SCRIPT_STACK_LIMIT;) {
        bool is_ours = walk.registers[UNWIND_SP] < floor;
        uint64_t code = is_ours ? 0 : modules_code(unwind_address(&walk));
        stack->is_cut = unwind_step(&walk);
        if (!is_ours)
            stack->frames[stack->count++] = (struct stack_frame){code, walk.registers[UNWIND_SP]};
    }

    stack->is_lost = !stack->is_cut && unwind_is_lost(&walk);
    if (stack->count)
        python_join(stack, own_frames_thread());
}

/* The frames from `first` outwards. Without one, from the first frame outside Fortran's binding. */
OUT_OF_LINE static uint32_t find_frames(uint64_t first, const void *floor, uint64_t *codes,
                                        uint32_t depth) {
    struct script_stack stack;
    uint32_t at = 0, count = 0;
    walk_from_here(&stack, (uintptr_t)floor);

    while (at < stack.count && (first ? stack.frames[at].code != first
                                      : modules_is_fortran_binding(stack.frames[at].code)))
        at++;

    while (at < stack.count && count < depth)
        codes[count++] = stack.frames[at++].code;
    return count;
}

/* Return addresses that have been found to lie in a binding. Python never unloads one. */
static uintptr_t *binding_slot(uintptr_t address) {
    static uintptr_t addresses[1024];
    return &addresses[(address * HASH_MULTIPLIER >> 40) % COUNT_OF(addresses)];
}

uint64_t python_recall_site(const void *caller) {
    if (SHARED_LOAD(*binding_slot((uintptr_t)caller)) != (uintptr_t)caller)
        return 0;

    enum frames_permit permit = take_permit();
    if (permit == PERMIT_NONE)
        return 0;

    uint64_t line = known_lines_find(permit, (uintptr_t)python.own_state());
    own_frames_return_permit(permit);
    return line;
}

uint32_t python_find_site(const void *return_address, const void *stack, uint64_t *codes,
                          uint32_t depth) {
    uintptr_t address = (uintptr_t)return_address;
    uint64_t caller = modules_code(address - 1);
    if (!python_is_binding(caller))
        return depth > 1 ? find_frames(0, stack, codes, depth) : 0;

    SHARED_STORE(*binding_slot(address), address);

    enum frames_permit permit = take_permit();
    uint64_t line = find_line(caller, permit);
    own_frames_return_permit(permit);

    /* mpi4py calls MPI_Finalize when Python has ended. The site is then the binding. */
    codes[0] = line ? line : caller;

    uint32_t count = line && depth > 1 ? find_frames(line, stack, codes, depth) : 0;
    return count ? count : 1;
}

static uint64_t hash_frames(enum frames_permit permit) {
    enum { FRAMES = 12 };
    struct reads reads;
    struct python_chain chain;
    if (!begin_chain(&chain, &reads, permit))
        return 0;

    uint64_t hash = 0;
    struct python_frame frame;
    for (int i = 0; i < FRAMES && chain_next(&chain, &frame); i++)
        hash = hash_step(hash, frame.code_object * 31 + frame.instruction);
    return hash;
}

uint64_t python_position(void) {
    /* Without call sites nothing else would confirm it, and each frame would cost a system call. */
    if (!SHARED_LOAD(layout_is_confirmed))
        find_line(0, PERMIT_NONE);

    enum frames_permit permit = take_permit();
    uint64_t hash = hash_frames(permit);
    own_frames_return_permit(permit);
    return hash;
}

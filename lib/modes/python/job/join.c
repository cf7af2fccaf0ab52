#include "modes/python/job/join.h"

#include "modes/python/job/interpreter.h"
#include "modes/python/job/library_lines.h"
#include "os/tasks.h"

/* More than a sample keeps, since the innermost may be inside an MPI call and be left out. */
enum { FRAME_LIMIT = 160 };

/* The code of a frame that is not shown. It is still listed, to be paired with its native call. */
enum { HIDDEN = 0 };

/* A thread's Python frames, innermost first. `end` is an address in the native frame that runs
 * each, or UINTPTR_MAX if that is not known. */
struct python_stack {
    uint32_t count, taken;
    bool is_cut;
    struct stack_frame frames[FRAME_LIMIT];
};

/* False for a frame that has no place. */
static bool find_code(struct reads *reads, const struct python_frame *frame, uint64_t key,
                      uint64_t *code) {
    struct python_place place;
    if (library_lines_find(key, code))
        return true;
    if (!place_read(reads, frame, &place))
        return false;

    *code = place_is_import(&place) ? HIDDEN : scripts_code(place.function, place.file, place.line);
    library_lines_add(key, &place, *code);
    return true;
}

static void add_named(struct python_stack *stack, struct reads *reads,
                      const struct python_frame *frame, uint64_t key) {
    uint64_t code;
    if (stack->count < FRAME_LIMIT && find_code(reads, frame, key, &code))
        stack->frames[stack->count++] = (struct stack_frame){code, UINTPTR_MAX};

    for (uint32_t i = stack->count;
         frame->call_address && i > 0 && stack->frames[i - 1].end == UINTPTR_MAX; i--)
        stack->frames[i - 1].end = frame->call_address;
}

static void add_batch(struct python_stack *stack, struct reads *reads,
                      const struct python_frame *frames, size_t count) {
    struct python_frame unknown[FETCHED_TOGETHER];
    uint64_t keys[FETCHED_TOGETHER], code;
    size_t unknown_count = 0;

    places_fetch_code(reads, frames, count);
    for (size_t i = 0; i < count; i++) {
        keys[i] = place_key(reads, &frames[i]);
        if (!library_lines_find(keys[i], &code))
            unknown[unknown_count++] = frames[i];
    }

    places_fetch_names(reads, unknown, unknown_count);
    for (size_t i = 0; i < count; i++)
        add_named(stack, reads, &frames[i], keys[i]);
}

static void read_stack(struct python_stack *stack, pid_t thread) {
    struct reads reads;
    struct python_chain chain;
    reads_begin(&reads, thread_id());
    if (!python_is_loaded() || !chain_from_thread(&chain, &reads, thread))
        return;

    for (size_t count = FETCHED_TOGETHER; count == FETCHED_TOGETHER && !stack->is_cut;) {
        struct python_frame frames[FETCHED_TOGETHER];
        for (count = 0; count < FETCHED_TOGETHER && chain_next(&chain, &frames[count]);)
            count++;

        add_batch(stack, &reads, frames, count);
        stack->is_cut = stack->count == FRAME_LIMIT;
    }
}

/* In a program that has Python linked into its own file, only the loop can be told apart. */
static bool is_interpreter(uint64_t code) {
    enum python_role role = python_role_of(code);
    return role == ROLE_INTERPRETER || role == ROLE_FOREIGN_CALLS || python_is_loop(code);
}

/* The index of the outermost frame that could run Python's, or the count if that may lie beyond
 * the frames that were walked. -1 if there is none. */
static int find_outermost(const struct script_stack *native) {
    int last = (int)native->count - 1;
    if (native->is_cut || native->is_lost)
        return (int)native->count;

    /* The last frame starts the program, though it is in Python's file. */
    do
        last--;
    while (last >= 0 && !is_interpreter(native->frames[last].code));
    return last;
}

/* How many of the Python frames that are left belong to a frame of the interpreter's. */
static uint32_t count_run_by(const struct python_stack *stack, const struct stack_frame *native) {
    uint32_t left = stack->count - stack->taken, count = 0;
    if (python.layout->calls == CALL_PER_FRAME)
        return left && python_is_loop(native->code) ? 1 : 0;

    while (count < left && stack->frames[stack->taken + count].end < native->end)
        count++;
    return count;
}

static void add_frame(struct script_stack *joined, uint64_t code, uintptr_t end) {
    if (joined->count < SCRIPT_STACK_LIMIT)
        joined->frames[joined->count++] = (struct stack_frame){code, end};
    else
        joined->is_cut = true;
}

static void take(struct script_stack *joined, struct python_stack *stack, uint32_t count,
                 uintptr_t end) {
    for (; count > 0; count--) {
        uint64_t code = stack->frames[stack->taken++].code;
        if (code != HIDDEN)
            add_frame(joined, code, end);
    }
}

OUT_OF_LINE static void merge(struct script_stack *joined, struct python_stack *stack,
                              int outermost) {
    const struct script_stack native = *joined;
    joined->count = 0;
    joined->is_cut = stack->is_cut;

    for (int i = 0; i < (int)native.count; i++) {
        const struct stack_frame *frame = &native.frames[i];
        if (stack->is_cut && stack->taken == stack->count)
            break;

        if (i == outermost)
            take(joined, stack, stack->count - stack->taken, frame->end);
        else if (is_interpreter(frame->code))
            take(joined, stack, count_run_by(stack, frame), frame->end);
        else
            add_frame(joined, frame->code, frame->end);
    }

    /* Python's callers are known even where the native walk ended early, as it does in a JIT
     * or in assembly code. */
    take(joined, stack, stack->count - stack->taken, UINTPTR_MAX);
}

void python_join(struct script_stack *stack, pid_t thread) {
    struct python_stack python_frames;
    python_frames.count = python_frames.taken = 0;
    python_frames.is_cut = false;

    int outermost = find_outermost(stack);
    if (outermost >= 0)
        read_stack(&python_frames, thread);
    if (python_frames.count)
        merge(stack, &python_frames, outermost);

    if (stack->is_cut || !stack->count)
        stack->frames[stack->count++] = (struct stack_frame){JOURNAL_CODE_DEEPER, UINTPTR_MAX};
}

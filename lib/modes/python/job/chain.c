#include "modes/python/job/chain.h"

#include "modes/python/job/interpreter.h"

enum { STATE_LIMIT = 4096, STEP_LIMIT = 1024, PAGE_BYTES = 4096, NEARBY_FRAMES_BYTES = 2048 };

/* From 3.14, the low bits of a frame's reference to its code say who owns it. */
enum { REFERENCE_FLAGS = 3 };

/* From 3.11 a frame's callers mostly lie just below it, so they are fetched with it. */
static void fetch_with_callers(struct reads *reads, uintptr_t frame) {
    size_t below = frame % PAGE_BYTES;
    if (below > NEARBY_FRAMES_BYTES)
        below = NEARBY_FRAMES_BYTES;

    if (python.layout->calls != CALL_PER_FRAME && !reads_has(reads, frame, FRAME_BYTES)) {
        reads_forget(reads);
        reads_expect(reads, frame - below, below + FRAME_BYTES);
        reads_fetch(reads);
    }
}

static bool begin(struct python_chain *chain, struct reads *reads, uintptr_t innermost) {
    const struct python_layout *layout = python.layout;
    *chain = (struct python_chain){.reads = reads, .next = innermost};

    if (innermost && layout->state.has_record) {
        chain->call_record = innermost;
        chain->next = reads_word(reads, innermost + layout->record.frame);
    }
    return chain->next != 0;
}

bool chain_from_state(struct python_chain *chain, struct reads *reads, uintptr_t state) {
    return state && begin(chain, reads, reads_word(reads, state + python.layout->state.frame));
}

static pid_t thread_of(struct reads *reads, const uint8_t *state) {
    uintptr_t thread = word_in(state, python.layout->state.thread);
    if (!python.layout->state.has_pthread)
        return (pid_t)thread;

    pid_t id;
    return reads_copy(reads, thread + python.thread_id_offset, &id, sizeof id) ? id : 0;
}

/* Begins the chain if `*state` is the thread's. Otherwise moves that on to the next state. */
static bool try_state(struct python_chain *chain, struct reads *reads, pid_t thread,
                      uintptr_t *state) {
    uint8_t copy[STATE_BYTES];
    bool is_read = reads_copy(reads, *state, copy, sizeof copy);
    if (is_read && thread_of(reads, copy) == thread &&
        begin(chain, reads, word_in(copy, python.layout->state.frame)))
        return true;

    *state = is_read ? word_in(copy, STATE_NEXT) : 0;
    return false;
}

bool chain_from_thread(struct python_chain *chain, struct reads *reads, pid_t thread) {
    static uintptr_t guesses[256]; /* The state that each thread had last time. */
    uintptr_t *guess = &guesses[(size_t)thread % COUNT_OF(guesses)], state = SHARED_LOAD(*guess);
    if (try_state(chain, reads, thread, &state))
        return true;

    uintptr_t interpreter = (uintptr_t)python.main_interpreter();
    state = interpreter ? reads_word(reads, interpreter + python.layout->first_state) : 0;

    for (int i = 0; state && i < STATE_LIMIT; i++) {
        if (try_state(chain, reads, thread, &state)) {
            SHARED_STORE(*guess, state);
            return true;
        }
    }
    return false;
}

static uintptr_t instruction_of(const uint8_t *frame) {
    const struct python_layout *layout = python.layout;
    if (!layout->frame.index_bytes)
        return word_in(frame, layout->frame.instruction);

    int32_t index = int_in(frame, layout->frame.instruction); /* It is -1 before the first. */
    return index > 0 ? (uintptr_t)index * layout->frame.index_bytes : 0;
}

static struct python_frame frame_in(const uint8_t *copy) {
    uintptr_t reference = word_in(copy, python.layout->frame.code);
    return (struct python_frame){.code_object = reference & ~(uintptr_t)REFERENCE_FLAGS,
                                 .instruction = instruction_of(copy)};
}

bool chain_load_innermost(uintptr_t state, struct python_frame *frame) {
    const struct python_layout *layout = python.layout;
    uintptr_t address = state ? word_in((const uint8_t *)state, layout->state.frame) : 0;
    if (address && layout->state.has_record)
        address = word_in((const uint8_t *)address, layout->record.frame);
    if (!address)
        return false;

    const uint8_t *memory = (const uint8_t *)address;
    *frame = frame_in(memory);
    return layout->calls != CALL_ENDS_AT_MARKER ||
           memory[layout->frame.ends_call] < layout->frame.least_end_value;
}

bool chain_next(struct python_chain *chain, struct python_frame *frame) {
    const struct python_layout *layout = python.layout;
    uintptr_t address = chain->next;
    uint8_t copy[FRAME_BYTES];
    if (!address || chain->steps++ == STEP_LIMIT)
        return false;

    fetch_with_callers(chain->reads, address);
    if (!reads_copy(chain->reads, address, copy, layout->frame.bytes))
        return false;

    chain->next = word_in(copy, layout->frame.caller);
    *frame = frame_in(copy);

    if (layout->calls == CALL_PER_FRAME ||
        copy[layout->frame.ends_call] < layout->frame.least_end_value)
        return true;

    if (layout->calls == CALL_ENDS_AT_MARKER) {
        *frame = (struct python_frame){.call_address = address};
    } else if (chain->call_record) {
        frame->call_address = chain->call_record;
        chain->call_record = reads_word(chain->reads, chain->call_record + layout->record.outer);
    }
    return true;
}

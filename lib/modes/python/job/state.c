#include "modes/python/job/state.h"

#include "base/hash.h"
#include "modes/python/job/chain.h"
#include "modes/python/job/interpreter.h"
#include "os/tasks.h"

/* A frame's variables and its loops' iterators follow its head. Where they end is not known, but
 * what lies beyond stays the same too in a loop that repeats itself. */
enum { FRAMES = 6, VARIABLE_WORDS = 24, OBJECT_HEAD_BYTES = 16, CONTENT_WORDS = 2 };

/* Before 3.11, a frame's head has a stack of blocks. */
enum { OLD_VARIABLES_OFFSET = 352 };

/* An integer's digits and an iterator's place come straight after the object's head. */
static uint64_t hash_object(struct reads *reads, uint64_t hash, uintptr_t object) {
    uint64_t content[CONTENT_WORDS] = {0};
    (void)reads_copy(reads, (object & ~(uintptr_t)7) + OBJECT_HEAD_BYTES, content, sizeof content);

    for (size_t i = 0; i < CONTENT_WORDS; i++)
        hash = hash_combine(hash, content[i]);
    return hash;
}

static uint64_t hash_variables(struct reads *reads, uint64_t hash, uintptr_t frame) {
    const struct python_layout *layout = python.layout;
    size_t offset =
        layout->calls == CALL_PER_FRAME ? OLD_VARIABLES_OFFSET : (layout->frame.bytes + 7u) / 8 * 8;

    uintptr_t variables[VARIABLE_WORDS];
    if (!reads_copy(reads, frame + offset, variables, sizeof variables))
        return hash;

    for (size_t i = 0; i < VARIABLE_WORDS; i++) {
        if (variables[i])
            hash = hash_object(reads, hash, variables[i]);
    }
    return hash;
}

uint64_t python_state(pid_t thread) {
    struct reads reads;
    struct python_chain chain;
    reads_begin(&reads, thread_id());
    if (!python_is_loaded() || !chain_from_thread(&chain, &reads, thread))
        return 0;

    uint64_t hash = 0;
    struct python_frame frame;
    for (int i = 0; i < FRAMES; i++) {
        uintptr_t address = chain.next;
        if (!chain_next(&chain, &frame))
            break;
        if (frame.code_object)
            hash = hash_variables(&reads, hash, address);
    }

    return hash;
}

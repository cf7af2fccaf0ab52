#include "modes/python/job/state.h"

#include "base/hash.h"
#include "modes/python/job/chain.h"
#include "modes/python/job/interpreter.h"
#include "modes/python/job/script_clock.h"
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

/* The values that were added last to a dictionary of Python 3.14 whose keys are strings. */
static uint64_t hash_newest_values(struct reads *reads, uint64_t hash, uintptr_t dictionary) {
    enum { TABLE_OFFSET = 32 };
    struct {
        uint8_t before[9], log2_index_bytes, between[14];
        uint64_t count;
    } head;

    uintptr_t table;
    if (!reads_copy(reads, dictionary + TABLE_OFFSET, &table, sizeof table) ||
        !reads_copy(reads, table, &head, sizeof head) || head.log2_index_bytes > 40)
        return hash;

    struct {
        uintptr_t key, value;
    } entries[VARIABLE_WORDS];
    size_t count = head.count < VARIABLE_WORDS ? head.count : VARIABLE_WORDS;
    uintptr_t all_entries = table + sizeof head + ((uintptr_t)1 << head.log2_index_bytes);
    if (!reads_copy(reads, all_entries + (head.count - count) * sizeof *entries, entries,
                    count * sizeof *entries))
        return hash;

    for (size_t i = 0; i < count; i++)
        hash = hash_object(reads, hash, entries[i].value);
    return hash;
}

static uint64_t hash_globals(struct reads *reads, uint64_t hash, uintptr_t frame) {
    uintptr_t globals;
    if (!reads_copy(reads, frame + python.layout->frame.globals, &globals, sizeof globals))
        return hash;

    /* Up to 3.13, a dictionary counts its changes straight after its head. */
    if (python.layout->minor_version <= 13)
        return hash_object(reads, hash, globals);
    return hash_newest_values(reads, hash, globals);
}

uint64_t python_state(pid_t thread) {
    struct reads reads;
    struct python_chain chain;
    reads_begin(&reads, thread_id());
    if (!python_is_loaded() || !chain_from_thread(&chain, &reads, thread))
        return 0;

    /* What a loop reads from a clock is gone again by the time that it sleeps. */
    uint64_t hash = script_clock_reads();
    struct python_frame frame;
    for (int i = 0; i < FRAMES; i++) {
        uintptr_t address = chain.next;
        if (!chain_next(&chain, &frame))
            break;
        if (frame.code_object)
            hash = hash_globals(&reads, hash_variables(&reads, hash, address), address);
    }

    return hash;
}

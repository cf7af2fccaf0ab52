#include "modes/python/job/state.h"

#include "base/extremes.h"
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

/* The dictionary of globals is left out, since it also counts stores that change no value. */
static uint64_t hash_variables(struct reads *reads, uint64_t hash, uintptr_t frame,
                               uintptr_t globals) {
    const struct python_layout *layout = python.layout;
    size_t offset =
        layout->calls == CALL_PER_FRAME ? OLD_VARIABLES_OFFSET : (layout->frame.bytes + 7u) / 8 * 8;

    uintptr_t variables[VARIABLE_WORDS];
    if (!reads_copy(reads, frame + offset, variables, sizeof variables))
        return hash;

    for (size_t i = 0; i < VARIABLE_WORDS; i++) {
        if (variables[i] && variables[i] != globals)
            hash = hash_object(reads, hash, variables[i]);
    }
    return hash;
}

/* The entries of a dictionary whose keys are strings. Each entry's last word is its value. */
struct entries {
    uintptr_t end;
    size_t count, entry_words;
};

/* A dictionary's table is a head, an index, and then the entries in the order of their making. */
static struct entries find_entries(struct reads *reads, uintptr_t dictionary) {
    enum { TABLE_OFFSET = 32, WORD = sizeof(uint64_t) };
    uintptr_t table;
    uint64_t head[5];
    if (!reads_copy(reads, dictionary + TABLE_OFFSET, &table, sizeof table) ||
        !reads_copy(reads, table, head, sizeof head))
        return (struct entries){0};

    if (python.layout->minor_version >= 11) {
        size_t index_bytes = (size_t)1 << (head[1] >> 8 & 31), count = head[3];
        return (struct entries){table + (4 + 2 * count) * WORD + index_bytes, count, 2};
    }

    size_t slots = head[1], index_bytes = slots <= 0xff ? slots : 2 * slots, count = head[4];
    return (struct entries){table + (5 + 3 * count) * WORD + index_bytes, count, 3};
}

/* A script's own variables come after what it imports, so only the newest are read. */
static uint64_t hash_globals(struct reads *reads, uint64_t hash, uintptr_t globals) {
    uintptr_t words[3 * VARIABLE_WORDS];
    struct entries entries = find_entries(reads, globals);
    size_t count = smaller(entries.count, VARIABLE_WORDS) * entries.entry_words;
    if (!count ||
        !reads_copy(reads, entries.end - count * sizeof *words, words, count * sizeof *words))
        return hash;

    for (size_t i = entries.entry_words - 1; i < count; i += entries.entry_words)
        hash = hash_object(reads, hash, words[i]);
    return hash;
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
        uintptr_t address = chain.next, globals;
        if (!chain_next(&chain, &frame))
            break;
        if (!frame.code_object ||
            !reads_copy(&reads, address + python.layout->frame.globals, &globals, sizeof globals))
            continue;

        hash = hash_variables(&reads, hash, address, globals);
        hash = hash_globals(&reads, hash, globals);
    }

    return hash;
}

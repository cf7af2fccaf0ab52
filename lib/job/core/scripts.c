#include "job/core/scripts.h"

#include "base/hash.h"
#include "job/core/runtime.h"
#include "journal/code.h"
#include "os/pages.h"
#include "profile/packed.h"

enum { FUNCTION_LIMIT = 1 << 14, SLOT_COUNT = 2 * FUNCTION_LIMIT, NAME_ROOM_BYTES = 2 << 20 };

/* Function 0 stands for all that found no room. */
#define OTHER_FUNCTIONS "(other functions)"

struct function {
    const char *name, *file;
    bool noted, noted_last;
};

/* Signal handlers add to this side by side, so nothing in it moves and nothing is removed. */
static struct function_table {
    uint32_t count, name_bytes;
    uint32_t slots[SLOT_COUNT]; /* Functions' numbers, by the hash of their names; or 0. */
    struct function functions[FUNCTION_LIMIT];
    char names[NAME_ROOM_BYTES];
} * table;

static const char *language_name;
const struct script_reader *script_reader;

bool scripts_start(const char *language, const struct script_reader *reader) {
    void *memory = pages_allocate(sizeof *table);
    if (!memory)
        return false;

    table = memory;
    table->functions[table->count++] = (struct function){.name = OTHER_FUNCTIONS, .file = ""};
    language_name = language;
    PUBLISH(script_reader, reader);
    return true;
}

/* Raises `*used` by `amount`, if that keeps it within `limit`, and gives its earlier value. */
static bool reserve(uint32_t *used, uint32_t amount, uint32_t limit, uint32_t *start) {
    *start = SHARED_LOAD(*used);
    while (*start + amount <= limit) {
        if (__atomic_compare_exchange_n(used, start, *start + amount, false, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED))
            return true;
    }

    return false;
}

/* Returns its number, or 0 if there is no room. */
static uint32_t add_function(const char *name, const char *file) {
    uint32_t name_bytes = (uint32_t)strlen(name) + 1, file_bytes = (uint32_t)strlen(file) + 1;
    uint32_t start, number;
    if (!reserve(&table->name_bytes, name_bytes + file_bytes, NAME_ROOM_BYTES, &start) ||
        !reserve(&table->count, 1, FUNCTION_LIMIT, &number))
        return 0;

    struct function *function = &table->functions[number];
    function->name = memcpy(&table->names[start], name, name_bytes);
    function->file = memcpy(&table->names[start + name_bytes], file, file_bytes);
    return number;
}

static uint32_t find_function(const char *name, const char *file) {
    uint64_t hash = hash_string(hash_string(0, name), file) * HASH_MULTIPLIER >> 32;

    /* Half of the slots stay empty, so the search ends. */
    for (uint32_t added = 0;; hash++) {
        uint32_t *slot = &table->slots[hash % SLOT_COUNT], number = ACQUIRE(*slot);
        if (!number) {
            if (!added)
                added = add_function(name, file);
            if (!added || __atomic_compare_exchange_n(slot, &number, added, false, __ATOMIC_ACQ_REL,
                                                      __ATOMIC_ACQUIRE))
                return added;
        }

        const struct function *function = &table->functions[number];
        if (strcmp(function->name, name) == 0 && strcmp(function->file, file) == 0)
            return number;
    }
}

uint64_t scripts_code(const char *function, const char *file, uint32_t line) {
    uint32_t number = find_function(function, file);
    return JOURNAL_SCRIPT_CODE(number, number ? line : 0);
}

/* Packing may turn each byte into three. */
enum { NOTE_BYTES = 4 * (SCRIPT_NAME_BYTES + SCRIPT_FILE_BYTES) };

/* Into a fixed buffer, because the sampler's thread and signal handlers do without malloc. */
static const char *write_note(char room[NOTE_BYTES], uint32_t number) {
    struct text row = {room, 0, NOTE_BYTES, false};
    packed_row(&row, "script");
    packed_integer(&row, number);
    packed_string(&row, table->functions[number].name);
    packed_string(&row, table->functions[number].file);
    packed_string(&row, language_name);
    return text_string(&row);
}

void scripts_note(uint64_t code) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static char room[NOTE_BYTES];
    uint32_t number = JOURNAL_SCRIPT_FUNCTION(code);
    if (__atomic_exchange_n(&table->functions[number].noted, true, __ATOMIC_RELAXED))
        return;

    pthread_mutex_lock(&lock);
    journal_add_note(&runtime.journal, NULL, write_note(room, number));
    pthread_mutex_unlock(&lock);
}

void scripts_note_last(uint64_t code) {
    static char room[NOTE_BYTES];
    uint32_t number = JOURNAL_SCRIPT_FUNCTION(code);
    if (table->functions[number].noted_last)
        return;

    table->functions[number].noted_last = true;
    journal_add_last_note(&runtime.journal, write_note(room, number));
}

void scripts_add_name(struct text *text, uint64_t code) {
    if (!ACQUIRE(script_reader) || JOURNAL_SCRIPT_FUNCTION(code) >= SHARED_LOAD(table->count))
        return;

    const struct function *function = &table->functions[JOURNAL_SCRIPT_FUNCTION(code)];
    code_add_script_module(text, function->name, function->file, language_name);
}

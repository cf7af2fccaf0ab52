/* Python frees code and reuses its addresses, so an address proves nothing. A line is known only
 * while all that it was worked out from still equals a copy. */
#include "modes/python/job/known_lines.h"

#include "base/hash.h"
#include "modes/python/job/chain.h"
#include "modes/python/job/interpreter.h"

enum { SLOT_BITS = 7, COPY_BYTES = 8 << 10 };
enum { NAME, FILE_NAME, LINE_TABLE, SOURCE_COUNT };

/* What decides a frame's function, file and line. */
struct sources {
    uintptr_t code_object, instruction;
    int32_t first_line;
    struct content {
        const uint8_t *start;
        size_t bytes, width; /* The width is that of a character. */
    } contents[SOURCE_COUNT];
};

static struct known_line {
    struct sources sources;
    uint64_t line;
    uint8_t copies[COPY_BYTES]; /* Of the contents, back to back. */
} known_lines[2][1 << SLOT_BITS];

static const uint8_t *pointer_in(const uint8_t *object, size_t offset) {
    return (const uint8_t *)word_in(object, offset);
}

/* A string that keeps its characters elsewhere gives no bytes, and a width of 0. */
static inline struct content string_content(const uint8_t *string) {
    uint8_t flags = string[STRING_FLAGS];
    size_t width = flags & STRING_HOLDS_ITS_CHARACTERS ? string_width(flags) : 0;
    size_t head =
        flags & STRING_IS_ASCII ? python.layout->characters.ascii : python.layout->characters.other;
    return (struct content){string + head, word_in(string, OBJECT_LENGTH) * width, width};
}

/* False if the thread runs no Python code. */
static inline bool find_sources(uintptr_t state, struct sources *sources) {
    const struct python_layout *layout = python.layout;
    struct python_frame frame;
    if (!chain_load_innermost(state, &frame))
        return false;

    const uint8_t *code = (const uint8_t *)frame.code_object;
    if (!code || word_in(code, OBJECT_TYPE) != python.code_type)
        return false;

    const uint8_t *table = pointer_in(code, layout->code.line_table);
    sources->code_object = frame.code_object;
    sources->instruction = frame.instruction;
    sources->first_line = int_in(code, layout->code.first_line);
    sources->contents[NAME] = string_content(pointer_in(code, layout->code.name));
    sources->contents[FILE_NAME] = string_content(pointer_in(code, layout->code.file));
    sources->contents[LINE_TABLE] =
        (struct content){table + BYTES_CONTENT, word_in(table, OBJECT_LENGTH), 1};
    return true;
}

static struct known_line *slot_of(enum frames_permit permit, const struct sources *sources) {
    uint64_t hash = (sources->code_object * 31 + sources->instruction) * HASH_MULTIPLIER;
    return &known_lines[permit == PERMIT_WORKER][hash >> (64 - SLOT_BITS)];
}

void known_lines_add(enum frames_permit permit, uintptr_t state, uint64_t line) {
    struct sources sources;
    if (!find_sources(state, &sources))
        return;

    size_t bytes = 0;
    for (int i = 0; i < SOURCE_COUNT; i++)
        bytes += sources.contents[i].bytes;
    if (bytes > COPY_BYTES)
        return;

    struct known_line *known = slot_of(permit, &sources);
    known->sources = sources;
    known->line = line;

    uint8_t *copy = known->copies;
    for (int i = 0; i < SOURCE_COUNT; i++)
        copy = mempcpy(copy, sources.contents[i].start, sources.contents[i].bytes);
}

uint64_t known_lines_find(enum frames_permit permit, uintptr_t state) {
    struct sources now;
    if (!find_sources(state, &now))
        return 0;

    const struct known_line *known = slot_of(permit, &now);
    const struct sources *then = &known->sources;
    if (now.code_object != then->code_object || now.instruction != then->instruction ||
        now.first_line != then->first_line)
        return 0;

    const uint8_t *copy = known->copies;
    for (int i = 0; i < SOURCE_COUNT; i++) {
        const struct content *content = &now.contents[i];
        if (content->bytes != then->contents[i].bytes ||
            content->width != then->contents[i].width ||
            memcmp(content->start, copy, content->bytes) != 0)
            return 0;
        copy += content->bytes;
    }

    return known->line;
}

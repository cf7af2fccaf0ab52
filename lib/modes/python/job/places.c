#include "modes/python/job/places.h"

#include "base/hash.h"
#include "modes/python/job/interpreter.h"

/* How much of each object is fetched before its length is known. */
enum { USUAL_NAME_BYTES = 112, USUAL_FILE_BYTES = 224, USUAL_TABLE_BYTES = BYTES_CONTENT + 256 };

/* Bounds the time that a wrong pointer can cost. */
enum { TABLE_LIMIT_BYTES = 1 << 20 };

static bool read_code(struct reads *reads, const struct python_frame *frame, uint8_t *code) {
    return reads_copy(reads, frame->code_object, code, python.layout->code.bytes) &&
           word_in(code, OBJECT_TYPE) == python.code_type;
}

void places_fetch_code(struct reads *reads, const struct python_frame *frames, size_t count) {
    const struct python_layout *layout = python.layout;
    reads_forget(reads);

    for (size_t i = 0; i < count; i++) {
        if (frames[i].code_object)
            reads_expect(reads, frames[i].code_object, layout->code.bytes);
    }
    reads_fetch(reads);
}

void places_fetch_names(struct reads *reads, const struct python_frame *frames, size_t count) {
    const struct python_layout *layout = python.layout;
    for (size_t i = 0; i < count; i++) {
        uint8_t code[CODE_BYTES];
        if (!read_code(reads, &frames[i], code))
            continue;

        reads_expect(reads, word_in(code, layout->code.name), USUAL_NAME_BYTES);
        reads_expect(reads, word_in(code, layout->code.file), USUAL_FILE_BYTES);
        reads_expect(reads, word_in(code, layout->code.line_table), USUAL_TABLE_BYTES);
    }
    reads_fetch(reads);
}

uint64_t place_key(struct reads *reads, const struct python_frame *frame) {
    const struct python_layout *layout = python.layout;
    uint8_t code[CODE_BYTES];
    if (!read_code(reads, frame, code))
        return 0;

    uint64_t key = hash_combine(frame->code_object, frame->instruction);
    key = hash_combine(key, word_in(code, layout->code.name));
    key = hash_combine(key, word_in(code, layout->code.file));
    key = hash_combine(key, word_in(code, layout->code.line_table));
    return hash_combine(key, (uint32_t)int_in(code, layout->code.first_line));
}

/* Writes up to four bytes, and returns how many. */
static size_t encode_character(uint32_t character, char *to) {
    /* Python keeps the bytes of a file's name that are not UTF-8 as these characters. */
    enum { FIRST_RAW_BYTE = 0xdc80, LAST_RAW_BYTE = 0xdcff };
    if (character < 0x80 || (character >= FIRST_RAW_BYTE && character <= LAST_RAW_BYTE)) {
        *to = (char)character;
        return 1;
    }

    size_t length = 2 + (character >= 0x800) + (character >= 0x10000);
    for (size_t i = length - 1; i > 0; i--, character >>= 6)
        to[i] = (char)(0x80 | (character & 0x3f));
    to[0] = (char)(0xff00 >> length | character);
    return length;
}

/* Each character takes `width` bytes. `room` counts the final NUL. */
static bool read_wide_characters(struct reads *reads, uintptr_t address, size_t count, size_t width,
                                 char *to, size_t room) {
    enum { PIECE_CHARACTERS = 32, LONGEST_ENCODING = 4 };
    uint8_t piece[PIECE_CHARACTERS * sizeof(uint32_t)];
    size_t length = 0;

    for (size_t i = 0; i < count && length + LONGEST_ENCODING < room; i++) {
        size_t wanted = count - i < PIECE_CHARACTERS ? count - i : PIECE_CHARACTERS;
        if (i % PIECE_CHARACTERS == 0 &&
            !reads_copy(reads, address + i * width, piece, wanted * width))
            return false;

        uint32_t character = 0;
        memcpy(&character, &piece[i % PIECE_CHARACTERS * width], width);
        length += encode_character(character, &to[length]);
    }

    to[length] = '\0';
    return true;
}

static bool read_string(struct reads *reads, uintptr_t address, char *to, size_t room) {
    uint8_t head[STRING_FLAGS + 1];
    if (!reads_copy(reads, address, head, sizeof head) ||
        word_in(head, OBJECT_TYPE) != python.string_type)
        return false;

    uint8_t flags = head[STRING_FLAGS];
    size_t count = word_in(head, OBJECT_LENGTH), width = string_width(flags);
    if (!(flags & STRING_HOLDS_ITS_CHARACTERS) || !width || width > sizeof(uint32_t))
        return false;

    if (!(flags & STRING_IS_ASCII))
        return read_wide_characters(reads, address + python.layout->characters.other, count, width,
                                    to, room);

    if (count >= room)
        count = room - 1;
    to[count] = '\0';
    return reads_copy(reads, address + python.layout->characters.ascii, to, count);
}

/* False if the instruction is not in the code's body. */
static bool find_offset(const struct python_frame *frame, const uint8_t *code, size_t *offset) {
    const struct python_layout *layout = python.layout;
    if (layout->frame.index_bytes) {
        *offset = frame->instruction;
        return true;
    }

    *offset = frame->instruction - (frame->code_object + layout->code.instructions);
    size_t index = *offset / INSTRUCTION_BYTES;
    return index >= (size_t)int_in(code, layout->code.body_start) &&
           index < word_in(code, OBJECT_LENGTH);
}

static bool find_table(struct reads *reads, const uint8_t *code, struct line_table *table) {
    const struct python_layout *layout = python.layout;
    uintptr_t address = word_in(code, layout->code.line_table);
    uint8_t head[OBJECT_LENGTH + sizeof(size_t)];
    if (!reads_copy(reads, address, head, sizeof head) ||
        word_in(head, OBJECT_TYPE) != python.bytes_type)
        return false;

    *table = (struct line_table){.format = layout->line_format,
                                 .address = address + BYTES_CONTENT,
                                 .bytes = word_in(head, OBJECT_LENGTH),
                                 .first_line = int_in(code, layout->code.first_line)};
    return table->bytes <= TABLE_LIMIT_BYTES;
}

bool place_read(struct reads *reads, const struct python_frame *frame, struct python_place *place) {
    const struct python_layout *layout = python.layout;
    uint8_t code[CODE_BYTES];
    struct line_table table;
    size_t offset;
    if (!read_code(reads, frame, code) || !find_offset(frame, code, &offset) ||
        !find_table(reads, code, &table))
        return false;

    place->line = lines_find(reads, &table, offset);
    return read_string(reads, word_in(code, layout->code.name), place->function,
                       sizeof place->function) &&
           read_string(reads, word_in(code, layout->code.file), place->file, sizeof place->file);
}

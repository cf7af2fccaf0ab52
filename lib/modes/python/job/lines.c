#include "modes/python/job/lines.h"

#include "base/compiler.h"

/* Reads the table a piece at a time, since the line is often near its start. */
struct cursor {
    struct reads *reads;
    uintptr_t next_piece, end;
    size_t at, length;
    uint8_t piece[256];
};

static bool read_piece(struct cursor *cursor) {
    size_t length = cursor->end - cursor->next_piece;
    if (length > sizeof cursor->piece)
        length = sizeof cursor->piece;
    if (!length || !reads_copy(cursor->reads, cursor->next_piece, cursor->piece, length))
        return false;

    cursor->next_piece += length;
    cursor->length = length;
    cursor->at = 0;
    return true;
}

static inline bool next_byte(struct cursor *cursor, uint8_t *byte) {
    if (cursor->at == cursor->length && !read_piece(cursor))
        return false;

    *byte = cursor->piece[cursor->at++];
    return true;
}

/* Each of these returns the line's distance from the first line. */

static int64_t search_by_start(struct cursor *cursor, size_t offset) {
    int64_t line = 0;
    uint8_t code_step, line_step;

    for (size_t start = 0; next_byte(cursor, &code_step) && next_byte(cursor, &line_step);) {
        start += code_step;
        if (start > offset)
            break;
        line += (int8_t)line_step;
    }

    return line;
}

static int64_t search_by_length(struct cursor *cursor, size_t offset) {
    enum { NO_LINE = 0x80 };
    int64_t line = 0;
    uint8_t length, line_step;

    for (size_t end = 0; end <= offset; end += length) {
        if (!next_byte(cursor, &length) || !next_byte(cursor, &line_step))
            break;
        if (line_step != NO_LINE)
            line += (int8_t)line_step;
    }

    return line;
}

/* Six bits in each byte, lowest first, and a seventh if more follow. The lowest bit is the sign. */
static int64_t read_signed(struct cursor *cursor) {
    enum { DIGIT_BITS = 6, MORE = 1 << DIGIT_BITS };
    int64_t bits = 0;
    uint8_t byte = MORE;

    for (int shift = 0; shift < 32 && byte & MORE && next_byte(cursor, &byte); shift += DIGIT_BITS)
        bits |= (int64_t)(byte % MORE) << shift;
    return bits & 1 ? -(bits >> 1) : bits >> 1;
}

/* Only an entry's first byte has its top bit set. The next four bits are its kind, and the last
 * three say how many instructions it covers, less one. */
static int64_t search_with_columns(struct cursor *cursor, size_t offset) {
    enum { STARTS_ENTRY = 0x80, NEXT_LINE = 11, SECOND_NEXT_LINE, FAR_LINE, FAR_LINE_AND_COLUMNS };
    int64_t line = 0;
    uint8_t byte;

    for (size_t end = 0; end <= offset && next_byte(cursor, &byte);) {
        if (!(byte & STARTS_ENTRY))
            continue;

        unsigned kind = byte >> 3 & 15;
        if (kind == NEXT_LINE)
            line += 1;
        else if (kind == SECOND_NEXT_LINE)
            line += 2;
        else if (kind == FAR_LINE || kind == FAR_LINE_AND_COLUMNS)
            line += read_signed(cursor);

        end += (size_t)(byte % 8 + 1) * INSTRUCTION_BYTES;
    }

    return line;
}

static uint32_t search(struct reads *reads, const struct line_table *table, size_t offset) {
    struct cursor cursor = {
        .reads = reads, .next_piece = table->address, .end = table->address + table->bytes};
    int64_t line = table->first_line;

    if (table->format == LINES_BY_START)
        line += search_by_start(&cursor, offset);
    else if (table->format == LINES_BY_LENGTH)
        line += search_by_length(&cursor, offset);
    else
        line += search_with_columns(&cursor, offset);

    return line > 0 && line <= INT32_MAX ? (uint32_t)line : 0;
}

/* A script may call MPI in a loop, hundreds of lines down. Comparing the table with a copy takes
 * far less time than searching it, and still notices another table at the same address. */
static uint32_t search_with_memory(struct reads *reads, const struct line_table *table,
                                   size_t offset) {
    static struct known_table {
        size_t bytes;
        int32_t first_line;
        struct known_line {
            uint32_t offset, line; /* The line is 0 if the place is free. */
        } lines[61];
        uint8_t copy[16 << 10];
    } tables[13];

    struct known_table *known = &tables[table->address % COUNT_OF(tables)];
    const void *content = (const void *)table->address;
    if (table->bytes > sizeof known->copy)
        return search(reads, table, offset);

    if (known->bytes != table->bytes || known->first_line != table->first_line ||
        memcmp(known->copy, content, table->bytes) != 0) {
        known->bytes = table->bytes;
        known->first_line = table->first_line;
        memcpy(known->copy, content, table->bytes);
        memset(known->lines, 0, sizeof known->lines);
    }

    struct known_line *place = &known->lines[offset % COUNT_OF(known->lines)];
    if (!place->line || place->offset != offset)
        *place = (struct known_line){(uint32_t)offset, search(reads, table, offset)};
    return place->line;
}

uint32_t lines_find(struct reads *reads, const struct line_table *table, size_t offset) {
    static bool memory_is_in_use;
    if (reads->own_thread || __atomic_test_and_set(&memory_is_in_use, __ATOMIC_ACQUIRE))
        return search(reads, table, offset);

    uint32_t line = search_with_memory(reads, table, offset);
    __atomic_clear(&memory_is_in_use, __ATOMIC_RELEASE);
    return line;
}

/* Finds an instruction's line in a code object's table of lines. */
#pragma once

#include "modes/python/job/reads.h"

enum { INSTRUCTION_BYTES = 2 };

enum line_format {
    LINES_BY_START,  /* Pairs of bytes: the distance to the next line's code, and to that line. */
    LINES_BY_LENGTH, /* Pairs of bytes: the length of some code, and the distance to its line. */
    LINES_WITH_COLUMNS, /* Entries of several kinds and lengths. */
};

struct line_table {
    enum line_format format;
    uintptr_t address;
    size_t bytes;
    int32_t first_line;
};

/* `offset` is in bytes from the first instruction. One that has no line, such as the clean-up after
 * an exception, gets that of the code before it. Any bytes at all give some line. */
uint32_t lines_find(struct reads *reads, const struct line_table *table, size_t offset);

/* Lays out text in columns. A column whose cells are all empty is left out. A table that other
 * formats have too is described as a sheet: see sheet.h. */
#pragma once

#include "base/array.h"
#include "base/text.h"

enum table_align {
    TABLE_RIGHT,
    TABLE_LEFT,
    TABLE_NAMES,   /* Left, and shortened in the middle to fit. */
    TABLE_PHRASES, /* Left, and shortened at the end. */
};

struct table_column {
    enum table_align align;
    size_t width;
    unsigned spare; /* See table_spare_column. */
};

/* Start from {0} and any settings; add every column, then the cells row by row. */
struct table {
    size_t width;      /* Names are shortened to fit the table in this, */
    size_t name_width; /* or else to this. With neither they stay whole. */
    bool caliper;      /* Caliper's look: headings to the left, and a space after every cell. */
    bool headless;     /* The headings are not printed. */
    bool bold;         /* Escape codes make the headings bold. */

    ARRAY(struct table_column) columns;
    ARRAY(size_t) starts; /* Of each cell in `cells`, headings included. */
    struct text cells;
};

/* These begin a heading or a cell, and return the text to add printable characters to. */
struct text *table_column(struct table *table, enum table_align align, const char *heading);
/* A column that goes if the table is too wide; those with the highest `spare` go first. */
struct text *table_spare_column(struct table *table, enum table_align align, const char *heading,
                                unsigned spare);
struct text *table_cell(struct table *table);
/* Adds the table's lines to `text`, and frees it. One without rows adds nothing. */
void table_finish(struct table *table, struct text *text);

/* Adds a printable string, with `mark` in place of its middle if it is wider than `width`. */
void table_add_shortened(struct text *text, const char *string, size_t width, const char *mark);
void table_add_spaces(struct text *text, size_t count);

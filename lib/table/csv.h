/* A CSV file that joins the rows of several tables, matching their columns by heading. */
#pragma once

#include "base/arena.h"
#include "base/array.h"
#include "base/hash.h"
#include "base/text.h"

#include <stdio.h>

struct csv_column {
    const char *heading;
    bool quoted;
    struct text field; /* Of the row in hand. */
};

struct csv_held_row {
    size_t end; /* In `held`. */
    uint32_t columns;
};

/* Start from {0} and any settings. */
struct csv {
    /* If set, rows are written there at once, and there can be only one table. Otherwise they are
     * held, since a later table may add columns. */
    FILE *stream;
    struct text prefix; /* Fields that begin each row from now on, with no comma after them. */

    ARRAY(struct csv_column) columns;
    struct map by_heading;
    struct arena strings;
    ARRAY(uint32_t) places; /* In `columns`, of each column of the table in hand. */
    uint32_t next_place;
    struct text held;
    ARRAY(struct csv_held_row) held_rows;
    struct text lost; /* Takes fields once memory has run out, which its `failed` records. */
};

/* For each table: begin it, add its columns, then for each row add every field and end the row. */
void csv_begin_table(struct csv *csv);
void csv_add_column(struct csv *csv, const char *heading, bool quoted);
/* The text to add the next field to: a number, or the result of csv_add_quoted. */
struct text *csv_field(struct csv *csv);
void csv_end_row(struct csv *csv);

/* Writes the line of headings, after those of the prefix, and then the rows that were held. */
void csv_write(struct csv *csv, FILE *out, const char *prefix_headings);
/* False if memory ran out at any time. */
bool csv_free(struct csv *csv) MUST_CHECK;

/* Adds a string in quotes, in a form that no spreadsheet takes for a formula. */
void csv_add_quoted(struct text *text, const char *string);

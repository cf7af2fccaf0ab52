#include "table/csv.h"

#include <stdlib.h>
#include <string.h>

void csv_add_quoted(struct text *text, const char *string) {
    /* Spreadsheets run a cell that starts like a formula, unless an apostrophe comes first. */
    text_add(text, *string && strchr("=+-@\t\r", *string) ? "\"'" : "\"");

    for (const char *quote; (quote = strchr(string, '"')); string = quote + 1) {
        text_add_bytes(text, string, (size_t)(quote + 1 - string));
        text_add_char(text, '"');
    }

    text_add(text, string);
    text_add_char(text, '"');
}

void csv_begin_table(struct csv *csv) { csv->places.count = 0; }

static uint32_t find_column(const struct csv *csv, const char *heading) {
    uint64_t hash = hash_string(0, heading);
    for (uint32_t cursor = 0, i; (i = map_next(&csv->by_heading, hash, &cursor)) != MAP_NONE;) {
        if (strcmp(csv->columns.items[i].heading, heading) == 0)
            return i;
    }

    return MAP_NONE;
}

static uint32_t append_column(struct csv *csv, const char *heading, bool quoted) {
    const char *copy = arena_copy(&csv->strings, heading);
    struct csv_column *column = copy ? ARRAY_ADD(csv->columns) : NULL;
    if (!column)
        return MAP_NONE;

    *column = (struct csv_column){.heading = copy, .quoted = quoted};
    uint32_t place = csv->columns.count - 1;
    return map_add(&csv->by_heading, hash_string(0, heading), place) ? place : MAP_NONE;
}

void csv_add_column(struct csv *csv, const char *heading, bool quoted) {
    uint32_t place = csv->stream ? MAP_NONE : find_column(csv, heading);
    if (place == MAP_NONE)
        place = append_column(csv, heading, quoted);

    uint32_t *slot = ARRAY_ADD(csv->places);
    if (slot && place != MAP_NONE)
        *slot = place;
    else
        csv->lost.failed = true;
}

struct text *csv_field(struct csv *csv) {
    if (csv->lost.failed)
        return &csv->lost;
    return &csv->columns.items[csv->places.items[csv->next_place++]].field;
}

void csv_end_row(struct csv *csv) {
    csv->next_place = 0;
    text_add(&csv->held, text_string(&csv->prefix));
    for (uint32_t i = 0; i < csv->columns.count; i++) {
        struct text *field = &csv->columns.items[i].field;
        text_add_char(&csv->held, ',');
        text_add_bytes(&csv->held, text_string(field), field->length);
        text_truncate(field, 0);
    }

    if (csv->stream) {
        text_add_char(&csv->held, '\n');
        fwrite(text_string(&csv->held), 1, csv->held.length, csv->stream);
        text_truncate(&csv->held, 0);
        return;
    }

    struct csv_held_row *row = ARRAY_ADD(csv->held_rows);
    if (row)
        *row = (struct csv_held_row){csv->held.length, csv->columns.count};
    else
        csv->lost.failed = true;
}

static void write_headings(struct csv *csv, FILE *out, const char *prefix_headings) {
    struct text line = {0};
    text_add(&line, prefix_headings);
    for (uint32_t i = 0; i < csv->columns.count; i++) {
        const struct csv_column *column = &csv->columns.items[i];
        text_add_char(&line, ',');
        if (column->quoted)
            csv_add_quoted(&line, column->heading);
        else
            text_add(&line, column->heading);
    }

    fprintf(out, "%s\n", text_string(&line));
    csv->lost.failed |= line.failed;
    text_free(&line);
}

void csv_write(struct csv *csv, FILE *out, const char *prefix_headings) {
    write_headings(csv, out, prefix_headings);

    size_t start = 0;
    for (uint32_t i = 0; i < csv->held_rows.count; i++) {
        struct csv_held_row row = csv->held_rows.items[i];
        fwrite(text_string(&csv->held) + start, 1, row.end - start, out);
        start = row.end;

        /* Columns that later tables added. */
        for (uint32_t column = row.columns; column < csv->columns.count; column++)
            fputc(',', out);
        fputc('\n', out);
    }
}

bool csv_free(struct csv *csv) {
    bool failed = csv->lost.failed || csv->prefix.failed || csv->held.failed;
    for (uint32_t i = 0; i < csv->columns.count; i++) {
        failed |= csv->columns.items[i].field.failed;
        text_free(&csv->columns.items[i].field);
    }

    text_free(&csv->prefix);
    text_free(&csv->held);
    free(csv->columns.items);
    free(csv->places.items);
    free(csv->held_rows.items);
    map_free(&csv->by_heading);
    arena_free(&csv->strings);
    return !failed;
}

#include "table/table.h"

#include "base/extremes.h"

#include <stdlib.h>
#include <string.h>

enum {
    GAP = 2,
    NARROWEST_NAMES = 12,
    ROOMY_NAMES = 36, /* Spare columns go before names are cut shorter than this. */
    ROOMY_PHRASES = 64,
    WIDEST_PADDING = 80, /* One huge name must not widen every row. */
};

struct text *table_cell(struct table *table) {
    text_add_char(&table->cells, '\0');
    size_t *start = ARRAY_ADD(table->starts);
    if (start)
        *start = table->cells.length;
    else
        table->cells.failed = true;

    return &table->cells;
}

struct text *table_column(struct table *table, enum table_align align, const char *heading) {
    struct table_column *column = ARRAY_ADD(table->columns);
    if (column)
        column->align = align;
    else
        table->cells.failed = true;

    text_add_printable(table_cell(table), heading);
    return &table->cells;
}

struct text *table_spare_column(struct table *table, enum table_align align, const char *heading,
                                unsigned spare) {
    struct text *text = table_column(table, align, heading);
    if (!text->failed)
        table->columns.items[table->columns.count - 1].spare = spare;
    return text;
}

void table_add_spaces(struct text *text, size_t count) {
    while (count--)
        text_add_char(text, ' ');
}

static bool continues_character(char byte) { return ((unsigned char)byte & 0xc0) == 0x80; }

/* Bytes at the start of `string` that fill at most `width` columns. */
static size_t bytes_within(const char *string, size_t width) {
    size_t bytes = 0;
    while (string[bytes]) {
        char character[5] = {string[bytes]};
        size_t length = 1;
        for (; length < 4 && continues_character(string[bytes + length]); length++)
            character[length] = string[bytes + length];

        size_t columns = text_width(character);
        if (columns > width)
            break;

        width -= columns;
        bytes += length;
    }

    return bytes;
}

void table_add_shortened(struct text *text, const char *string, size_t width, const char *mark) {
    size_t whole = text_width(string);
    if (whole <= width) {
        text_add(text, string);
        return;
    }

    size_t room = width > strlen(mark) ? width - strlen(mark) : 0;
    size_t indent = strspn(string, " ");
    size_t tail_width = room > indent ? (room - indent) / 2 : room / 2;
    const char *tail = string + bytes_within(string, whole - tail_width);
    if (text_width(tail) > tail_width) /* A wide character lay across the cut. */
        tail += bytes_within(tail, 2);

    text_add_bytes(text, string, bytes_within(string, room - tail_width));
    text_add(text, mark);
    text_add(text, tail);
}

/* A word that would be cut goes whole, unless it is most of what fits. */
static void add_without_end(struct text *text, const char *string, size_t width) {
    static const char mark[] = " ...";
    if (text_width(string) <= width || width <= strlen(mark)) {
        text_add(text, string);
        return;
    }

    size_t bytes = bytes_within(string, width - strlen(mark));
    const char *space = memrchr(string, ' ', bytes + 1);
    bool ends_at_word = space && (size_t)(space - string) >= bytes / 3;

    text_add_bytes(text, string, ends_at_word ? (size_t)(space - string) : bytes);
    text_add(text, ends_at_word ? mark : mark + 1);
}

static bool can_shorten(const struct table_column *column) {
    return column->align == TABLE_NAMES || column->align == TABLE_PHRASES;
}

static const char *cell_at(const struct table *table, size_t index) {
    return table->cells.bytes + table->starts.items[index];
}

/* `total` is the width of all columns. Returns that of those that stay. */
static size_t drop_spare_columns(struct table *table, size_t total) {
    struct table_column *columns = table->columns.items;
    size_t slack = 0;
    for (size_t i = 0; i < table->columns.count; i++) {
        size_t roomy = columns[i].align == TABLE_PHRASES ? ROOMY_PHRASES : ROOMY_NAMES;
        if (can_shorten(&columns[i]))
            slack = larger(columns[i].width, roomy) - roomy;
    }

    while (table->width && total > table->width + slack) {
        struct table_column *next_to_go = NULL;
        for (size_t i = 0; i < table->columns.count; i++) {
            if (columns[i].width && columns[i].spare >= (next_to_go ? next_to_go->spare : 1))
                next_to_go = &columns[i];
        }

        if (!next_to_go)
            break;

        total -= next_to_go->width + GAP;
        next_to_go->width = 0;
    }

    return total;
}

static void measure(struct table *table) {
    struct table_column *columns = table->columns.items;
    size_t count = table->columns.count, total = 0;
    for (size_t i = count; i < table->starts.count; i++)
        columns[i % count].width = larger(columns[i % count].width, text_width(cell_at(table, i)));

    for (size_t i = 0; i < count; i++) {
        if (columns[i].width) {
            columns[i].width = larger(columns[i].width, text_width(cell_at(table, i)));
            total += columns[i].width + (total ? GAP : 0);
        }
    }

    total = drop_spare_columns(table, total);
    for (size_t i = 0; i < count; i++) {
        size_t others = total - columns[i].width, limit = WIDEST_PADDING;
        if (can_shorten(&columns[i]) && table->width)
            limit = larger(table->width, others + NARROWEST_NAMES) - others;
        else if (can_shorten(&columns[i]) && table->name_width)
            limit = larger(table->name_width, text_width(cell_at(table, i)));
        if (columns[i].width > limit)
            columns[i].width = limit;
    }
}

static void add_row(const struct table *table, size_t row, struct text *text) {
    const char *mark = table->caliper ? "~~" : "...";
    size_t gap = table->caliper ? 1 : GAP;
    size_t pending_spaces = 0; /* They wait for the next cell, so that no line ends in them. */
    struct text shown = {0};

    for (size_t i = 0; i < table->columns.count; i++) {
        const struct table_column *column = &table->columns.items[i];
        const char *cell = cell_at(table, row * table->columns.count + i);
        if (!column->width)
            continue;

        bool fitted = can_shorten(column) && (table->width || table->name_width);
        text_truncate(&shown, 0);
        if (fitted && column->align == TABLE_PHRASES)
            add_without_end(&shown, cell, column->width);
        else
            table_add_shortened(&shown, cell, fitted ? column->width : SIZE_MAX, mark);

        size_t width = text_width(text_string(&shown));
        size_t padding = larger(column->width, width) - width;
        bool left = column->align != TABLE_RIGHT || (table->caliper && row == 0);
        if (!left)
            pending_spaces += padding;

        if (shown.length) {
            table_add_spaces(text, pending_spaces);
            text_add(text, text_string(&shown));
            pending_spaces = 0;
        }

        pending_spaces += left ? padding + gap : gap;
    }

    if (table->caliper && !table->headless)
        table_add_spaces(text, pending_spaces);

    text->failed |= shown.failed;
    text_free(&shown);
}

void table_finish(struct table *table, struct text *text) {
    text->failed |= table->cells.failed;
    if (!text->failed && table->starts.count > table->columns.count) {
        measure(table);
        for (size_t row = table->headless; row < table->starts.count / table->columns.count;
             row++) {
            bool bold = table->bold && row == 0;
            text_add(text, bold ? "\033[1m" : "");
            add_row(table, row, text);
            text_add(text, bold ? "\033[0m\n" : "\n");
        }
    }

    free(table->columns.items);
    free(table->starts.items);
    text_free(&table->cells);
    *table = (struct table){0};
}

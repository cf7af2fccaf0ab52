#include "table/sheet.h"

#include <math.h>
#include <stdlib.h>

bool sheet_is_for_people(const struct sheet *sheet) {
    return sheet->writer->format & (SHEET_TEXT | SHEET_PAGE);
}

static bool sheet_shows(const struct sheet *sheet, const struct sheet_column *column) {
    if (column->left_out_of & sheet->writer->format)
        return false;
    return sheet_is_for_people(sheet) ? column->heading != NULL : column->key != NULL;
}

void sheet_add_column(struct sheet *sheet, struct sheet_column column) {
    struct sheet_column *added = ARRAY_ADD(sheet->columns);
    if (added)
        *added = column;
    else
        sheet->failed = true;
}

void sheet_add_columns(struct sheet *sheet, const struct sheet_column *columns, size_t count) {
    for (size_t i = 0; i < count; i++)
        sheet_add_column(sheet, columns[i]);
}

const char *sheet_string(struct sheet *sheet, const char *format, ...) {
    struct text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&text, format, arguments);
    va_end(arguments);

    const char *copy = arena_copy(&sheet->strings, text_string(&text));
    sheet->failed |= !copy || text.failed;
    text_free(&text);
    return copy ? copy : "";
}

static void run_step(struct sheet *sheet, void (*step)(struct sheet *)) {
    if (step)
        step(sheet);
}

void sheet_begin(struct sheet *sheet, struct sheet_look look) {
    if (sheet->failed)
        return;

    sheet->look = look;
    sheet->begun = true;
    run_step(sheet, sheet->writer->begin);

    for (uint32_t i = 0; sheet->writer->column && i < sheet->columns.count; i++) {
        if (sheet_shows(sheet, &sheet->columns.items[i]))
            sheet->writer->column(sheet, &sheet->columns.items[i]);
    }

    run_step(sheet, sheet->writer->begin_rows);
}

bool sheet_add_row(struct sheet *sheet) {
    bool is_full =
        sheet->is_short && sheet->look.short_rows && sheet->rows == sheet->look.short_rows;
    if (!sheet->begun || is_full) {
        sheet->left_out++;
        return false;
    }

    if (sheet->rows)
        run_step(sheet, sheet->writer->end_row);

    sheet->rows++;
    sheet->next_column = 0;
    run_step(sheet, sheet->writer->begin_row);
    return true;
}

bool sheet_finish(struct sheet *sheet) {
    if (sheet->rows)
        run_step(sheet, sheet->writer->end_row);
    if (sheet->begun)
        run_step(sheet, sheet->writer->end);

    free(sheet->columns.items);
    arena_free(&sheet->strings);
    return !sheet->failed;
}

/* Returns whether this format has the cell's column. */
static bool add_cell(struct sheet *sheet, const struct sheet_cell *cell) {
    const struct sheet_column *column = &sheet->columns.items[sheet->next_column++];
    if (!sheet_shows(sheet, column))
        return false;

    sheet->writer->cell(sheet, column, cell);
    return true;
}

void sheet_add_number(struct sheet *sheet, profile_number number) {
    add_cell(sheet, &(struct sheet_cell){.number = number});
}

void sheet_add_text(struct sheet *sheet, const char *text) {
    add_cell(sheet, &(struct sheet_cell){.number = NAN, .text = text});
}

void sheet_take_text(struct sheet *sheet, struct text *text) {
    sheet_add_text(sheet, text->length ? text_string(text) : NULL);
    sheet->failed |= text->failed;
    text_free(text);
}

void sheet_add_estimate(struct sheet *sheet, profile_number number, bool is_estimate) {
    add_cell(sheet, &(struct sheet_cell){.number = number, .is_estimate = is_estimate});
}

void sheet_add_bar(struct sheet *sheet, double share, bool is_mpi) {
    add_cell(sheet, &(struct sheet_cell){.number = share, .is_mpi = is_mpi});
}

void sheet_add_times(struct sheet *sheet, struct spread times) {
    add_cell(sheet, &(struct sheet_cell){.times = &times});
}

void sheet_add_path(struct sheet *sheet, const struct profile *profile, uint32_t top,
                    uint32_t node) {
    const struct profile_node *nodes = profile->nodes.items;
    struct path_names path;
    path_find_names(&path, profile, node);

    /* A shortened path has lost the top's names already. */
    uint32_t skipped = path_is_shortened(&nodes[node]) ? 0 : nodes[top].depth;
    uint32_t level = nodes[node].depth - nodes[top].depth;
    if (!sheet->look.top_name)
        level--;

    add_cell(sheet, &(struct sheet_cell){.names = path.names + skipped,
                                         .name_count = path.count - skipped,
                                         .level = level});
}

void sheet_add_ranks(struct sheet *sheet, const struct rank_set *ranks) {
    add_cell(sheet, &(struct sheet_cell){.ranks = ranks});
}

struct json_stream *sheet_add_nested(struct sheet *sheet, const char *flat) {
    bool shown = add_cell(sheet, &(struct sheet_cell){.number = NAN, .text = flat});
    return shown && sheet->writer->format == SHEET_JSON ? sheet->output : NULL;
}

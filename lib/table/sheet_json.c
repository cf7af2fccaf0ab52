/* Writes a sheet as JSON: an array with an object for each row. */
#include "table/sheet_writers.h"

#include "table/units.h"

#include <math.h>

static void begin(struct sheet *sheet) { json_stream_open_line(sheet->output, sheet->name, '['); }

static void begin_row(struct sheet *sheet) { json_stream_open_line(sheet->output, NULL, '{'); }

static bool has_value(const struct sheet_column *column, const struct sheet_cell *cell) {
    if (column->type == CELL_NESTED) /* Whoever fills the sheet writes these. */
        return false;
    if (cell->times)
        return cell->times->ranks > 0;
    return cell->text || cell->names || cell->ranks || isfinite((double)cell->number);
}

static void write_cell(struct sheet *sheet, const struct sheet_column *column,
                       const struct sheet_cell *cell) {
    struct json_stream *json = sheet->output;
    if (!has_value(column, cell))
        return;

    const char *key = column->key;
    if (column->foreign_key) {
        json_stream_key(json, key);
        key = NULL;
    }

    if (cell->text)
        json_stream_string(json, key, cell->text);
    else if (cell->times)
        json_stream_times(json, key, *cell->times);
    else if (cell->names)
        json_stream_strings(json, key, cell->names, cell->name_count);
    else if (cell->ranks)
        json_stream_ranks(json, key, cell->ranks);
    else if (column->type == CELL_TIME)
        json_stream_number(json, key, cell->number / UNITS_SECOND);
    else
        json_stream_number(json, key, cell->number);
}

static void end_row(struct sheet *sheet) { json_stream_close(sheet->output, '}'); }

static void end(struct sheet *sheet) { json_stream_close(sheet->output, ']'); }

struct sheet sheet_for_json(struct json_stream *json, const char *key) {
    static const struct sheet_writer writer = {.format = SHEET_JSON,
                                               .begin = begin,
                                               .begin_row = begin_row,
                                               .cell = write_cell,
                                               .end_row = end_row,
                                               .end = end};
    return (struct sheet){.writer = &writer, .output = json, .name = key};
}

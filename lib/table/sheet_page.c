/* Writes a sheet for the HTML page: its columns, then each row as an array of cells. */
#include "table/sheet_writers.h"

#include "table/units.h"

#include <math.h>

enum { SHOWN_RANGES = 20 };

/* The keys of CELL_COLUMNS in share/page/sheets.js. */
static const char *const type_names[] = {
    [CELL_NUMBER] = "number",   [CELL_BYTES] = "bytes", [CELL_TIME] = "time",
    [CELL_SHARE] = "share",     [CELL_RATIO] = "ratio", [CELL_ID] = "id",
    [CELL_NAME] = "text",       [CELL_PHRASE] = "text", [CELL_TEXT] = "text",
    [CELL_RIGHT_TEXT] = "text", [CELL_BAR] = "bar",     [CELL_TIMES] = "times",
    [CELL_PATH] = "path",       [CELL_RANKS] = "text",  [CELL_NESTED] = "text",
};

static void begin(struct sheet *sheet) {
    struct json_stream *json = sheet->output;
    json_stream_open_line(json, NULL, '{');
    json_stream_string(json, "id", sheet->name);
    json_stream_string(json, "title", sheet->look.title);
    if (sheet->look.hint)
        json_stream_string(json, "hint", sheet->look.hint);

    json_stream_count(json, "ranks", sheet->look.ranks);
    json_stream_open(json, "columns", '[');
}

static void write_column(struct sheet *sheet, const struct sheet_column *column) {
    struct json_stream *json = sheet->output;
    json_stream_open(json, NULL, '{');
    json_stream_string(json, "heading", column->heading);
    json_stream_string(json, "type", type_names[column->type]);
    if (column->unit)
        json_stream_string(json, "unit", column->unit);
    json_stream_close(json, '}');
}

static void begin_rows(struct sheet *sheet) {
    json_stream_close(sheet->output, ']');
    json_stream_open(sheet->output, "rows", '[');
}

static void begin_row(struct sheet *sheet) { json_stream_open_line(sheet->output, NULL, '['); }

static void write_ranks(struct sheet *sheet, const struct rank_set *ranks) {
    struct text list = {0};
    units_add_ranks(&list, ranks, SHOWN_RANGES);
    json_stream_string(sheet->output, NULL, text_string(&list));

    sheet->failed |= list.failed;
    text_free(&list);
}

static void write_bar(struct json_stream *json, const struct sheet_cell *cell) {
    json_stream_open(json, NULL, '{');
    json_stream_number(json, "share", cell->number);
    json_stream_string(json, "colour", cell->is_mpi ? "mpi" : "work");
    json_stream_close(json, '}');
}

static void write_cell(struct sheet *sheet, const struct sheet_column *column,
                       const struct sheet_cell *cell) {
    struct json_stream *json = sheet->output;
    if (cell->text)
        json_stream_string(json, NULL, cell->text);
    else if (cell->names && cell->name_count)
        json_stream_strings(json, NULL, cell->names, cell->name_count);
    else if (cell->names)
        json_stream_strings(json, NULL, &sheet->look.top_name, 1);
    else if (cell->ranks)
        write_ranks(sheet, cell->ranks);
    else if (cell->times && cell->times->ranks)
        json_stream_times(json, NULL, *cell->times);
    else if (cell->times || !isfinite((double)cell->number))
        json_stream_null(json, NULL);
    else if (column->type == CELL_BAR)
        write_bar(json, cell);
    else if (column->type == CELL_TIME)
        json_stream_number(json, NULL, cell->number / UNITS_SECOND);
    else
        json_stream_number(json, NULL, cell->number);
}

static void end_row(struct sheet *sheet) { json_stream_close(sheet->output, ']'); }

static void end(struct sheet *sheet) {
    json_stream_close(sheet->output, ']');
    json_stream_close(sheet->output, '}');
}

struct sheet sheet_for_page(struct json_stream *json, const char *id) {
    static const struct sheet_writer writer = {.format = SHEET_PAGE,
                                               .begin = begin,
                                               .column = write_column,
                                               .begin_rows = begin_rows,
                                               .begin_row = begin_row,
                                               .cell = write_cell,
                                               .end_row = end_row,
                                               .end = end};
    return (struct sheet){.writer = &writer, .output = json, .name = id};
}

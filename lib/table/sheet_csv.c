/* Writes a sheet as CSV. */
#include "table/sheet_writers.h"

#include "table/units.h"

static void begin(struct sheet *sheet) { csv_begin_table(sheet->output); }

static void add_column(struct sheet *sheet, const struct sheet_column *column) {
    static const char *const parts_of_times[] = {"min", "avg", "max", "max_rank"};
    if (column->type != CELL_TIMES) {
        csv_add_column(sheet->output, column->key, column->foreign_key);
        return;
    }

    for (size_t i = 0; i < COUNT_OF(parts_of_times); i++)
        csv_add_column(sheet->output, sheet_string(sheet, "%s_%s", column->key, parts_of_times[i]),
                       column->foreign_key);
}

static void add_times(struct csv *csv, const struct spread *times) {
    units_add_exact(csv_field(csv), times->min / UNITS_SECOND);
    units_add_exact(csv_field(csv), times->avg / UNITS_SECOND);
    units_add_exact(csv_field(csv), times->max / UNITS_SECOND);

    struct text *slowest = csv_field(csv);
    if (times->max_rank != PROFILE_NONE)
        text_add_u64(slowest, times->max_rank);
}

/* Names are joined by '/', so that and the backslash are escaped inside a name. */
static void join_names(struct text *joined, const struct sheet_cell *cell) {
    for (uint32_t i = 0; i < cell->name_count; i++) {
        text_add(joined, i ? "/" : "");
        for (const char *at = cell->names[i]; *at; at++) {
            if (*at == '/' || *at == '\\')
                text_add_char(joined, '\\');
            text_add_char(joined, *at);
        }
    }
}

static void add_list(struct sheet *sheet, const struct sheet_cell *cell) {
    struct text list = {0};
    if (cell->ranks)
        units_add_ranks(&list, cell->ranks, 0);
    else
        join_names(&list, cell);

    csv_add_quoted(csv_field(sheet->output), text_string(&list));
    sheet->failed |= list.failed;
    text_free(&list);
}

static void add_cell(struct sheet *sheet, const struct sheet_column *column,
                     const struct sheet_cell *cell) {
    struct csv *csv = sheet->output;
    if (cell->text)
        csv_add_quoted(csv_field(csv), cell->text);
    else if (cell->times)
        add_times(csv, cell->times);
    else if (cell->names || cell->ranks)
        add_list(sheet, cell);
    else if (column->type == CELL_TIME)
        units_add_exact(csv_field(csv), cell->number / UNITS_SECOND);
    else
        units_add_exact(csv_field(csv), cell->number);
}

static void end_row(struct sheet *sheet) { csv_end_row(sheet->output); }

struct sheet sheet_for_csv(struct csv *csv) {
    static const struct sheet_writer writer = {.format = SHEET_CSV,
                                               .begin = begin,
                                               .column = add_column,
                                               .cell = add_cell,
                                               .end_row = end_row};
    return (struct sheet){.writer = &writer, .output = csv};
}

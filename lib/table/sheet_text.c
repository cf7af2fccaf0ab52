/* Writes a sheet as text in columns. */
#include "table/sheet_writers.h"

#include "table/glyphs.h"
#include "table/units.h"

#include <math.h>

enum { DEEPEST_INDENT = 12, SHORT_RANGES = 4 };
enum { DROP_ORDER_OF_SLOWEST = 1, DROP_ORDER_OF_MIN = 5, DROP_ORDER_OF_BAR = 7 };

static enum table_align alignment(enum cell_type type) {
    switch (type) {
    case CELL_NAME:
    case CELL_PATH:
        return TABLE_NAMES;
    case CELL_PHRASE:
        return TABLE_PHRASES;
    case CELL_ID:
    case CELL_TEXT:
    case CELL_RANKS:
    case CELL_NESTED:
        return TABLE_LEFT;
    default:
        return TABLE_RIGHT;
    }
}

static void add_time_columns(struct sheet *sheet) {
    struct table *table = sheet->output;
    const char *unit = units_time_scale(sheet->look.whole_ns).unit;

    text_add(table_spare_column(table, TABLE_RIGHT, "Min ", DROP_ORDER_OF_MIN), unit);
    text_add(table_column(table, TABLE_RIGHT, sheet->look.ranks > 1 ? "Avg " : "Time "), unit);
    text_add(table_column(table, TABLE_RIGHT, "Max "), unit);
    table_spare_column(table, TABLE_RIGHT, "Slowest", DROP_ORDER_OF_SLOWEST);
}

static void add_column(struct sheet *sheet, const struct sheet_column *column) {
    if (column->type == CELL_TIMES) {
        add_time_columns(sheet);
        return;
    }

    table_spare_column(sheet->output, alignment(column->type), column->heading, column->drop_order);
    if (column->type == CELL_BAR)
        table_spare_column(sheet->output, TABLE_LEFT, "", DROP_ORDER_OF_BAR);
}

static void add_times(struct sheet *sheet, const struct spread *times) {
    struct table *table = sheet->output;
    struct time_scale scale = units_time_scale(sheet->look.whole_ns);
    bool several = sheet->look.ranks > 1 && times->ranks;

    units_add_scaled(table_cell(table), scale, several ? times->min : NAN);
    units_add_scaled(table_cell(table), scale, spread_or_zero(times->avg));
    units_add_scaled(table_cell(table), scale, several ? times->max : NAN);

    struct text *slowest = table_cell(table);
    if (several && times->max_rank != PROFILE_NONE)
        text_printf(slowest, "rank %u", times->max_rank);
}

static void add_last_name(struct text *text, const struct sheet *sheet,
                          const struct sheet_cell *cell) {
    size_t level = cell->level < DEEPEST_INDENT ? cell->level : DEEPEST_INDENT;
    table_add_spaces(text, 2 * level);
    text_add_printable(text,
                       cell->name_count ? cell->names[cell->name_count - 1] : sheet->look.top_name);
}

static void add_number(struct text *text, const struct sheet_column *column,
                       profile_number number) {
    switch (column->type) {
    case CELL_BYTES:
        units_add_bytes(text, number);
        break;
    case CELL_TIME:
        units_add_time(text, number);
        break;
    case CELL_SHARE:
    case CELL_BAR:
        units_add_percent(text, (double)number);
        break;
    case CELL_RATIO:
        text_printf(text, "%.3f", (double)number);
        break;
    case CELL_ID:
        units_add_exact(text, number);
        break;
    default:
        units_add_amount(text, number, column->unit ? column->unit : "");
    }
}

static void add_cell(struct sheet *sheet, const struct sheet_column *column,
                     const struct sheet_cell *cell) {
    if (cell->times) {
        add_times(sheet, cell->times);
        return;
    }

    struct text *text = table_cell(sheet->output);
    if (cell->text) {
        text_add_printable(text, cell->text);
    } else if (cell->names) {
        add_last_name(text, sheet, cell);
    } else if (cell->ranks) {
        units_add_ranks(text, cell->ranks, sheet->is_short ? SHORT_RANGES : 0);
    } else if (!isnan(cell->number)) {
        text_add(text, cell->is_estimate ? "~" : "");
        add_number(text, column, cell->number);
    }

    if (column->type == CELL_BAR)
        glyphs_add_bar(table_cell(sheet->output), (double)cell->number);
}

struct sheet sheet_for_text(struct table *table, bool is_short) {
    static const struct sheet_writer writer = {
        .format = SHEET_TEXT, .column = add_column, .cell = add_cell};
    return (struct sheet){.writer = &writer, .output = table, .is_short = is_short};
}

/* A flat table that is described once and written as text, JSON, CSV or part of the HTML page.
 *
 * Whoever fills a sheet adds its columns, calls sheet_begin, and then for each row calls
 * sheet_add_row and adds one cell for every column, in order. Cells go straight to a writer from
 * sheet_writers.h, which knows the units. */
#pragma once

#include "profile/paths.h"
#include "table/rank_set.h"
#include "table/spread.h"

enum sheet_format { SHEET_TEXT = 1, SHEET_PAGE = 2, SHEET_JSON = 4, SHEET_CSV = 8 };

enum cell_type {
    CELL_NUMBER, /* A count, or an amount of the column's `unit`. */
    CELL_BYTES,
    CELL_TIME,       /* Given in ns. JSON and CSV have seconds. */
    CELL_SHARE,      /* From 0 to 1. People read a percentage. */
    CELL_RATIO,      /* People read three decimals. */
    CELL_ID,         /* A number that names something, such as a rank. */
    CELL_NAME,       /* Text that is shortened if the terminal is too narrow. */
    CELL_PHRASE,     /* The same, but its start matters most, so it loses its end. */
    CELL_TEXT,       /* Text that stays whole. */
    CELL_RIGHT_TEXT, /* The same, aligned like a number. */
    CELL_BAR,        /* The rest each have a function of their own, below. */
    CELL_TIMES,
    CELL_PATH,
    CELL_RANKS,
    CELL_NESTED,
};

struct sheet_column {
    const char *key;     /* In JSON and CSV, which leave out a column without one. */
    const char *heading; /* In text and on the page, likewise. */
    const char *unit;
    enum cell_type type;
    unsigned drop_order;  /* A narrow terminal drops the highest first, and never 0. */
    unsigned left_out_of; /* A set of sheet_format. */
    bool foreign_key;     /* The key comes from a user or a profile, so it must be quoted. */
};

/* How people see the sheet. */
struct sheet_look {
    const char *title, *hint; /* On the page. */
    uint32_t short_rows;      /* The most that a short report shows; 0 is no limit. */
    const char *row_noun;     /* For "Not shown: 3 kernels". */
    const char *top_name;     /* For CELL_PATH, if the top itself has a row: "(whole run)". */
    uint32_t ranks;           /* For CELL_TIMES: how many ranks they span, */
    profile_number whole_ns;  /* and the time that chooses their unit. */
};

/* What a writer is handed. The column's type says which members are set. */
struct sheet_cell {
    profile_number number; /* NaN if it is not known. */
    const char *text;      /* If set, it is shown in place of the number. */
    bool is_estimate, is_mpi;
    const struct spread *times;
    const struct rank_set *ranks;
    const char *const *names; /* Of a path, outermost first. */
    uint32_t name_count, level;
};

struct sheet;
struct json_stream;

/* A writer hears only of the columns that its format has. All but `cell` may be NULL. */
struct sheet_writer {
    enum sheet_format format;
    void (*begin)(struct sheet *sheet);
    void (*column)(struct sheet *sheet, const struct sheet_column *column);
    void (*begin_rows)(struct sheet *sheet);
    void (*begin_row)(struct sheet *sheet);
    void (*cell)(struct sheet *sheet, const struct sheet_column *column,
                 const struct sheet_cell *cell);
    void (*end_row)(struct sheet *sheet);
    void (*end)(struct sheet *sheet);
};

struct sheet {
    const struct sheet_writer *writer;
    void *output;     /* The writer's. */
    const char *name; /* Its key in JSON, or its id on the page. */
    bool is_short;    /* Text that should fit a screen. */

    struct sheet_look look;
    ARRAY(struct sheet_column) columns;
    struct arena strings;
    uint32_t next_column, rows;
    uint64_t left_out; /* Rows, or whatever `row_noun` names. Whoever fills it may add to this. */
    bool begun;        /* If not, the run has no such table, and nothing is written. */
    bool failed;       /* Memory ran out. */
};

/* Whether it is text or the page, rather than JSON or CSV. */
bool sheet_is_for_people(const struct sheet *sheet);

/* The columns' strings must last until sheet_finish, as those of sheet_string do. */
void sheet_add_column(struct sheet *sheet, struct sheet_column column);
void sheet_add_columns(struct sheet *sheet, const struct sheet_column *columns, size_t count);
const char *sheet_string(struct sheet *sheet, const char *format, ...) PRINTF_LIKE(2, 3);
void sheet_begin(struct sheet *sheet, struct sheet_look look);
/* False if there is no room for the row: add no cells then. */
bool sheet_add_row(struct sheet *sheet) MUST_CHECK;
/* Ends the output and frees the sheet's memory. False if memory ran out at any time. */
bool sheet_finish(struct sheet *sheet) MUST_CHECK;

/* NaN and NULL are not known: the cell is empty, and JSON leaves out its key. */
void sheet_add_number(struct sheet *sheet, profile_number number);
void sheet_add_text(struct sheet *sheet, const char *text);
/* The same for text that was put together, which it frees. */
void sheet_take_text(struct sheet *sheet, struct text *text);
/* A number that text marks with '~' if `is_estimate`. */
void sheet_add_estimate(struct sheet *sheet, profile_number number, bool is_estimate);
/* A share, which people also see as a bar. */
void sheet_add_bar(struct sheet *sheet, double share, bool is_mpi);
/* A time across ranks: four columns, or in JSON an object. */
void sheet_add_times(struct sheet *sheet, struct spread times);
/* The path from `top` down to `node`. Text shows the last name, indented. */
void sheet_add_path(struct sheet *sheet, const struct profile *profile, uint32_t top,
                    uint32_t node);
void sheet_add_ranks(struct sheet *sheet, const struct rank_set *ranks);
/* A cell with a structure of its own. For JSON it returns the stream, in which the caller writes
 * any keys of the row. Other formats get `flat` in its place, and it returns NULL. */
struct json_stream *sheet_add_nested(struct sheet *sheet, const char *flat);

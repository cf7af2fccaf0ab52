/* Describes a mode's table to `ranktap report`, which shows it as text, JSON, CSV and HTML.
 *
 * A mode passes the description to the host's `table` while it opens. The description is stored in
 * the profile, so the command needs no plug-in. A table without one is shown too, with columns for
 * every metric of its rows. share/doc/modes.md has an example. */
#ifndef RANKTAP_TABLE_H
#define RANKTAP_TABLE_H

#define RANKTAP_TABLE_NAME_BYTES 200
#define RANKTAP_TABLE_TEXT_BYTES 1000 /* Of each other string. */
#define RANKTAP_TABLE_COLUMNS 32
#define RANKTAP_TABLE_FINDINGS 8

/* How the values of the ranks that have one become the one number in a cell. */
enum ranktap_across {
    RANKTAP_ACROSS_SUM,
    RANKTAP_ACROSS_AVG,
    RANKTAP_ACROSS_MIN,
    RANKTAP_ACROSS_MAX
};

/* A column has its metric's unit. Reports know "ns" (which RANKTAP_TICKS becomes), "bytes" and
 * "count". JSON and CSV give times in seconds. */
struct ranktap_table_column {
    const char *metric;  /* With its suffix, if it has one: "write.time.max". */
    const char *key;     /* Its name in JSON, in CSV and in findings. NULL: the metric's name. */
    const char *heading; /* In text and HTML. NULL: the key. */
    enum ranktap_across across;
    unsigned drop_order; /* A narrow terminal drops the highest first, and never 0. */
};

/* Advice that the report gives when a row passes every test that is set; set at least one. */
struct ranktap_table_finding {
    const char *kind;   /* Its name in JSON, such as "small_writes". */
    const char *title;  /* "Many small writes" */
    const char *advice; /* What to change: a sentence with no full stop. */

    /* Test: the cell in the column with this key is over `above`, in the metric's unit. */
    const char *column;
    double above;

    /* Test: the time in the column with this key, averaged over all ranks, is more than this share
     * of the run time, from 0 to 1. */
    const char *time_column;
    double above_share;
    /* The part of that time that the advice should save, from 0 to 1. Findings are ranked by their
     * saving; with 0 the report states none, and lists the finding last. */
    double saves;
};

struct ranktap_table {
    /* The first name of `table_value`'s path, or the attribute of rows and credits. It is also the
     * NAME of --table=NAME. Begin it with the mode's name, as in "posix.files". */
    const char *name;
    const char *title;       /* "Files". NULL: the name. */
    const char *row_heading; /* Over the rows' names: "File". NULL: the title. */
    /* Ends with a NULL metric. Rows are sorted by the first column, largest first. */
    const struct ranktap_table_column *columns;
    const struct ranktap_table_finding *findings; /* Ends with a NULL kind; or is NULL. */
};

#endif

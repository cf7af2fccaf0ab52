/* The sections of the text report, each added to a page. */
#pragma once

#include "table/table.h"
#include "tools/report/findings/findings.h"
#include "tools/report/mode.h"

/* A row with less of the time would read 0.0%, so a short report folds it away. */
#define PAGE_LEAST_SHARE 0.0005

/* A part of the page that may lose rows, or go altogether, so that the page fits a screen. */
struct page_part {
    enum page_priority priority;
    const char *noun;        /* For "Not shown: 3 kernels"; with NULL, cuts go unsaid. */
    uint32_t rows;           /* Its last lines. Those before them are its heading. */
    const double *weights;   /* The lightest rows go first; with NULL, the last. */
    uint64_t things_per_row; /* How many of `noun` a row stands for; 0 means one. */
    uint64_t left_out;       /* Those that have no row to begin with. */
};

struct marked_part {
    struct page_part part;
    size_t start, end; /* In the page's text. */
    uint32_t heading_lines, kept_rows;
};

struct page {
    const struct render_options *options;
    struct text text;
    struct text cuts; /* What was left out, for the last line. */
    ARRAY(struct marked_part) parts;
    struct arena memory; /* Of the parts' nouns and weights. */
};

size_t page_width(const struct page *page);
/* The room for a name beside `used` other columns; no limit if the user asked for everything. */
size_t page_width_less(const struct page *page, size_t used);
/* How many of `rows` to show: at most `most`, unless the user asked for everything. */
uint32_t page_rows_to_show(const struct page *page, uint32_t rows, uint32_t most);
size_t page_count_lines(const struct text *text);
/* A table that fits the page, unless the user asked for everything. */
struct table page_table(const struct page *page);
/* Adds the table after an empty line, and frees it. */
void page_add_table(struct page *page, struct table *table);
/* The same for a described table, with a note of the rows that it left out. */
void page_add_sheet(struct page *page, const struct report_table *described,
                    const struct summary *summary);
/* Adds printable text as a paragraph, broken at spaces, and empties `paragraph`. */
void page_add_paragraph(struct page *page, struct text *paragraph);
/* The same, with the first line and the later ones indented. */
void page_add_indented(struct page *page, struct text *paragraph, size_t first, size_t later);
/* Notes that `count` things were left out. */
void page_note_cut(struct page *page, uint64_t count, const char *noun);
/* Adds the line of those notes, and forgets them. */
void page_add_cuts(struct page *page);

/* Marks the lines that were added since the text had the length `start`. Parts must not nest. Only
 * page_fit heeds them. */
void page_mark_part(struct page *page, size_t start, struct page_part part);
/* The same for lines that stay or go together. */
void page_mark_paragraph(struct page *page, size_t start, enum page_priority priority,
                         const char *noun);
/* Cuts the marked parts until the page has at most that many lines, and adds the line of notes. */
void page_fit(struct page *page, size_t most_lines);

/* Adds the notes, writes the page and frees it. False if memory ran out. */
bool page_finish(struct page *page, FILE *out);

struct figure {
    const char *label;
    struct text sentence;
    bool is_indented;
};

/* Sentences that line up beside their labels. Start from {0}. */
struct figures {
    ARRAY(struct figure) all;
    struct text lost; /* Takes the sentences that memory had no room for. */
};

/* Returns the text to write the sentence in, which is valid until the next figure. */
struct text *page_figure(struct figures *figures, const char *label);
/* The same for one that is a part of the figure above it. */
struct text *page_sub_figure(struct figures *figures, const char *label);
/* Adds "1.2 s a rank", and the range over ranks if that is wide. */
void page_describe_time(struct text *text, const struct summary *summary, struct spread time);
/* Adds the figures after an empty line, and frees them. */
void page_add_figures(struct page *page, struct figures *figures);

void page_list_findings(struct page *page, const struct findings *findings,
                        const struct profile *profile);

void page_add_heading(struct page *page, const struct render_run *run);
void page_add_unfinished(struct page *page, const struct render_run *run);
void page_add_findings(struct page *page, const struct findings *findings,
                       const struct profile *profile);
void page_add_account(struct page *page, const struct summary *summary);
void page_add_mpi_figures(struct page *page, const struct summary *summary);
void page_add_warnings(struct page *page, const struct profile *profile);
void page_add_run_metrics(struct page *page, const struct summary *summary);
/* With `across_runs`, the summary's ranks are the runs of an ensemble. */
void page_add_regions(struct page *page, const struct summary *summary, bool across_runs);
void page_add_functions(struct page *page, const struct summary *summary);
void page_add_messages(struct page *page, const struct summary *summary);
/* The sections of the modes whose order is at least `from`, and below `to`. */
void page_add_modes(struct page *page, const struct summary *summary, int from, int to);
void page_add_plugins(struct page *page, const struct summary *summary);

/* One line of each rank's time outside MPI. */
void page_draw_work(struct text *text, const struct summary *summary);
/* A few lines of the bytes between ranks, or nothing. */
void page_draw_matrix(struct text *text, const struct summary *summary);

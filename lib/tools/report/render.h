/* The formats of `ranktap report`. share/doc/report.md and json.md describe what each prints. */
#pragma once

#include "summary/ensemble.h"
#include "summary/outline.h"

#include <stdio.h>

enum render_table { CSV_REGIONS, CSV_MPI, CSV_RANKS, CSV_MATRIX, CSV_TABLES };

struct render_options {
    struct outline_options outline; /* The cuts that the user asked for. */
    bool sorted;                    /* The user chose outline.sort. */
    bool all;                       /* Text: cut nothing to fit the screen. */
    bool for_page;                  /* JSON: with each rank's times, and the matrix packed. */
    bool color;
    size_t width; /* Of the terminal; 0 if there is none. */
    enum render_table table;
    ARRAY(const char *) metrics; /* Extra columns. */
};

/* A run, and what the command knows of it beyond its profile. */
struct render_run {
    const char *name;
    bool assembled, running;
    const struct summary *summary;
};

/* Runs are streamed. Each function returns false when memory runs out; the caller checks the
 * stream for write errors. `begin` and `end` may be NULL. */
struct renderer {
    const char *name;
    bool (*begin)(FILE *out, const struct render_options *options);
    /* `index` counts the runs from 0. */
    bool (*run)(FILE *out, const struct render_run *run, uint32_t index,
                const struct render_options *options);
    /* `ensemble` and `across`, the summary of its regions, are NULL unless there are several. */
    bool (*end)(FILE *out, const struct ensemble *ensemble, const struct summary *across,
                const struct render_options *options);
    bool lone_run_only; /* `run` is called only if there is just one. */
};

extern const struct renderer render_text, render_json, render_csv, render_html, render_folded;
extern const char *const render_table_names[CSV_TABLES];

/* The user's cuts as they apply to the MPI functions, which come by time unless sorted. */
struct outline_options render_function_order(const struct render_options *options);
/* The terminal's width, or a usual one. */
size_t render_width(const struct render_options *options);
/* The room for a name beside `used` other columns; no limit if the user asked for everything. */
size_t render_width_less(const struct render_options *options, size_t used);

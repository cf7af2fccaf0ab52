/* CSV of any table but the four that every run has, which render_csv writes run by run. Such a
 * table's columns may differ between runs, so its rows are held until all have been read. */
#pragma once

#include "table/csv.h"
#include "tools/report/render.h"

/* Start from {.name = NAME}. */
struct named_csv {
    const char *name;
    struct csv csv;
    bool found;
    struct text other_names; /* The tables of the first run, if it lacks this one. */
};

/* False when memory runs out. */
bool named_csv_add_run(struct named_csv *table, const struct render_run *run,
                       const struct render_options *options) MUST_CHECK;
/* Writes the table if any run had it, and frees it. False when memory runs out. */
bool named_csv_finish(struct named_csv *table, FILE *out) MUST_CHECK;

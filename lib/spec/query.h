/* The part of Caliper's query language that can be served: statistics of aggregatable attributes.
 *
 * Caliper first keeps min#X, max#X, sum#X and avg#X for each region. An option's local query
 * selects from those on each rank, and its cross query from the local one's results: local:  select
 * any(max#Reps) as "Reps" cross:  select avg(any#max#Reps) as "Reps (avg)" */
#pragma once

#include "base/arena.h"
#include "base/text.h"

#include <ranktap/mode.h>

struct query_column {
    const char *name, *alias, *unit, *attribute;
    enum ranktap_statistic on_rank;      /* Of the attribute's values in one region. */
    enum ranktap_statistic across_ranks; /* RANKTAP_EACH_RANK for the local query's columns. */
    bool is_shown;
    const struct query_column *next;
};

/* Returns the columns, which live in `arena`. Adds a phrase to `unserved` for each part that is
 * left out. */
const struct query_column *query_read(const char *local, const char *cross, struct arena *arena,
                                      struct text *unserved);

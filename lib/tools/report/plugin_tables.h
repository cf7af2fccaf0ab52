/* The tables and facts of a profile that no built-in mode shows: those of outside plug-ins. */
#pragma once

#include "tools/report/mode.h"

#include <ranktap/table.h>

struct plugin_table {
    struct report_table table; /* First, so that `fill` can find the rest. */
    uint32_t node;             /* PROFILE_NONE if it was declared but has no rows. */
    bool is_declared;
    /* For an undeclared table, one that is made up from the metrics of its rows. A column of that
     * without a heading is only for JSON and CSV. */
    struct ranktap_table description;
};

struct plugin_tables {
    ARRAY(struct plugin_table) all;
    struct map by_name;
    struct arena memory;
};

/* False when memory runs out; free them either way. */
bool plugin_tables_list(struct plugin_tables *tables, const struct profile *profile) MUST_CHECK;
void plugin_tables_free(struct plugin_tables *tables);

/* The unit of the column's metric, or "". */
const char *plugin_column_unit(const struct profile *profile,
                               const struct ranktap_table_column *column);
/* Its key in JSON and CSV, which differs from the declared one if a row has that key already. */
const char *plugin_column_key(const struct ranktap_table_column *column);
/* The number in a cell, or NaN. */
profile_number plugin_cell(const struct summary *summary, uint32_t row,
                           const struct ranktap_table_column *column);

/* A row for each fact's name and value, with the ranks that have it. */
extern const struct report_table plugin_facts_table;

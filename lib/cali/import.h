/* Turns the columns of files that Caliper wrote into our metrics. A file has either statistics
 * across ranks (cali_statistics.c), or records of single ranks or events (cali_ranks.c). */
#pragma once

#include "cali/columns.h"

/* Which of a spot record's entries hold what. Most records are laid out like the one before. */
struct cali_layout {
    uint64_t number; /* The parser's. */
    uint32_t rows;   /* A bit for each source that has any statistic. */
    uint32_t entry_plus_one[CALI_SOURCES][CALI_OPERATIONS], metrics[CALI_SOURCES];
    uint32_t count_plus_one; /* The entry that says how many ranks entered. */
    uint32_t first_other;    /* No entry before this is of a column that reports do not know. */
};

/* Start from {0}. */
struct cali_import {
    ARRAY(struct cali_column) columns; /* An attribute's `meaning` is its place here, plus one. */

    bool has_statistics;
    struct cali_layout layout;
    ARRAY(struct uncounted_cell) uncounted; /* From records that do not say how many entered. */
    uint32_t ranks_seen;

    bool has_ranks;
    bool has_events; /* Some time is in records that name no code. */
    ARRAY(struct imported_value) values;
    ARRAY(uint32_t) stack_of_region; /* Each node's twin in TABLE_STACKS, or 0. */
};

bool cali_import_record(struct cali_import *import, struct cali_parser *parser,
                        struct profile *profile, uint32_t node, struct error *error) MUST_CHECK;
/* Call once the globals are read. */
bool cali_import_finish(struct cali_import *import, struct profile *profile,
                        struct error *error) MUST_CHECK;
void cali_import_free(struct cali_import *import);

/* The rest is shared by the files that do the importing. */

/* The column of an entry in the current record. */
static inline struct cali_column *cali_import_column(const struct cali_import *import,
                                                     const struct cali_parser *parser,
                                                     uint32_t entry) {
    uint32_t attribute = parser->entries.items[entry].attribute;
    return &import->columns.items[parser->nodes.items[attribute].meaning - 1];
}

bool cali_statistics_add(struct cali_import *import, const struct cali_parser *parser,
                         struct profile *profile, uint32_t node, struct error *error) MUST_CHECK;
void cali_statistics_finish(const struct cali_import *import, struct profile *profile);

/* The rank of the current record as it is written, or NULL. */
const char *cali_ranks_word(const struct cali_import *import, const struct cali_parser *parser);
bool cali_ranks_add(struct cali_import *import, const struct cali_parser *parser,
                    struct profile *profile, uint32_t node, struct error *error) MUST_CHECK;
/* With `summed`, the values are totals over all of the job's ranks. */
bool cali_ranks_finish(struct cali_import *import, struct profile *profile, bool summed,
                       struct error *error) MUST_CHECK;

/* The rows in the profile's tables for the code that a record names; PROFILE_NONE for none. */
struct cali_code_rows {
    uint32_t stack;          /* In TABLE_STACKS. */
    uint32_t function, line; /* In TABLE_SAMPLED. */
};

struct cali_code_rows cali_code_find_rows(struct cali_import *import,
                                          const struct cali_parser *parser, struct profile *profile,
                                          uint32_t region);
/* The row for the GPU kernel that a record names, or PROFILE_NONE. */
uint32_t cali_code_find_kernel(const struct cali_parser *parser, struct profile *profile);

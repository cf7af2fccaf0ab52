/* Turns the columns of files that Caliper wrote into our metrics. */
#pragma once

#include "profile/cali_syntax.h"

enum { CALI_IMPORT_SOURCES = 15, CALI_IMPORT_STATISTICS = 5 };

/* Which of a record's entries hold what. Most records are laid out like the one before. */
struct cali_layout {
    uint64_t number; /* The parser's. */
    uint32_t rows;   /* A bit for each source that has any statistic. */
    uint32_t entry_plus_one[CALI_IMPORT_SOURCES][CALI_IMPORT_STATISTICS];
    bool has_singles; /* Or a rank. */
};

/* Start from {0}. */
struct cali_import {
    ARRAY(struct imported_value) values; /* From files with a record per rank or event. */
    uint32_t metric_plus_one[CALI_IMPORT_SOURCES];
    struct cali_layout layout;
    uint32_t ranks_seen;
    bool has_time, has_ranks;
};

bool cali_import_record(struct cali_import *import, struct cali_parser *parser,
                        struct profile *profile, uint32_t node, struct error *error) MUST_CHECK;
/* Call once the globals are read. */
bool cali_import_finish(struct cali_import *import, struct profile *profile,
                        struct error *error) MUST_CHECK;
void cali_import_free(struct cali_import *import);

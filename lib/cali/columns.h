/* What the columns of Caliper's files mean, for the files of this folder. */
#pragma once

#include "cali/syntax.h"

/* What a column of one rank's values measures, where reports know it. */
enum cali_quantity {
    CALI_OTHER,
    CALI_SELF_TIME,
    CALI_INCLUSIVE_TIME,
    CALI_GPU_TIME,
    CALI_CALLS,
    CALI_QUANTITIES
};

/* What a column's name says was done to the values. */
enum cali_operation { CALI_MIN, CALI_MAX, CALI_SUM, CALI_AVG, CALI_OPERATIONS, CALI_UNKNOWN };

enum cali_use {
    CALI_UNUSED,
    CALI_VALUE,
    CALI_RANK_NUMBER,
    CALI_AVERAGE_SUM, /* These two are hidden beside an average: its sum, and how many it is of. */
    CALI_AVERAGE_COUNT,
};

/* One of our metrics that spot writes as several columns, one for each statistic across ranks. */
struct cali_source {
    const char *name, *metric, *unit;
    uint32_t decimals; /* Values are multiplied by 10 to this power. */
};

enum { CALI_MICROSECONDS = 3 }; /* As decimals: our times are nanoseconds. */
enum { CALI_TIME_SOURCE = 0, CALI_SOURCES = 19 };
extern const struct cali_source cali_sources[CALI_SOURCES];

struct cali_column {
    const char *name, *alias, *unit; /* The parser's; "" where the file gives none. */
    enum profile_type type;
    enum cali_use use;
    enum cali_operation operation;
    const char *operand; /* What follows the first '#' in the name, or "". */
    uint32_t source;     /* Its row in cali_sources, or PROFILE_NONE. */

    enum cali_quantity quantity;
    uint32_t preference; /* Of several columns of one quantity, the lowest is used. */
    uint32_t decimals;   /* As in a source. */

    uint32_t metric; /* PROFILE_NONE until it is declared. */
};

struct cali_column cali_column_describe(const struct cali_parser *parser, uint32_t attribute);

/* Lets --metric find the column. Its values are kept as the metric of `source`, or if that is NULL
 * as they are, under the column's own name. */
void cali_column_declare(struct cali_column *column, struct profile *profile,
                         const struct cali_source *source, enum profile_statistic statistic);

/* Reads a time, count or size: a number from 0 to `largest`. */
bool cali_read_amount(const char *word, double largest, profile_number *value,
                      struct error *error) MUST_CHECK;
/* Reads a value of any other column. NaN if it is no number. */
profile_number cali_read_number(const char *word);

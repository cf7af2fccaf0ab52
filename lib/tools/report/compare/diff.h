/* What changed between a study's two groups; share/doc/compare.md gives the formulas. */
#pragma once

#include "tools/report/compare/study.h"
#include "tools/report/mode.h"

enum diff_side { DIFF_OLD, DIFF_NEW, DIFF_SIDES };

struct change {
    double old_value, new_value; /* NaN where it was not measured. */
    double noise;                /* NaN without repeats. */
};

struct diff_region {
    uint32_t node;
    const char *status; /* both, new or vanished. */
    struct change changes[REGION_QUANTITIES];
};

/* A mode's table that every run has. Its rows have only times. */
struct diff_table {
    const struct compared_table *compared;
    ARRAY(struct diff_region) rows; /* In the same order as regions. */
};

/* The account, or a table of a mode or a plug-in. Its rows have only REGION_SELF. */
struct diff_sheet {
    const struct study_table *table;
    ARRAY(struct diff_region) rows; /* The largest change first; the account's in its own order. */
};

struct diff_fact {
    const char *key, *values[DIFF_SIDES]; /* NULL: absent. */
};

struct diff {
    const struct study *study; /* Its groups are the sides. */
    const char *names[DIFF_SIDES];
    double limit; /* The slowdown that fails the gate, as a share; NaN if there is no gate. */

    struct change time;
    bool failed;                       /* The gate. */
    ARRAY(struct diff_region) regions; /* By the change in self time, largest first. */
    ARRAY(struct diff_table) tables;
    ARRAY(struct diff_sheet) sheets;
    ARRAY(struct diff_fact) facts; /* Metadata that differs. */
};

/* Start from the first three fields. False when memory runs out. */
bool diff_build(struct diff *diff) MUST_CHECK;
void diff_free(struct diff *diff);

double change_amount(struct change change);
double change_share(struct change change);
/* True too where the noise is not known. */
bool change_exceeds_noise(struct change change);
/* Adds a sentence such as "Slower by 12.0% (1.20 s), beyond the noise of 30.0 ms." */
void diff_add_verdict(struct text *text, const struct diff *diff);

/* The account of a run, and the tables of modes and plug-ins, as parts of a study. Each row gives
 * one number, which is kept as its REGION_SELF. Rows are matched by name. */
#pragma once

#include "tools/report/compare/study.h"

/* Adds those of one run. False when memory runs out. */
bool study_tables_add(struct study *study, struct study_group *group,
                      const struct summary *summary) MUST_CHECK;

/* Whether the groups can be compared by it. A run may lack a table because it had nothing to put
 * there, which counts as 0, or because its config did not ask for it. */
bool study_table_is_comparable(const struct study *study, const struct study_table *table);
bool study_table_has_times(const struct study_table *table);
/* Adds "Files (time)", printable. */
void study_table_add_heading(struct text *text, const struct study_table *table);
/* What people read for a row. It may need escapes. */
const char *study_row_label(const struct study *study, uint32_t row);
/* Adds a value that is no time. */
void study_table_add_amount(struct text *text, const struct study_table *table, double value);

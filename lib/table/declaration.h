/* A mode's description of a table, as a profile stores it.
 *
 * It is a fact of each rank that declared the table, so journals, merges and files carry it like
 * any other fact. share/doc/format.md describes the text. */
#pragma once

#include "profile/profile.h"

#include <ranktap/table.h>

/* The fact's name is this and the table's name. */
#define DECLARATION_FACT_PREFIX "ranktap.table."

/* Whether the description keeps the rules of ranktap/table.h. */
bool declaration_check(const struct ranktap_table *table, struct error *error) MUST_CHECK;
/* Adds the fact's value, for a description that passed the check. */
void declaration_write(struct text *text, const struct ranktap_table *table);
/* Reads a fact's value into `memory`, with defaults in place of NULL titles, headings and keys.
 * False if it is damaged or memory runs out. */
bool declaration_read(struct ranktap_table *table, const char *name, const char *value,
                      struct arena *memory) MUST_CHECK;

/* The column with that key, or NULL. */
const struct ranktap_table_column *declaration_find_column(const struct ranktap_table *table,
                                                           const char *key);

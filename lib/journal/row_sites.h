/* A row of a mode's table may have a row beneath it for each place in the program that added to it.
 *
 * In a journal such a row has this attribute, and is named "CODE CODE...\tLABEL": a few frames in
 * hexadecimal, innermost first, and a text of the mode's. In a profile it is named
 * "FUNCTION\tLOCATION\tLABEL", after the innermost of those frames that is the user's. Its values
 * count for the row above it too. */
#pragma once

#include <stdint.h>

#define ATTRIBUTE_ROW_SITE "row.site"

enum { ROW_SITE_DEPTH = 12, ROW_SITE_CODE_BYTES = 17 };

/* Writes the name for a journal, which takes ROW_SITE_CODE_BYTES a code, the label, and 2 more.
 * Safe in a signal handler. */
void row_site_write_name(char *name, const uint64_t *codes, uint32_t count, const char *label);
/* Reads up to ROW_SITE_DEPTH codes from such a name, and returns how many. */
uint32_t row_site_read_codes(const char *name, uint64_t *codes);

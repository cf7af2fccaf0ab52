/* The part of the view that names the rows of row_sites.h. */
#pragma once

#include "journal/code.h"

/* Adds the profile's name for a row that has `name` in the journal. Its function and location are
 * empty if it has no frames. */
void view_name_row_site(struct text *text, const struct code_notes *notes, const char *name);

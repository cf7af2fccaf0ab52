/* Finds the pieces that runs have left of one output: journals, one-rank files and markers. */
#pragma once

#include "journal/search.h"

/* `output` is an absolute path. These add to `found`. */

/* The journals and markers beside the output, and the journals on this node. */
void gather_journals(struct search *search, const char *output, struct sources *found);
/* Those, and the one-rank files. */
void gather_all(struct search *search, const char *output, struct sources *found);

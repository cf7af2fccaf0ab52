/* Undoes what editors, shells and haste do to a config string as a whole: a byte-order mark,
 * quotes that no shell took off, and missing last parentheses. */
#pragma once

#include "base/text.h"
#include "spec/syntax.h"

/* Appends the string as it was meant. Every byte keeps its offset, so positions in `meant` hold
 * for `typed` too. The caller checks meant->failed. */
void repair_string(struct text *meant, const char *typed, struct syntax_doubts *doubts);

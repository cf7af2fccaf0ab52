/* Lists of shell patterns, as fnmatch reads them. */
#pragma once

#include <stdbool.h>

/* `patterns` ends with NULL. */
bool patterns_match(const char *const *patterns, const char *text);

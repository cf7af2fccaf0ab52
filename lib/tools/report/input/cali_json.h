/* Caliper's two JSON layouts: json-split, which Hatchet reads, and a list of records.
 * This needs Jansson, so the library that is loaded into jobs must not call it. */
#pragma once

#include "profile/profile.h"

/* Like cali_read, for .cali text or either layout. */
struct profile *cali_read_any(const char *bytes, size_t length, struct error *error);
/* The same from a file; the error begins with its path. */
struct profile *cali_read_any_file(const char *path, struct error *error);

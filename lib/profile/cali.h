/* Profiles as .cali text. share/doc/format.md describes the format. */
#pragma once

#include "profile/profile.h"

enum { CALI_FILE_LIMIT_BYTES = 1 << 30, CALI_DEPTH_LIMIT = 100000 };

/* The file that users get: Caliper's columns, and our own data hidden beside them. */
void cali_write(const struct profile *profile, struct text *text);
/* Our own data alone, for sending to another rank. */
void cali_write_bare(const struct profile *profile, struct text *text);

/* Reads ranktap's or Caliper's text, which need not end in a NUL. Returns a settled profile that
 * the caller frees, or NULL and an error that begins "line N: " where a line is at fault. */
struct profile *cali_read(const char *bytes, size_t length, struct error *error);
/* The same from a file; the error begins with its path. */
struct profile *cali_read_file(const char *path, struct error *error);

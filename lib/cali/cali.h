/* Profiles as .cali text. share/doc/format.md describes the format. */
#pragma once

#include "base/keep.h"
#include "profile/profile.h"

enum { CALI_FILE_LIMIT_BYTES = 1 << 30, CALI_DEPTH_LIMIT = 100000, CALI_NODE_LIMIT = 4000000 };

/* The file that users get: Caliper's columns, and our own data hidden beside them. */
void cali_write(const struct profile *profile, struct text *text);
/* The same as a file_writer, whose source is the profile. It writes a piece at a time. */
bool cali_write_in_pieces(int descriptor, const void *profile) MUST_CHECK;
/* The same through keep_write. Refuses a file that cali_read would. */
bool cali_keep_file(const struct profile *profile, const char *path, enum keep_place place,
                    struct text *kept, struct error *error) MUST_CHECK;
/* Our own data alone, for sending to another rank. */
void cali_write_bare(const struct profile *profile, struct text *text);

/* Reads ranktap's or Caliper's text, which need not end in a NUL. Returns a finished profile that
 * the caller frees, or NULL and an error that begins "line N: " where a line is at fault. */
struct profile *cali_read(const char *bytes, size_t length, struct error *error);
/* Merges the text of cali_write_bare as profile_merge would, holding one record at a time.
 * After a failure `into` is fit only to be freed. */
bool cali_merge(struct profile *into, const char *bytes, size_t length,
                struct error *error) MUST_CHECK;
/* cali_read from a file; the error begins with its path. */
struct profile *cali_read_file(const char *path, struct error *error);
/* The same, with another parser for the file's content. */
typedef struct profile *cali_parser(const char *text, size_t length, struct error *error);
struct profile *cali_read_file_by(const char *path, cali_parser *parse, struct error *error);

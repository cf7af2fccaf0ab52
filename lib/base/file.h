/* Whole files. Error texts give the reason; the caller names the file. */
#pragma once

#include "base/error.h"
#include "base/file_write.h"
#include "base/path.h"
#include "base/text.h"

/* Appends the file to `content`. Refuses one that is longer than `limit_bytes`. */
bool file_read(const char *path, size_t limit_bytes, struct text *content,
               struct error *error) MUST_CHECK;
/* The same from a descriptor, which stays open. */
bool file_read_open(int descriptor, size_t limit_bytes, struct text *content,
                    struct error *error) MUST_CHECK;
/* The same, but it refuses a pipe or a device, which could hold a job up for ever. */
bool file_read_plain(const char *path, size_t limit_bytes, struct text *content,
                     struct error *error) MUST_CHECK;
/* Writes a temporary file, checks it and renames it, so `path` is never half-written.
 * Creates the folders. A device or pipe is written in place. */
bool file_replace(const char *path, const struct text *content, struct error *error) MUST_CHECK;

/* A callback that writes the content that `source` describes. Sets errno on failure. */
typedef bool file_writer(int descriptor, const void *source);
/* Like file_replace, but a callback writes the content, so it need not be held in memory. */
bool file_replace_by(const char *path, file_writer *writer, const void *source,
                     struct error *error) MUST_CHECK;

/* A callback that gives the finished temporary file its final name. Sets errno on failure. */
typedef bool file_placer(const char *temporary, const char *path, void *context);
/* Like file_replace_by, but `placer` does the last step, in place of a plain rename. */
bool file_place_by(const char *path, file_writer *writer, const void *source, file_placer *placer,
                   void *context, struct error *error) MUST_CHECK;

/* Appends all that the writer gives, or nothing. */
bool file_append_by(const char *path, file_writer *writer, const void *source,
                    struct error *error) MUST_CHECK;
/* Whether file_replace could work now. Creates the folders. */
bool file_check_writable(const char *path, struct error *error) MUST_CHECK;

/* A file_writer for a struct text. */
bool file_write_text(int descriptor, const void *text) MUST_CHECK;
/* Creates the folders above `path`. Returns why one could not be made, or else ENOENT: report this
 * if opening `path` then fails with ENOENT. Safe in a signal handler. */
int file_make_parents(const char *path);
